"""The work that is left, and when to stop handing it out."""

import math
import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from auditkit.data import Row, Selection
from auditkit.data.labels import Label
from auditkit.errors import RunStopped
from auditkit.records.schema import Bounds, Record
from auditkit.running.writer import Key, RunWriter
from auditkit.wording import count

if TYPE_CHECKING:
    from auditkit.auditing.auditor import Auditor


@dataclass(frozen=True)
class Job:
    """A document, and the explainers that it still lacks."""

    row: Row
    label: Label | None
    names: tuple[str, ...]
    # Each of these explainers failed on the document in an earlier run.
    retry: bool = False
    # The document's place in the selection.
    draw: int = 0
    # By explainer: the axes that a sequential run no longer measures.
    settled: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # In a race: what an earlier entrant's record knows of the document.
    bounds: Bounds | None = None

    def run_on(self, auditor: "Auditor") -> Iterator[Record]:
        """One record for each of the job's explainers, made when it is asked for."""
        return auditor.audit(self.row, self.label, self.names, self.draw, self.settled, self.bounds)

    def rest(self) -> "Job | None":
        """The job without its first explainer; None if that was the last."""
        return replace(self, names=self.names[1:]) if self.names[1:] else None


def jobs_left(
    selection: Selection, names: Sequence[str], done: Collection[tuple[int, str]], failed: Collection[tuple[int, str]]
) -> list[Job]:
    """Retries come last, so that documents which always fail or hang cannot keep a run from the others."""
    jobs = []
    for draw, (row, label) in enumerate(zip(selection.rows, selection.labels, strict=True)):
        if lacking := tuple(name for name in names if (row.index, name) not in done):
            jobs.append(Job(row, label, lacking, all((row.index, name) in failed for name in lacking), draw))
    return sorted(jobs, key=lambda job: job.retry)


class JobQueue:
    """Hands out jobs until none is left or the next would end after `deadline`, a time of `time.monotonic`."""

    def __init__(self, jobs: Sequence[Job], max_failures: int, deadline: float = math.inf) -> None:
        self._waiting, self._returned = deque(jobs), deque[Job]()
        self._max_failures, self._deadline = max_failures, deadline
        # For each document under way: how many more of its explainers must fail for it to count as failed.
        self._until_failed: dict[int, int] = {}
        self._failures = self._records = self._taken = 0
        self._seconds = 0.0

    @property
    def records_due(self) -> int:
        return sum(len(job.names) for job in self._waiting)

    @property
    def is_over(self) -> bool:
        """Whether even the jobs under way are no longer needed."""
        return False

    @property
    def most_at_once(self) -> int:
        """More workers than this would have nothing to do."""
        return len(self)

    def store(self, record: Record, writer: RunWriter) -> None:
        writer.append(record)

    def finish(self, order: Sequence[Key], writer: RunWriter) -> Sequence[Key]:
        """Those of the records that the folder is to keep."""
        return order

    def __len__(self) -> int:
        return len(self._waiting) + len(self._returned)

    def __bool__(self) -> bool:
        """Whether there is a job to hand out. The first always fits, so that every run makes progress."""
        if self._returned or not self._waiting:
            return bool(self._returned)
        expected = len(self._waiting[0].names) * self._seconds / max(self._records, 1)
        return not self._taken or time.monotonic() + expected <= self._deadline

    def take(self) -> Job | None:
        if not self:
            return None
        if self._returned:
            return self._returned.popleft()
        job = self._waiting.popleft()
        self._taken += 1
        if not job.retry:
            self._until_failed[job.row.index] = len(job.names)
        return job

    def give_back(self, job: Job) -> None:
        """For the job of a worker that died. It is handed out next, even after the deadline."""
        self._returned.append(job)

    def count_record(self, record: Record) -> None:
        """Raises RunStopped after too many failed documents in a row. Skips and failed retries are not counted."""
        if record.status != "skipped":
            self._records, self._seconds = self._records + 1, self._seconds + sum(record.seconds.values())
        if record.status == "ok":
            self._failures = 0
        if record.status != "error":
            self._until_failed.pop(record.row, None)
        elif record.row in self._until_failed:
            self._until_failed[record.row] -= 1
            self._failures += not self._until_failed[record.row]
        if self._failures >= self._max_failures:
            raise RunStopped(
                f"The run stopped after {count(self._failures, 'failed document')} in a row (run.max_failures). "
                f"The last was row {record.row}: {str(record.reason).rstrip('.')}."
            )
