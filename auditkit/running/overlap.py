"""Audits several documents side by side, so that their waits for a server overlap.

Much of an audit is a search, which asks for a few inputs and needs the answers before it can ask again. Each document
therefore runs in a greenlet, which gives way whenever it waits. Only the requests are in threads: nothing else runs
at the same time, and the records are those of one document after another.
"""

import random
import sys
from collections import deque
from collections.abc import Callable, Generator
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from greenlet import greenlet

from auditkit.auditing.assembly import make_auditor
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.request import Objects
from auditkit.models.gate import Gate
from auditkit.records.schema import Record
from auditkit.running.jobs import Job, JobQueue

if TYPE_CHECKING:
    from auditkit.models.served.model import ServedModel

# An interrupted run loses the documents under way, and those that are finished but wait for an earlier one.
_MOST_UNWRITTEN = 16


def overlapped(first: Auditor, queue: JobQueue, at_once: int) -> Generator[Record, None, None]:
    """The queue's records, in its order."""
    count, answered = min(at_once, len(queue)), SimpleQueue[_Lane]()
    unwritten = deque[deque[Record | None]]()
    with ThreadPool(at_once) as threads:
        lanes = [_Lane(first, count, threads, answered) for _ in range(count)]
        try:
            while queue or unwritten:
                idle = next((lane for lane in lanes if not lane.is_busy), None)
                if unwritten and unwritten[0]:
                    if record := unwritten[0].popleft():
                        yield record
                    else:
                        unwritten.popleft()
                elif idle and len(unwritten) < _MOST_UNWRITTEN and (job := queue.take()):
                    unwritten.append(idle.begin(job))
                else:
                    answered.get().go_on()
        finally:
            for lane in lanes:
                lane.abandon()


class _Lane:
    """Audits one document at a time, with a gate and an attack of its own. The language networks are shared."""

    def __init__(self, first: Auditor, lanes: int, threads: ThreadPool, answered: "SimpleQueue[_Lane]") -> None:
        model = cast("ServedModel", first.gate.model).twin(self._wait_for)
        gate = Gate(model, first.settings.model.cache_megabytes / lanes)
        self._auditor = make_auditor(first.settings, Objects(), gate, like=first)
        self._threads, self._answered = threads, answered
        self._greenlet, self._restore = greenlet(), _global_generators()

    @property
    def is_busy(self) -> bool:
        return bool(self._greenlet)

    def begin(self, job: Job) -> deque[Record | None]:
        """Gives the place where the job's records will appear, followed by None."""
        records = deque[Record | None]()

        def audit() -> None:
            for record in job.run_on(self._auditor):
                records.append(record)
            records.append(None)

        self._greenlet = greenlet(audit)
        self.go_on()
        return records

    def go_on(self) -> None:
        self._enter(self._greenlet.switch)

    def abandon(self) -> None:
        if self.is_busy:
            self._enter(self._greenlet.throw)

    def _enter(self, switch: Callable[[], object]) -> None:
        """DEAP, shap and TextAttack draw from the global generators, so each lane has its own states of them."""
        restore_outer = _global_generators()
        self._restore()
        try:
            switch()
        finally:
            self._restore = _global_generators()
            restore_outer()

    def _wait_for(self, requests: Callable[[], Any]) -> Any:
        def wake(_: object) -> None:
            self._answered.put(self)

        result = self._threads.apply_async(requests, callback=wake, error_callback=wake)
        cast(greenlet, self._greenlet.parent).switch()
        return result.get()


def _global_generators() -> Callable[[], None]:
    """A function that puts them back into their present states."""
    torch = sys.modules.get("torch")
    python_state, numpy_state, torch_state = random.getstate(), np.random.get_state(), torch and torch.get_rng_state()

    def restore() -> None:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        if torch:
            torch.set_rng_state(torch_state)

    return restore
