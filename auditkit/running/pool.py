"""Hands documents to workers and collects their records. A worker that dies is replaced.

A worker is a `concurrent.futures.Executor` with one thread, one process or one Ray actor, which keeps its auditor from
call to call. Its `shutdown` abandons the call under way. Once it has died, its calls raise `BrokenExecutor`.
"""

import re
import signal
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass
from typing import Any

from auditkit.document import Document
from auditkit.errors import LimitReached, RunStopped, describe
from auditkit.records.schema import Record
from auditkit.running.faults import timeout_error
from auditkit.running.jobs import Job, JobQueue
from auditkit.running.worker import AuditorLoaded, next_record, started

# An `AuditorLoaded` comes before any record.
Events = Generator[AuditorLoaded | Record, None, None]
Starter = Callable[[], Executor]

# One death may be the machine's fault, so a record fails only when a second worker dies on it.
_DEATHS_PER_RECORD = 2
_DEATHS_WHILE_LOADING = 3


class WorkerDied(BrokenExecutor):
    """A worker is gone. The message says what is known of the cause."""


@dataclass(eq=False)
class _Worker:
    start: Starter
    executor: Executor
    job: Job | None = None
    loaded: bool = False
    failed_loads: int = 0


class Pool:
    """`load` runs in each worker before its first job. `timeout` is the `run.timeout` that the workers keep to."""

    def __init__(self, queue: JobQueue, load: Callable[[], AuditorLoaded], timeout: float | None) -> None:
        self._queue, self._load, self._timeout = queue, load, timeout
        self._workers: list[_Worker] = []
        self._calls: dict[Future[Any], _Worker] = {}
        self._deaths: Counter[tuple[int, str]] = Counter()
        self._limit: LimitReached | None = None

    def work(self, starters: Sequence[Starter]) -> Events:
        """Starts a worker with each function, and gives the queue's records in the order in which they are made."""
        try:
            for start in starters:
                worker = _Worker(start, start())
                self._workers.append(worker)
                self._submit(worker, started)
            while self._assign():
                for call in wait(self._calls, return_when=FIRST_COMPLETED).done:
                    yield from self._receive(call, self._calls.pop(call))
            if self._limit:
                raise self._limit
        finally:
            # Waiting workers go first, or Ray would start them on the CPUs that the others free.
            for worker in sorted(self._workers, key=lambda worker: worker.loaded):
                worker.executor.shutdown()
                if worker.job:
                    self._queue.give_back(worker.job)

    def _assign(self) -> bool:
        """Gives each idle worker a job, and says whether there is more to wait for."""
        if self._limit:
            # The records under way may still fit, and their inputs are paid for.
            return any(worker.loaded for worker in self._calls.values())
        idle = [worker for worker in self._workers if worker not in self._calls.values()]
        for worker in sorted(idle, key=lambda worker: not worker.loaded):
            worker.job = worker.job or self._queue.take()
            if worker.job and worker.loaded:
                self._submit(worker, next_record, worker.job)
            elif worker.job:
                self._submit(worker, self._load)
        has_work = bool(self._queue) or any(worker.job for worker in self._workers)
        return has_work and bool(self._calls)

    def _submit(self, worker: _Worker, function: Callable[..., Any], *arguments: object) -> None:
        try:
            call = worker.executor.submit(function, *arguments)
        except BrokenExecutor as error:
            # It died while it was idle.
            call = Future()
            call.set_exception(error)
        self._calls[call] = worker

    def _receive(self, call: Future[Any], worker: _Worker) -> Iterator[AuditorLoaded | Record]:
        try:
            answer = call.result()
        except LimitReached as limit:
            self._limit = limit
            return
        except BrokenExecutor as error:
            yield from self._replace(worker, self._cause_of(error))
            return
        if isinstance(answer, AuditorLoaded):
            worker.loaded, worker.failed_loads = True, 0
            yield answer
        elif worker.job:
            worker.job = worker.job.rest()
            yield answer

    def _cause_of(self, error: BrokenExecutor) -> Exception:
        """loky gives a process's exit status only in its message, as in {SIGKILL(-9)}."""
        found = re.search(r"\((-?\d+)\)}", str(error))
        if not found:
            return error
        status = int(found[1])
        if status == -signal.SIGALRM and self._timeout:
            return timeout_error(self._timeout)
        cause = f"exit status {status}" if status >= 0 else f"signal {-status}"
        hint = " Was it short of memory?" if status == -signal.SIGKILL else ""
        return WorkerDied(f"The worker's process ended with {cause}.{hint}")

    def _replace(self, worker: _Worker, cause: Exception) -> Iterator[Record]:
        """Starts another worker. Gives an error record if the document, not the machine, is to blame."""
        job = worker.job
        if job and worker.loaded:
            key = (job.row.index, job.names[0])
            self._deaths[key] += 1
            if isinstance(cause, TimeoutError) or self._deaths[key] >= _DEATHS_PER_RECORD:
                yield _error_record(job, cause)
                job = job.rest()
        else:
            worker.failed_loads += 1
            if worker.failed_loads >= _DEATHS_WHILE_LOADING:
                raise RunStopped(f"A worker died {worker.failed_loads} times before it had loaded the model. {cause}")
        if job:
            self._queue.give_back(job)
        worker.executor.shutdown()
        worker.executor, worker.job, worker.loaded = worker.start(), None, False
        self._submit(worker, started)


def _error_record(job: Job, cause: Exception) -> Record:
    document = Document.of(job.row.fields)
    return Record(
        row=job.row.index,
        explainer=job.names[0],
        status="error",
        reason=describe(cause),
        text=document.text,
        boundary=document.boundary,
        group=job.row.group,
        label=job.label,
    )
