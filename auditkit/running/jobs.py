"""The work that is left, and when to stop handing it out. Every kind of run has this one queue."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from auditkit.data import Row
from auditkit.data.labels import Label
from auditkit.errors import RunStopped
from auditkit.records.folder import RunData
from auditkit.records.schema import Record, RunInfo
from auditkit.running.writer import Key
from auditkit.verdict.recommendation import work_due
from auditkit.wording import count

if TYPE_CHECKING:
    from auditkit.auditing.auditor import Auditor
    from auditkit.auditing.plan import Plan


@dataclass(frozen=True)
class Job:
    """A document, and the explainers that it still lacks."""

    row: Row
    label: Label | None
    names: tuple[str, ...]
    # Each of these explainers failed on the document in an earlier run.
    retry: bool = False
    # By explainer: the tests that are not to be made.
    settled: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def run_on(self, auditor: "Auditor") -> Iterator[Record]:
        """One record for each of the job's explainers, made when it is asked for."""
        return auditor.audit(self.row, self.label, self.names, self.settled)

    def rest(self) -> "Job | None":
        """The job without its first explainer; None if that was the last."""
        return replace(self, names=self.names[1:]) if self.names[1:] else None


class JobQueue:
    """Holds the jobs up to the next planned count of documents. Once their records are back, it asks what is due next.

    `info` is the run as its folder has it, and `earlier` the records that are there, of which errors are tried again.
    No job is handed out that is expected to end after `deadline`, a time of `time.monotonic`.
    """

    def __init__(self, plan: "Plan", info: RunInfo, earlier: Sequence[Record], deadline: float = math.inf) -> None:
        selection = plan.selection
        self._documents = {row.index: (row, label) for row, label in zip(selection.rows, selection.labels, strict=True)}
        # From each name in the folder, which is a pseudonym in a redacted run, to the explainer's own.
        self._names = dict(zip(info.explainers, plan.info.explainers, strict=True))
        self._info, self._deadline, self._max_failures = info, deadline, plan.settings.run.max_failures
        self._records = {(each.row, each.explainer): each for each in earlier if each.status != "error"}
        self._failed = {(each.row, each.explainer) for each in earlier if each.status == "error"}
        self._waiting, self._returned = deque[Job](), deque[Job]()
        self._lacking: set[Key] = set()
        # For each document under way: how many more of its explainers must fail for it to count as failed.
        self._until_failed: dict[int, int] = {}
        self._failures = self._timed = self._taken = 0
        self._seconds = 0.0
        self._fill()

    @property
    def run(self) -> RunData:
        """The run with its records so far."""
        return RunData(self._info, list(self._records.values()))

    @property
    def records_due(self) -> int:
        """Before the next look at the scores."""
        return len(self._lacking)

    @property
    def most_at_once(self) -> int:
        """More workers than this would have nothing to do."""
        may_grow = self._info.settings["verdict"]["until_settled"]
        return max(len(self), min(len(self._documents), self._info.settings["verdict"]["min_documents"]) * may_grow)

    def __len__(self) -> int:
        return len(self._waiting) + len(self._returned)

    def __bool__(self) -> bool:
        """Whether there is a job to hand out now. The first always fits, so that every run makes progress."""
        if self._returned or not self._waiting:
            return bool(self._returned)
        expected = len(self._waiting[0].names) * self._seconds / max(self._timed, 1)
        return not self._taken or time.monotonic() + expected <= self._deadline

    def take(self) -> Job | None:
        if not self:
            return None
        if self._returned:
            return self._returned.popleft()
        job = self._waiting.popleft()
        self._taken += 1
        # An entrant that keeps failing is out, which must not stop a recommendation.
        if not job.retry and not self._info.recommend:
            self._until_failed[job.row.index] = len(job.names)
        return job

    def give_back(self, job: Job) -> None:
        """For the job of a worker that died. It is handed out next, even after the deadline."""
        self._returned.append(job)

    def receive(self, record: Record) -> None:
        """Takes a record as the folder has it. Raises RunStopped after too many failed documents in a row."""
        self._records[record.row, record.explainer] = record
        self._lacking.discard((record.row, record.explainer))
        if record.status != "skipped":
            self._timed += 1
            self._seconds += sum(record.seconds.values())
        self._count_failures(record)
        if not self._lacking:
            self._fill()

    def _fill(self) -> None:
        work = work_due(self.run)
        self._lacking = set(work)
        jobs = []
        for row, document in self._documents.items():
            stored = [name for name in self._names if (row, name) in work]
            settled = {self._names[name]: work[row, name] for name in stored}
            if stored:
                retry = all((row, name) in self._failed for name in stored)
                jobs.append(Job(*document, tuple(settled), retry, settled))
        if self._info.settings["verdict"]["until_settled"]:
            # All workers wait for the last document before a look, so that should be a short one.
            jobs.sort(key=lambda job: -len(job.row.text))
        # Retries come last, so that documents which always fail or hang cannot keep a run from the others.
        self._waiting.extend(sorted(jobs, key=lambda job: job.retry))

    def _count_failures(self, record: Record) -> None:
        """Skips and failed retries are not counted."""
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
