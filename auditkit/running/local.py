"""Workers on this machine, with its cores and GPUs divided among them."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path

from joblib import cpu_count

from auditkit.running.pool import WorkerHandle
from auditkit.running.process import WorkerProcess
from auditkit.settings.audit import Settings


def local_workers(settings: Settings, count: int, device: str) -> list[Callable[[], WorkerHandle]]:
    """A function to start each worker. `device` is where the model went in this process."""
    threads = settings.run.threads or max(1, _cores() // count)
    # A model that was put on one particular GPU stays there.
    pinned = ":" in settings.model.device or device.partition(":")[2] not in {"", "0"}
    gpus = [] if pinned else _gpus()

    def starter(number: int) -> Callable[[], WorkerProcess]:
        variables = {"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if gpus else {}
        return lambda: WorkerProcess(threads, variables, Path.cwd())

    return [starter(number) for number in range(count)]


def release_memory() -> None:
    """Give the workers the GPU memory of a model that this process has let go."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()


def _cores() -> int:
    """The cores that a container or a scheduler allows, capped by OMP_NUM_THREADS."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return min(cpu_count(), int(allowed)) if allowed.isdecimal() else cpu_count()


def _gpus() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    torch = sys.modules.get("torch")
    return [str(number) for number in range(torch.cuda.device_count())] if torch else []
