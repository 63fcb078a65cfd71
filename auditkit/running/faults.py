"""What can go wrong in a long run, and the limit on a call of the model."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

from auditkit.models.gate import Guard


class WorkerDied(Exception):
    """A worker's process ended. `status` is its exit status; None where it was lost with its Ray actor or node."""

    def __init__(self, status: int | None) -> None:
        super().__init__(status)
        self.status = status

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    def __str__(self) -> str:
        if self.status is None:
            return "The worker was lost."
        cause = f"exit status {self.status}" if self.status >= 0 else f"signal {-self.status}"
        hint = " Was it short of memory?" if self.status == -signal.SIGKILL else ""
        return f"The worker's process ended with {cause}.{hint}"


@dataclass(frozen=True)
class InputsWanted:
    """A worker's question in the middle of a call: whether `model.max_inputs` leaves room for so many more."""

    count: int


class _Expired(BaseException):
    """Not an Exception, so that a retry loop inside the model does not swallow it."""


def timeout_error(seconds: float) -> TimeoutError:
    return TimeoutError(f"The model gave no answer within {seconds:g} s (run.timeout).")


def can_interrupt() -> bool:
    """Python runs signal handlers in the main thread only, and Windows has no timer signal."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def interrupting(seconds: float | None) -> Guard:
    """The timeout without workers: raises inside the model, which C code notices only when it returns."""
    return partial(_guard, seconds if can_interrupt() else None, _expire)


def killing(seconds: float | None) -> Guard:
    """The timeout in a worker: the kernel ends the process, even if the model is stuck in C code."""
    return partial(_guard, seconds, signal.SIG_DFL)


def _expire(_number: int, _frame: FrameType | None) -> None:
    raise _Expired


@contextmanager
def _guard(seconds: float | None, handler: Any) -> Iterator[None]:
    try:
        with _alarm(seconds, handler) if seconds else nullcontext():
            yield
    except _Expired:
        raise timeout_error(seconds or 0) from None
    except SystemExit as error:
        raise RuntimeError(f"The model called sys.exit({error.code!r}).") from None


@contextmanager
def _alarm(seconds: float, handler: Any) -> Iterator[None]:
    """Restores a timer that the calling program had set, less the time that has passed."""
    outer_handler, start = signal.signal(signal.SIGALRM, handler), time.monotonic()
    # The timer repeats, since the model's own clean-up after the first alarm may hang as well.
    outer_delay, outer_interval = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler or signal.SIG_DFL)
        if outer_delay:
            signal.setitimer(signal.ITIMER_REAL, max(outer_delay - (time.monotonic() - start), 1e-3), outer_interval)
