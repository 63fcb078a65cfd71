"""The work that is left, and when to stop handing it out. Every kind of run has this one queue."""

import math
import time
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from auditkit.auditing.auditor import Settled
from auditkit.auditing.plan import Plan
from auditkit.data import Row
from auditkit.data.labels import Label
from auditkit.errors import RunStopped
from auditkit.records.folder import RunData
from auditkit.records.schema import Record, RunInfo
from auditkit.running.writer import Key
from auditkit.verdict.recommendation import Standing
from auditkit.wording import count


@dataclass(frozen=True)
class Job:
    """A document, and the explainers that it still lacks."""

    row: Row
    label: Label | None
    explainers: Settled
    # It was handed out before, and is now finished even after the deadline.
    is_begun: bool = False
    # A worker has died on its first explainer.
    has_killed: bool = False

    def rest(self) -> "Job | None":
        """The job without its first explainer; None if that was the last."""
        others = dict(list(self.explainers.items())[1:])
        return Job(self.row, self.label, others) if others else None


class JobQueue:
    """Holds the jobs up to the next planned count of documents. Once their records are back, it asks what is due next.

    `info` is the run as its folder has it, and `earlier` the records that are there, of which errors are tried again.
    No job is handed out that is expected to end after `deadline`, a time of `time.monotonic`.
    """

    def __init__(self, plan: Plan, info: RunInfo, earlier: Mapping[Key, Record], deadline: float = math.inf) -> None:
        self._selection, self._settings, self._info, self._deadline = plan.selection, plan.settings, info, deadline
        self._records = {key: record for key, record in earlier.items() if record.status != "error"}
        self._failed = earlier.keys() - self._records.keys()
        self._waiting = deque[Job]()
        self._failures = self._timed = self._taken = 0
        self._seconds = 0.0
        self._fill()

    @property
    def most_at_once(self) -> int:
        """More workers than this would have nothing to do."""
        verdict = self._settings.verdict
        later = min(len(self._selection.rows), verdict.min_documents) if verdict.until_settled else 0
        return max(len(self), later)

    def __len__(self) -> int:
        return len(self._waiting)

    def __bool__(self) -> bool:
        """Whether there is a job to hand out now. The first always fits, so that every run makes progress."""
        if not self._waiting:
            return False
        job = self._waiting[0]
        expected = len(job.explainers) * self._seconds / max(self._timed, 1)
        return job.is_begun or not self._taken or time.monotonic() + expected <= self._deadline

    def take(self) -> Job | None:
        if not self:
            return None
        self._taken += 1
        return self._waiting.popleft()

    def give_back(self, job: Job) -> None:
        """Takes the job of a worker that died, and hands it out next."""
        self._waiting.appendleft(replace(job, is_begun=True))

    def receive(self, record: Record) -> int:
        """Takes a record as the folder has it, and gives the number of further records that are due because of it.

        Raises RunStopped after too many failed documents in a row.
        """
        self._records[record.row, record.explainer] = record
        if record.status != "skipped":
            self._timed += 1
            self._seconds += sum(record.seconds.values())
        if record.status == "ok":
            self._failures = 0
        elif record.status == "error":
            self._until_failed[record.row] -= 1
            self._failures += self._until_failed[record.row] == 0
        if self._failures >= self._settings.run.max_failures:
            raise RunStopped(
                f"The run stopped after {count(self._failures, 'failed document')} in a row (run.max_failures). "
                f"The last was row {record.row}: {str(record.reason).rstrip('.')}."
            )
        self.records_due -= 1
        return 0 if self.records_due else self._fill()

    def _fill(self) -> int:
        """Queues the jobs up to the next look at the scores, and gives the number of their records."""
        self.standing = Standing(RunData(self._info, list(self._records.values())))
        work = self.standing.work
        self.records_due = len(work)
        # For each document: how many more of its explainers must fail for it to count as failed.
        self._until_failed = Counter[int]()
        # In a redacted run, the folder has stand-ins for the explainers' names.
        names = dict(zip(self._info.explainers, self._settings.explainers, strict=True))
        fresh = {row for row, _ in work.keys() - self._failed}
        jobs = []
        for row, label in zip(self._selection.rows, self._selection.labels, strict=True):
            explainers = {
                name: work[row.index, stored] for stored, name in names.items() if (row.index, stored) in work
            }
            if explainers:
                jobs.append(Job(row, label, explainers))
            # A failed retry is not counted, nor is an entrant that keeps failing, which is merely out.
            if row.index in fresh and not self._info.recommend:
                self._until_failed[row.index] = len(explainers)
        if self._settings.verdict.until_settled:
            # All workers wait for the last document before a look, so that should be a short one.
            jobs.sort(key=lambda job: -len(job.row.text))
        # Retries come last, so that documents which always fail or hang cannot keep a run from the others.
        self._waiting.extend(sorted(jobs, key=lambda job: job.row.index not in fresh))
        return len(work)
