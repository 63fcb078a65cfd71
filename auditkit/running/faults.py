"""The limit on one call of the model, `run.timeout`."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from auditkit.models.gate import Guard


class _Expired(BaseException):
    """Not an Exception, so that a retry loop inside the model does not swallow it."""


def timeout_error(seconds: float | None) -> TimeoutError:
    return TimeoutError(f"The model gave no answer within {seconds:g} s (run.timeout).")


def can_interrupt() -> bool:
    """Python runs signal handlers in the main thread only, and Windows has no timer signal."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def interrupting(seconds: float | None) -> Guard:
    """The timeout without workers. It raises inside the model, which C code notices only when it returns."""
    return partial(_guard, seconds if can_interrupt() else None, _expire)


def killing(seconds: float | None) -> Guard:
    """The timeout in a worker. The kernel ends the process, even if the model is stuck in C code."""
    return partial(_guard, seconds, signal.SIG_DFL)


def _expire(*_: object) -> None:
    raise _Expired


@contextmanager
def _guard(seconds: float | None, handler: Any) -> Iterator[None]:
    try:
        with _alarm(seconds, handler) if seconds else nullcontext():
            yield
    except _Expired:
        raise timeout_error(seconds) from None
    except SystemExit as error:
        raise RuntimeError(f"The model called sys.exit({error.code!r}).") from None


@contextmanager
def _alarm(seconds: float, handler: Any) -> Iterator[None]:
    """Sets the process's timer, and afterwards restores one that the calling program had set."""
    start = time.monotonic()
    outer_handler = signal.signal(signal.SIGALRM, handler)
    # The timer repeats, since the model's own clean-up after the first alarm may hang as well.
    outer_delay, outer_interval = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler or signal.SIG_DFL)
        if outer_delay:
            left = outer_delay - (time.monotonic() - start)
            signal.setitimer(signal.ITIMER_REAL, max(left, 1e-3), outer_interval)
