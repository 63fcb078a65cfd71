"""Workers on a Ray cluster. Each is an actor that puts the files in place and runs an ordinary worker process."""

import logging
import math
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from auditkit.errors import InputError, RunStopped, describe
from auditkit.running.faults import WorkerDied, can_interrupt
from auditkit.running.pool import WorkerHandle
from auditkit.running.process import WorkerProcess
from auditkit.running.worker_setup import files_to_send, path_under
from auditkit.settings.audit import Settings

try:
    import ray
except ImportError as missing:
    raise InputError(
        f"--ray needs the ray extra: in auditkit's clone, pip install '.[ray]' ({describe(missing)})."
    ) from missing

_PATIENCE_SECONDS = 10
# Each worker holds a copy of every network, so one for each core would rarely fit into memory.
_USUAL_THREADS = 4


@dataclass(frozen=True)
class ClusterShare:
    """The number of workers, and the CPU threads and GPUs of each."""

    workers: int
    threads: int
    gpus: float


def divide(settings: Settings, cores: Sequence[int], gpus: int) -> ClusterShare:
    """`cores` has the CPUs of each node that can take a worker. `gpus` is 0 if none is to be used."""

    def room(threads: int) -> int:
        return sum(each // threads for each in cores)

    usual = settings.run.threads or min([_USUAL_THREADS, *cores])
    workers = settings.run.workers or gpus or room(usual) or 1
    fitting = [threads for threads in range(1, max(cores, default=1) + 1) if room(threads) >= workers]
    threads = settings.run.threads or min(max(fitting, default=1), min(cores, default=1))
    return ClusterShare(workers, threads, gpus and 1 / math.ceil(workers / gpus))


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the caller has made is used, and left open."""
    if ray.is_initialized():
        if address != "auto":
            raise InputError('This process is connected to a Ray cluster already. Give ray="auto" to use that one.')
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    handler = signal.getsignal(signal.SIGTERM)
    try:
        _check_reachable(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:
        raise InputError(
            f"Cannot connect to a Ray cluster at {address!r} ({describe(error)}). Give the HOST:PORT that "
            "`ray start --head` printed, ray://HOST:PORT, or auto."
        ) from error
    finally:
        if can_interrupt() and handler is not None:
            # ray.init installs a SIGTERM handler that would exit without a report.
            signal.signal(signal.SIGTERM, handler)
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray would try a wrong address for many minutes."""
    if address != "auto":
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or parts.port is None:
            raise ValueError("it needs a host and a port")
        socket.create_connection((parts.hostname, parts.port), _PATIENCE_SECONDS).close()


def cluster_workers(settings: Settings, most: int) -> list[Callable[[], WorkerHandle]]:
    """A function to start each worker, for at most `most` workers."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
    with_gpus = [node for node in nodes if node.get("GPU")] if settings.model.device != "cpu" else []
    if settings.run.threads and nodes and all(node["CPU"] < settings.run.threads for node in with_gpus or nodes):
        raise InputError(f"No node of the cluster has the {settings.run.threads} CPUs that run.threads asks for.")
    share = divide(settings, [int(n["CPU"]) for n in with_gpus or nodes], int(sum(n["GPU"] for n in with_gpus)))
    # A concurrency of 2 lets `close` run while a `call` is stuck.
    actor = ray.remote(_WorkerActor).options(
        num_cpus=share.threads, num_gpus=share.gpus, max_concurrency=2, scheduling_strategy="SPREAD"
    )
    try:
        # Not Ray's runtime_env: it takes one folder of at most 512 MiB, and only before the connection is made.
        files = {path: ray.put(path.read_bytes()) for path in files_to_send(settings)}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}, which the workers need: {error.strerror}.") from error
    return [partial(_ActorHandle, actor, files, share.threads)] * min(share.workers, most)


class _WorkerActor:
    """The model runs in a child process, whose exit status tells a timeout from a crash. Ray would not say."""

    def __init__(self) -> None:
        self._root = Path(tempfile.mkdtemp(prefix="auditkit-"))
        self._process: WorkerProcess | None = None

    def start(self, files: dict[Path, Any], folder: Path, threads: int) -> None:
        for path, content in files.items():
            path_under(self._root, path).parent.mkdir(parents=True, exist_ok=True)
            path_under(self._root, path).write_bytes(ray.get(content))
        path_under(self._root, folder).mkdir(parents=True, exist_ok=True)
        self._process = WorkerProcess(threads, {}, path_under(self._root, folder), self._root)

    def call(self, method: str, argument: object) -> Any:
        assert self._process is not None
        try:
            return self._process.call(method, argument)
        except (InputError, WorkerDied) as error:
            return error

    def close(self) -> None:
        if self._process:
            self._process.close()
        shutil.rmtree(self._root, ignore_errors=True)


class _ActorHandle:
    def __init__(self, actor: Any, files: dict[Path, Any], threads: int) -> None:
        self._actor, self._running = actor.remote(), False
        self._started = self._actor.start.remote(files, Path.cwd(), threads)

    def wait_until_started(self) -> None:
        _get(self._started)
        self._running = True

    def call(self, method: str, argument: object) -> Any:
        answer = _get(self._actor.call.remote(method, argument))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(ray.exceptions.RayError):
            if self._running:
                ray.get(self._actor.close.remote(), timeout=_PATIENCE_SECONDS)
        ray.kill(self._actor)


def _get(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as error:
        if "No module named 'auditkit" in str(error):
            raise InputError("A node of the Ray cluster lacks auditkit. Install this release on every node.") from error
        raise WorkerDied(None) from error
    except ray.exceptions.RayError as error:
        raise RunStopped(f"The Ray cluster failed: {describe(getattr(error, 'cause', None) or error)}") from error
