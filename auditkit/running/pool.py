"""Hands documents to workers and collects their records. A worker that dies is replaced."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Protocol

from auditkit.document import Document
from auditkit.errors import LimitReached, RunStopped, describe
from auditkit.models.calls import Caller
from auditkit.records.schema import Record
from auditkit.running.faults import InputsWanted, WorkerDied, timeout_error
from auditkit.running.jobs import Job, JobQueue
from auditkit.running.worker import AuditorLoaded
from auditkit.running.worker_setup import WorkerSetup

# One death may be the machine's fault, so a record fails only when a second worker dies on it.
_DEATHS_PER_RECORD = 2
_DEATHS_WHILE_LOADING = 3
_CLOSING_SECONDS = 10


class WorkerHandle(Protocol):
    """A local process or a Ray actor. The first two methods block, and raise WorkerDied once it is gone."""

    def wait_until_started(self) -> None: ...

    def call(self, method: str, argument: object) -> Any: ...

    def close(self) -> None: ...


@dataclass(eq=False)
class _WorkerState:
    start: Callable[[], WorkerHandle]
    handle: WorkerHandle
    job: Job | None = None
    loaded: bool = False
    failed_loads: int = 0


class WorkerPool:
    def __init__(
        self, starters: Sequence[Callable[[], WorkerHandle]], setup: WorkerSetup, queue: JobQueue, caller: Caller
    ) -> None:
        self._starters, self._setup, self._queue, self._caller = starters, setup, queue, caller
        self._limit: LimitReached | None = None
        self._workers: list[_WorkerState] = []
        self._calls: dict[Future[Any], _WorkerState] = {}
        self._deaths: Counter[tuple[int, str]] = Counter()
        # The threads only wait for answers. Every decision about jobs is made in the caller's thread.
        self._threads = ThreadPoolExecutor(len(starters))

    def work(self) -> Generator[AuditorLoaded | Record, None, None]:
        try:
            for start in self._starters:
                self._workers.append(worker := _WorkerState(start, start()))
                self._calls[self._threads.submit(worker.handle.wait_until_started)] = worker
            while self._assign():
                for call in wait(self._calls, return_when=FIRST_COMPLETED).done:
                    yield from self._receive(call, self._calls.pop(call))
            if self._limit:
                raise self._limit
        finally:
            # Close waiting workers first, or Ray would start them on the CPUs that the others free.
            for worker in sorted(self._workers, key=lambda worker: worker.loaded):
                worker.handle.close()
            # No thread should still be inside Ray when its connection is closed.
            wait(self._calls, timeout=_CLOSING_SECONDS)
            self._threads.shutdown(wait=False)

    def _assign(self) -> bool:
        """Gives each idle worker a job, loading it first if need be. Returns whether there is more to wait for."""
        if self._limit:
            # The records under way may still fit, and their inputs are paid for.
            return any(worker.job and worker.loaded for worker in self._calls.values())
        idle = [worker for worker in self._workers if worker not in self._calls.values()]
        for worker in sorted(idle, key=lambda worker: not worker.loaded):
            worker.job = worker.job or self._queue.take()
            if worker.job:
                request = ("audit", worker.job) if worker.loaded else ("load", self._setup)
                self._calls[self._threads.submit(self._call, worker.handle, *request)] = worker
        return bool(self._calls) and (bool(self._queue) or any(worker.job for worker in self._workers))

    def _call(self, handle: WorkerHandle, method: str, argument: object) -> Any:
        answer = handle.call(method, argument)
        while isinstance(answer, InputsWanted):
            answer = handle.call("granted", self._caller.grant(answer.count))
        if isinstance(answer, LimitReached):
            raise answer
        return answer

    def _receive(self, call: Future[Any], worker: _WorkerState) -> Iterator[AuditorLoaded | Record]:
        try:
            answer = call.result()
        except LimitReached as limit:
            self._limit, answer = limit, None
        except WorkerDied as death:
            answer = self._replace(worker, death)
        else:
            if isinstance(answer, AuditorLoaded):
                worker.loaded, worker.failed_loads = True, 0
            elif worker.job:
                worker.job = worker.job.rest()
        if answer:
            yield answer

    def _replace(self, worker: _WorkerState, death: WorkerDied) -> Record | None:
        """Starts another worker. Returns an error record if the document, not the machine, is to blame."""
        job, record = worker.job, None
        if job and worker.loaded:
            key = (job.row.index, job.names[0])
            self._deaths[key] += 1
            if death.timed_out or self._deaths[key] >= _DEATHS_PER_RECORD:
                cause = timeout_error(self._setup.settings.run.timeout or 0) if death.timed_out else death
                record, job = _error_record(job, cause), job.rest()
        else:
            worker.failed_loads += 1
            if worker.failed_loads >= _DEATHS_WHILE_LOADING:
                raise RunStopped(f"A worker died {worker.failed_loads} times before it had loaded the model. {death}")
        if job:
            self._queue.give_back(job)
        worker.handle.close()
        worker.handle, worker.job, worker.loaded = worker.start(), None, False
        self._calls[self._threads.submit(worker.handle.wait_until_started)] = worker
        return record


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
