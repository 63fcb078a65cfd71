"""Workers that are actors on a Ray cluster."""

import logging
import math
import os
import shutil
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from auditkit import wording
from auditkit.auditing.timeout import can_interrupt
from auditkit.errors import InputError, RunStopped, describe, refusing
from auditkit.models.calls import Caller
from auditkit.running import worker
from auditkit.running.local import thread_limits
from auditkit.running.pool import Starter, WorkerDied
from auditkit.settings.audit import Settings

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError as missing:
    raise InputError(f"--ray needs the library Ray: pip install ray ({describe(missing)}).") from missing

_PATIENCE_SECONDS = 10
# Each worker holds a copy of every network, so one for each core would rarely fit into memory.
_USUAL_THREADS = 4
# Ray does not tell how far a cluster can grow. Its autoscaler adds nodes for waiting actors, within its own limits.
_WORKERS_FROM_ZERO = 8


def divide(workers: int | None, threads: int | None, cores: Sequence[int], gpus: int) -> tuple[int, int, float]:
    """Gives the number of workers, and the CPUs and GPUs of each, filling in what the user left out.

    `cores` has the CPUs of each node, and `gpus` is their number in all.
    """

    def room(threads: int) -> int:
        return sum(each // threads for each in cores)

    workers = workers or gpus or room(threads or min(_USUAL_THREADS, *cores))
    fitting = [each for each in range(1, min(cores) + 1) if room(each) >= workers]
    gpus_each = 1 / math.ceil(workers / gpus) if gpus else 0
    return workers, threads or max(fitting, default=1), gpus_each


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Holds a connection to the cluster. One that the caller has made is used, and left open."""
    if ray.is_initialized():
        if address != "auto":
            raise InputError('This process is connected to a Ray cluster already. Give ray="auto" to use that one.')
        yield
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    advice = "Give the HOST:PORT that `ray start --head` printed, ray://HOST:PORT, or auto."
    with refusing(f"Cannot connect to a Ray cluster at {address!r}", advice), ExitStack() as stack:
        if address != "auto":
            # Ray would try a wrong address for many minutes.
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not parts.hostname or parts.port is None:
                raise ValueError("it needs a host and a port")
            socket.create_connection((parts.hostname, parts.port), _PATIENCE_SECONDS).close()
        handler = signal.getsignal(signal.SIGTERM)
        if can_interrupt() and handler is not None:
            # ray.init installs a SIGTERM handler that would exit without a report.
            stack.callback(signal.signal, signal.SIGTERM, handler)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    try:
        yield
    finally:
        ray.shutdown()


def actors(
    settings: Settings, files: set[Path], most: int, inputs_left: int, say: Callable[[str], None]
) -> list[Starter]:
    """A function to start each of at most `most` workers, which get the files. `inputs_left` is their joint cap."""
    with refusing("Cannot read a file that the workers need", kind=OSError):
        # Ray's runtime_env takes local files only up to 512 MiB, and only from the caller who makes the connection.
        contents = {path: ray.put(path.read_bytes()) for path in files}
    workers, threads, gpus = _share(settings, say)
    count = min(workers, most)
    each = wording.count(threads, "CPU") + (f" and {gpus:.2g} GPU" if gpus else " and no GPU")
    say(f"Waiting for the cluster to start {wording.count(count, 'worker')}, each with {each}.")
    allowance = None
    if settings.model.max_inputs:
        # It keeps the count on the head node, which outlasts the others.
        counter = ray.remote(Caller).options(num_cpus=0, resources={"node:__internal_head__": 0.001})
        allowance = counter.remote(inputs_left)
    actor = ray.remote(_Actor).options(
        num_cpus=threads, num_gpus=gpus, runtime_env={"env_vars": thread_limits(threads)}, scheduling_strategy="SPREAD"
    )
    return [partial(_ActorWorker, actor, contents, allowance)] * count


def _share(settings: Settings, say: Callable[[str], None]) -> tuple[int, int, float]:
    """Divides the live nodes. A cluster that has scaled to zero is first made to start one, which shows their size."""
    run, needs_gpu = settings.run, settings.model.device.startswith("cuda")
    was_empty = not _nodes(settings)[0]
    if was_empty:
        say(f"Waiting for the cluster to start a node with a {'GPU' if needs_gpu else 'CPU'}, since it has none.")
        ray.get(ray.remote(worker.started).options(num_cpus=run.threads or 1, num_gpus=int(needs_gpu)).remote())
    cores, gpus = _nodes(settings)
    if run.threads and run.threads > max(cores):
        raise InputError(f"No node of the cluster has the {run.threads} CPUs that run.threads asks for.")
    workers, threads, gpus_each = divide(None if was_empty else run.workers, run.threads, cores, gpus)
    return run.workers or max(workers, _WORKERS_FROM_ZERO if was_empty else 0), threads, gpus_each


def _nodes(settings: Settings) -> tuple[list[int], int]:
    """The CPUs of each live node that can take a worker, and the number of GPUs to use."""
    alive = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [node for node in alive if node.get("CPU", 0) >= 1]
    with_gpus = [node for node in nodes if node.get("GPU") and settings.model.device != "cpu"]
    if with_gpus or settings.model.device.startswith("cuda"):
        nodes = with_gpus
    return [int(node["CPU"]) for node in nodes], int(sum(node["GPU"] for node in with_gpus))


class _Actor:
    def begin(self, files: dict[Path, Any], folder: Path, allowance: Any) -> tuple[str, str]:
        """Works in a copy of `folder` under a new temporary root, and writes the files. Gives the node and the root."""
        root = tempfile.mkdtemp(prefix="auditkit-")
        # The copy keeps the folder's whole path, so that a file above it has a place too.
        copy = Path(root, *folder.parts[1:])
        copy.mkdir(parents=True, exist_ok=True)
        os.chdir(copy)
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(ray.get(content))
        Caller.ask_parent = lambda inputs: ray.get(allowance.grant.remote(inputs))
        return ray.get_runtime_context().get_node_id(), root

    def call(self, _place: object, function: Callable[..., Any], *arguments: object) -> Any:
        return function(*arguments)


class _ActorWorker(Executor):
    def __init__(self, actor: Any, files: dict[Path, Any], allowance: Any) -> None:
        self._actor = actor.remote()
        self._place = self._actor.begin.remote(files, Path.cwd(), allowance)
        self._begun = self._place.future()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        # As an argument, `_place` makes Ray wait for it, and fail this call if it has failed.
        return self._actor.call.remote(self._place, function, *arguments).future()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        ray.kill(self._actor)
        if self._begun.done() and not self._begun.exception():
            node, root = self._begun.result()
            there = NodeAffinitySchedulingStrategy(node, soft=False)
            removal = ray.remote(shutil.rmtree).options(num_cpus=0, scheduling_strategy=there).remote(root)
            ray.wait([removal], timeout=_PATIENCE_SECONDS)


def result(call: Future[Any]) -> Any:
    """Gives a call's answer, or raises its error without Ray's wrapping."""
    error = call.exception()
    if error is None:
        return call.result()
    if "No module named 'auditkit" in str(error):
        raise InputError("A node of the Ray cluster lacks auditkit. Install this release on every node.")
    if isinstance(error, ray.exceptions.RayActorError | ray.exceptions.OutOfMemoryError):
        # Ray does not give an actor's exit status.
        raise WorkerDied("The worker was lost: its node failed, or its model crashed or ran past run.timeout.")
    cause = getattr(error, "cause", None) or error
    if isinstance(cause, InputError | RunStopped):
        raise cause
    raise RunStopped(f"The Ray cluster failed: {describe(cause)}")
