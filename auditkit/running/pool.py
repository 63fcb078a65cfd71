"""Hands documents to workers and collects their records. A worker that dies is replaced.

A worker is a `concurrent.futures.Executor` with one thread, one process or one Ray actor, which keeps its auditor from
call to call. Its `shutdown` abandons the call under way.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import replace
from typing import Any

from auditkit.auditing.auditor import row_fields
from auditkit.errors import LimitReached, RunStopped, describe
from auditkit.records.schema import Record
from auditkit.running.jobs import Job, JobQueue
from auditkit.running.worker import Loaded, next_record, started

Records = Generator[Any, None, None]
Starter = Callable[[], Executor]

_DEATHS_WHILE_LOADING = 3


class WorkerDied(Exception):
    """A worker is gone. The message says what is known of the cause."""


class _Worker:
    def __init__(self, start: Starter) -> None:
        self._start, self.failed_loads = start, 0
        self._begin()

    def _begin(self) -> None:
        self.executor, self.loaded = self._start(), False
        self.job: Job | None = None
        self.call: Future[Any] | None = self.executor.submit(started)

    def go_on(self, queue: JobQueue, load: Callable[[], Loaded]) -> None:
        """Makes an idle worker's next call, if there is a job for it."""
        self.job = self.job or queue.take()
        try:
            if self.job:
                self.call = self.executor.submit(next_record, self.job) if self.loaded else self.executor.submit(load)
        except BrokenExecutor as error:
            # It died while it was idle.
            self.call = Future()
            self.call.set_exception(error)

    def revive(self, queue: JobQueue, cause: Exception) -> Iterator[Record]:
        """Starts anew after a death, and gives the job back. Yields an error record if the document is to blame."""
        job = self.job
        if not (job and self.loaded):
            self.failed_loads += 1
            if self.failed_loads >= _DEATHS_WHILE_LOADING:
                raise RunStopped(f"A worker died {self.failed_loads} times before it had loaded the model. {cause}")
        elif job.has_killed or isinstance(cause, TimeoutError):
            name = next(iter(job.explainers))
            yield Record(**row_fields(job.row, job.label), explainer=name, status="error", reason=describe(cause))
            job = job.rest()
        else:
            # One death may be the machine's fault, so a record fails only when a second worker dies on it.
            job = replace(job, has_killed=True)
        if job:
            queue.give_back(job)
        self.executor.shutdown()
        self._begin()


def work(
    queue: JobQueue,
    starters: Sequence[Starter],
    load: Callable[[], Loaded],
    result: Callable[[Future[Any]], Any] = Future.result,
) -> Records:
    """Starts a worker with each starter, and yields the first one's `Loaded`, then the records as they are made.

    `load` runs in each worker before its first job. `result` gives a finished call's answer, and raises WorkerDied or
    TimeoutError if the worker has ended.
    """
    workers: list[_Worker] = []
    limit = first = None
    try:
        workers.extend(map(_Worker, starters))
        while queue or any(worker.job for worker in workers):
            for worker in sorted(workers, key=lambda worker: not worker.loaded):
                if not worker.call and not limit:
                    worker.go_on(queue, load)
            busy = {worker.call: worker for worker in workers if worker.call}
            # At the cap, the records under way may still fit, and their inputs are paid for.
            if limit and not any(worker.loaded for worker in busy.values()):
                raise limit
            for call in wait(busy, return_when=FIRST_COMPLETED).done:
                worker = busy[call]
                worker.call = None
                try:
                    answer = result(call)
                except LimitReached as error:
                    limit = error
                    continue
                except (WorkerDied, TimeoutError) as error:
                    yield from worker.revive(queue, error)
                    continue
                if isinstance(answer, Loaded):
                    worker.loaded, worker.failed_loads = True, 0
                    if first is None:
                        first = answer
                        yield first
                    if answer.resources != first.resources:
                        raise RunStopped(f"The workers loaded both {first.resources} and {answer.resources}.")
                elif worker.job:
                    worker.job = worker.job.rest()
                    yield answer
    finally:
        # Waiting workers go first, or Ray would start them on the CPUs that the others free.
        for worker in sorted(workers, key=lambda worker: worker.loaded):
            worker.executor.shutdown()
            if worker.job:
                queue.give_back(worker.job)
