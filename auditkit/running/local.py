"""Workers that are processes on this machine, with its cores and GPUs divided among them."""

import logging
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from itertools import cycle, islice
from multiprocessing.connection import Connection, Pipe
from typing import Any

from loky import ProcessPoolExecutor
from loky.backend.context import LokyContext
from tqdm import tqdm

from auditkit.auditing.timeout import timeout_error
from auditkit.models.calls import Caller
from auditkit.running.capacity import cores
from auditkit.running.pool import Starter, WorkerDied
from auditkit.settings.audit import Settings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
# loky would take a loaded model for a leak and restart the worker. A user's `random.py` must not hide Python's.
_VARIABLES = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18", "PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"}


def thread_limits(threads: int) -> dict[str, str]:
    """The environment variables that hold a new process's libraries to so many threads."""
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


def processes(settings: Settings, count: int, device: str, inputs_left: int) -> list[Starter]:
    """A function to start each worker. `device` is where the model went here, and `inputs_left` is their joint cap."""
    threads = settings.run.threads or max(1, cores() // count)
    # A model that was put on one particular GPU stays there.
    pinned = ":" in settings.model.device or device.partition(":")[2] not in {"", "0"}
    gpus = [] if pinned else [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in _gpus()]
    allowance = LokyContext().SimpleQueue()
    allowance.put(inputs_left)
    dealt = islice(cycle(gpus or [{}]), count)
    return [partial(ProcessWorker, thread_limits(threads) | gpu, allowance) for gpu in dealt]


def result(call: Future[Any], timeout: float | None) -> Any:
    """Gives a call's answer, or raises the cause of its worker's death."""
    try:
        return call.result()
    except BrokenExecutor as error:
        # loky gives a process's exit status only in its message, as in {SIGKILL(-9)}.
        found = re.search(r"\((-?\d+)\)}", str(error))
        if not found:
            raise WorkerDied(error) from error
    status = int(found[1])
    if status == -signal.SIGALRM and timeout:
        raise timeout_error(timeout)
    cause = f"exit status {status}" if status >= 0 else f"signal {-status}"
    hint = " Was it short of memory?" if status == -signal.SIGKILL else ""
    raise WorkerDied(f"The worker's process ended with {cause}.{hint}")


def _gpus() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    torch = sys.modules.get("torch")
    return [str(number) for number in range(torch.cuda.device_count())] if torch else []


class ProcessWorker(ProcessPoolExecutor):
    """One loky process, which does not rerun the caller's script. It lives only as long as `_lifeline` is open."""

    def __init__(self, variables: dict[str, str], allowance: Any) -> None:
        their_end, self._lifeline = Pipe(duplex=False)
        shared = (their_end, allowance)
        super().__init__(1, context=LokyContext(), initializer=_begin, initargs=shared, env=_VARIABLES | variables)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(kill_workers=True)
        self._lifeline.close()


def _begin(lifeline: Connection, allowance: Any) -> None:
    """Runs first in a worker's process."""
    Caller.ask_parent = partial(_grant, allowance)
    # loky made its own way of starting processes the default, also for those that the model starts.
    multiprocessing.set_start_method(None, force=True)
    # tqdm's own lock is a semaphore, which Python would report as leaked once this process is killed.
    tqdm.set_lock(threading.RLock())
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
    # A session of its own keeps Ctrl-C from the worker, and lets one kill end all that the model started.
    os.setsid()
    # Each shell makes that kill when its input closes: one when the parent ends, even by kill -9, and one when this
    # process does. A thread could not do the same, since C code that is stuck can keep every thread from running.
    watchdog = ["/bin/sh", "-c", "read line; kill -s KILL 0"]
    subprocess.Popen(watchdog, stdin=lifeline.fileno())
    own_line = subprocess.Popen(watchdog, stdin=subprocess.PIPE).stdin
    assert own_line is not None
    os.register_at_fork(after_in_child=own_line.close)


def _grant(allowance: Any, inputs: int) -> bool:
    """Takes so many inputs, if they fit. `allowance` is a queue with one item: what `model.max_inputs` leaves."""
    left = allowance.get()
    fits = inputs <= left
    allowance.put(left - inputs if fits else left)
    return fits
