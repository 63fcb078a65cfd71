"""The limit on one call of the model, `run.timeout`."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class _Expired(BaseException):
    """Not an Exception, so that a retry loop inside the model does not swallow it."""


def timeout_error(seconds: float | None) -> TimeoutError:
    return TimeoutError(f"The model gave no answer within {seconds:g} s (run.timeout).")


def can_interrupt() -> bool:
    """Python runs signal handlers in the main thread only, and Windows has no timer signal."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


@contextmanager
def time_limit(seconds: float | None, *, kills: bool = False) -> Iterator[None]:
    """Raises TimeoutError after so many seconds, though C code notices that only when it returns.

    With `kills`, the kernel ends the process instead, wherever it is stuck. A timer of the caller's is restored.
    """
    try:
        with ExitStack() as stack:
            if seconds and can_interrupt():
                handler = signal.signal(signal.SIGALRM, signal.SIG_DFL if kills else _expire)
                # The timer repeats, since the model's own clean-up after the first alarm may hang as well.
                delay, interval = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
                stack.callback(_restore, handler, delay and time.monotonic() + delay, interval)
            yield
    except _Expired:
        raise timeout_error(seconds) from None
    except SystemExit as error:
        raise RuntimeError(f"The model called sys.exit({error.code!r}).") from None


def _expire(*_: object) -> None:
    raise _Expired


def _restore(handler: "signal._HANDLER", due: float, interval: float) -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
    if due:
        signal.setitimer(signal.ITIMER_REAL, max(due - time.monotonic(), 1e-3), interval)
