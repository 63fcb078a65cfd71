"""The work that is left, and when to stop handing it out."""

import math
import time
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from auditkit.data import Row, Selection
from auditkit.records.schema import Record
from auditkit.running.faults import RunStopped
from auditkit.wording import count


@dataclass(frozen=True)
class Job:
    """A document, and the explainers that it still lacks."""

    row: Row
    label: int | None
    names: tuple[str, ...]
    # All of them failed on it in an earlier run.
    retry: bool = False

    def rest(self) -> "Job | None":
        """What is left after its next record."""
        return replace(self, names=self.names[1:]) if self.names[1:] else None


def jobs_left(
    selection: Selection, names: Sequence[str], done: Collection[tuple[int, str]], failed: Collection[tuple[int, str]]
) -> list[Job]:
    """Retries come last, so that documents which always fail or hang cannot keep a run from the others."""
    jobs = []
    for row, label in zip(selection.rows, selection.labels, strict=True):
        if lacking := tuple(name for name in names if (row.index, name) not in done):
            jobs.append(Job(row, label, lacking, all((row.index, name) in failed for name in lacking)))
    return sorted(jobs, key=lambda job: job.retry)


class Agenda:
    """`deadline` is a time of `time.monotonic`."""

    def __init__(self, jobs: Sequence[Job], max_failures: int, deadline: float = math.inf) -> None:
        self.size = sum(len(job.names) for job in jobs)
        self._waiting, self._returned = deque(jobs), deque[Job]()
        self._max_failures, self._deadline = max_failures, deadline
        # The new documents under way, with the count of their records that have not failed yet.
        self._chances: dict[int, int] = {}
        self._failures = self._records = self._taken = 0
        self._seconds = 0.0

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
            self._chances[job.row.index] = len(job.names)
        return job

    def give_back(self, job: Job) -> None:
        """A document that was begun is finished first, whatever the time."""
        self._returned.append(job)

    def note(self, record: Record) -> None:
        """Raises RunStopped after too many failed documents in a row. Skips and retries say nothing either way."""
        if record.status != "skipped":
            self._records, self._seconds = self._records + 1, self._seconds + sum(record.seconds.values())
        if record.status == "ok":
            self._failures = 0
        if record.status != "error":
            self._chances.pop(record.row, None)
        elif record.row in self._chances:
            self._chances[record.row] -= 1
            self._failures += not self._chances[record.row]
        if self._failures >= self._max_failures:
            raise RunStopped(
                f"The run stopped after {count(self._failures, 'failed document')} in a row (run.max_failures). "
                f"The last was row {record.row}: {str(record.reason).rstrip('.')}."
            )
