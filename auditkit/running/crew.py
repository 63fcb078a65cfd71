"""Hands documents to workers and collects their records. A worker that dies is replaced."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Protocol

from auditkit.document import Document
from auditkit.errors import describe
from auditkit.records.schema import Record
from auditkit.running.agenda import Agenda, Job
from auditkit.running.faults import RunStopped, WorkerDied, timeout_error
from auditkit.running.shipment import Shipment
from auditkit.running.worker import Ready

# One death may be the machine's doing. At the second on the same record, the document is to blame.
_DEATHS_PER_RECORD = 2
_DEATHS_WHILE_LOADING = 3
_CLOSING_SECONDS = 10


class Link(Protocol):
    """The way to one worker. The first two block, and raise WorkerDied once it is gone or closed."""

    def wait_until_placed(self) -> None: ...

    def call(self, method: str, argument: object) -> Any: ...

    def close(self) -> None: ...


@dataclass(eq=False)
class _Seat:
    start: Callable[[], Link]
    link: Link
    job: Job | None = None
    loaded: bool = False
    false_starts: int = 0


class Crew:
    def __init__(self, starters: Sequence[Callable[[], Link]], shipment: Shipment, agenda: Agenda) -> None:
        self._starters, self._shipment, self._agenda = starters, shipment, agenda
        self._seats: list[_Seat] = []
        self._calls: dict[Future[Any], _Seat] = {}
        self._deaths: Counter[tuple[int, str]] = Counter()
        # The threads only wait for answers. Every decision is made in the caller's thread.
        self._threads = ThreadPoolExecutor(len(starters))

    def work(self) -> Generator[Ready | Record, None, None]:
        try:
            for start in self._starters:
                self._seats.append(seat := _Seat(start, start()))
                self._calls[self._threads.submit(seat.link.wait_until_placed)] = seat
            while self._assign():
                for call in wait(self._calls, return_when=FIRST_COMPLETED).done:
                    yield from self._receive(call, self._calls.pop(call))
        finally:
            # Those still waiting for a place go first, or they would start in the room that the others leave.
            for seat in sorted(self._seats, key=lambda seat: seat.loaded):
                seat.link.close()
            # No thread should still be inside Ray when its connection is closed.
            wait(self._calls, timeout=_CLOSING_SECONDS)
            self._threads.shutdown(wait=False)

    def _assign(self) -> bool:
        """Whether anything is left to wait for. A worker loads the model only once it has a document."""
        idle = [seat for seat in self._seats if seat not in self._calls.values()]
        for seat in sorted(idle, key=lambda seat: not seat.loaded):
            seat.job = seat.job or self._agenda.take()
            if seat.job:
                request = ("audit", seat.job) if seat.loaded else ("load", self._shipment)
                self._calls[self._threads.submit(seat.link.call, *request)] = seat
        return bool(self._calls) and (bool(self._agenda) or any(seat.job for seat in self._seats))

    def _receive(self, call: Future[Any], seat: _Seat) -> Iterator[Ready | Record]:
        try:
            answer = call.result()
        except WorkerDied as death:
            answer = self._replace(seat, death)
        else:
            if isinstance(answer, Ready):
                seat.loaded, seat.false_starts = True, 0
            elif seat.job:
                seat.job = seat.job.rest()
        if answer:
            yield answer

    def _replace(self, seat: _Seat, death: WorkerDied) -> Record | None:
        """The record of the failure, if the document is to blame."""
        job, record = seat.job, None
        if job and seat.loaded:
            key = (job.row.index, job.names[0])
            self._deaths[key] += 1
            if death.timed_out or self._deaths[key] >= _DEATHS_PER_RECORD:
                cause = timeout_error(self._shipment.settings.run.timeout or 0) if death.timed_out else death
                record = _failure(job, cause)
                job = job.rest()
        else:
            seat.false_starts += 1
            if seat.false_starts >= _DEATHS_WHILE_LOADING:
                raise RunStopped(f"A worker died {seat.false_starts} times before it had loaded the model. {death}")
        if job:
            self._agenda.give_back(job)
        seat.link.close()
        seat.link, seat.job, seat.loaded = seat.start(), None, False
        self._calls[self._threads.submit(seat.link.wait_until_placed)] = seat
        return record


def _failure(job: Job, cause: Exception) -> Record:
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
