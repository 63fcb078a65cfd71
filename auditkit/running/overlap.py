"""Workers that are threads, so that several documents can wait for a server at the same time.

Much of an audit is a search, which asks for a few inputs and needs the answers before it can ask again. The threads
take turns: one computes, and gives way when it waits. They can therefore share the attack's networks, and the records
are those of one document after another.
"""

import random
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from auditkit.auditing.auditor import Auditor
from auditkit.running.worker import Loaded, own

if TYPE_CHECKING:
    from auditkit.models.served.model import ServedModel


class _Abandoned(BaseException):
    """Ends a document when the run ends. Not an Exception, which would become an error record."""


def _lock_of(cached: object) -> Any:
    """Gives the lock of a `cached_property`, or none to one of these workers.

    Python 3.11 has one such lock for all instances of a class. A thread that gave way while it held one would never get
    its turn back from the next thread that wanted it. Python 3.12 has no such lock.
    """
    return nullcontext() if hasattr(own, "wait_for") else vars(cached)["lock"]


def load_twin(first: Auditor, threads: int) -> Loaded:
    """Gives the calling thread an auditor like `first`, with its own gate and its share of the cache."""
    model = cast("ServedModel", first.gate.model).twin(own.wait_for)
    settings = first.settings.changed({"model.cache_megabytes": first.settings.model.cache_megabytes / threads})
    own.auditor = Auditor(settings, first.objects, model)
    return Loaded(own.auditor.load_attack(like=first.attacker), model.device)


class ThreadWorker(ThreadPoolExecutor):
    """One thread, which computes only while it holds `turn`, the lock that the run's threads share."""

    def __init__(self, turn: threading.Lock) -> None:
        cached_property.lock = property(_lock_of, lambda cached, lock: vars(cached).update(lock=lock))  # type: ignore
        super().__init__(1, initializer=lambda: setattr(own, "wait_for", self._wait_for))
        self._turn, self._generators, self._ended = turn, _swap_generators(), False
        # Unlike an executor's thread, this pool's does not keep Python from exiting while a server hangs.
        self._sender, self._wake = ThreadPool(1), SimpleQueue[object]()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        def in_turn() -> Any:
            self._take_turn()
            try:
                return function(*arguments)
            finally:
                self._give_way()

        return super().submit(in_turn)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._ended = True
        self._wake.put(None)
        super().shutdown()
        self._sender.terminate()

    def _wait_for(self, requests: Callable[[], Any]) -> Any:
        answers = self._sender.apply_async(requests, callback=self._wake.put, error_callback=self._wake.put)
        self._give_way()
        self._wake.get()
        self._take_turn()
        if self._ended:
            raise _Abandoned
        return answers.get()

    def _take_turn(self) -> None:
        self._turn.acquire()
        self._generators = _swap_generators(*self._generators)

    def _give_way(self) -> None:
        self._generators = _swap_generators(*self._generators)
        self._turn.release()


def _swap_generators(*states: Any) -> list[Any]:
    """Puts these states into the global random generators, and gives those that they had.

    DEAP, shap and TextAttack draw from those of Python, NumPy and torch, so each thread needs its own.
    """
    accessors: list[Any] = [(random.getstate, random.setstate), (np.random.get_state, np.random.set_state)]
    if "torch" in sys.modules:
        accessors.append((sys.modules["torch"].get_rng_state, sys.modules["torch"].set_rng_state))
    before = [get_state() for get_state, _ in accessors]
    for (_, set_state), state in zip(accessors, states, strict=False):
        set_state(state)
    return before
