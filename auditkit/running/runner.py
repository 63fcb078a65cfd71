"""Audits the chosen documents that the run folder lacks, and writes each record as it comes."""

import math
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from rich.console import Console

from auditkit import wording
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.progress import show_progress
from auditkit.auditing.request import Request
from auditkit.errors import InputError
from auditkit.models.gate import Spending
from auditkit.records.redaction import redact_record
from auditkit.records.schema import Record, RunInfo
from auditkit.report import write_report
from auditkit.report.terminal import plain
from auditkit.running import resume
from auditkit.running.agenda import Agenda, jobs_left
from auditkit.running.costs import charged
from auditkit.running.crew import Crew
from auditkit.running.faults import RunStopped, can_interrupt, interrupting
from auditkit.running.ledger import Key, Ledger, check_folder, locked, writing
from auditkit.running.local import local_workers, release_memory
from auditkit.running.shipment import make_shipment
from auditkit.running.worker import Ready
from auditkit.verdict.summary import Summary

Events = Generator[Ready | Record, None, None]


@dataclass(frozen=True)
class _Work:
    info: RunInfo
    # Every record of the finished run, in the file's final order.
    order: list[Key]
    agenda: Agenda
    # A `Ready` comes before any record.
    events: Events
    # The passes that no record counts yet.
    unclaimed: list[Spending]
    # For a redacted run: the pseudonym that each group has in the folder already.
    pseudonyms: dict[str | None, str]
    text_key: bytes


class Runner:
    """`started` is the time of `time.monotonic` from which `run.time` counts."""

    def __init__(self, request: Request, out: Path | None, console: Console | None, started: float) -> None:
        self._request, self._settings, self._console = request, request.settings, console
        self._out, self._deadline = out, started + (request.settings.run.time or math.inf)
        # Set once the run has begun to write, so that an interrupted caller can say where its results are.
        self.folder: Path | None = None

    def run(self) -> Summary:
        """A run that is interrupted or stopped still leaves a report of what is done."""
        run = self._settings.run
        if run.workers and not run.ray and sys.platform == "win32":
            raise InputError("--workers needs Linux or macOS. On Windows, use WSL or do without workers.")
        if self._out:
            # Before the lock, which would leave its mark in a folder that is no run.
            check_folder(self._out)
        with ExitStack() as stack:
            ledger = self._open(self._out, stack) if self._out else None
            if run.ray:
                from auditkit.running.cluster import connected

                stack.enter_context(connected(run.ray))
            self._say("Loading the model and the other resources.")
            plan = make_plan(self._request, interrupting(run.timeout), for_workers=run.has_workers)
            ledger = ledger or self._open(stack.enter_context(_new_folder(self._request)), stack)
            work = self._prepare(plan, ledger)
            # With workers, this process has no more use for its copy of the model.
            del plan
            if run.has_workers:
                release_memory()
            return self._carry_out(work, ledger)

    def _open(self, folder: Path, stack: ExitStack) -> Ledger:
        stack.enter_context(locked(folder))
        ledger = Ledger(folder)
        if ledger.earlier:
            resume.check_settings(folder, ledger.earlier, self._request)
        return ledger

    def _prepare(self, plan: Plan, ledger: Ledger) -> _Work:
        rows, run = plan.selection.rows, self._settings.run
        names = dict(zip(resume.as_stored(plan.info).explainers, plan.info.explainers, strict=True))
        order = [(row.index, name) for row in rows for name in names]
        if ledger.earlier:
            resume.check_inputs(ledger.folder, ledger.earlier, plan, ledger.done)
            resume.check_nothing_lost(ledger.folder, ledger.earlier, order, ledger.done)
        done, failed = ({(row, names.get(name, name)) for row, name in keys} for keys in (ledger.done, ledger.failed))
        agenda = Agenda(jobs_left(plan.selection, plan.info.explainers, done, failed), run.max_failures, self._deadline)
        if ledger.earlier:
            self._say(f"Resuming: {len(done):,} of {wording.count(len(order), 'result')} done.")
        pseudonyms = {row.group: ledger.groups[row.index] for row in rows if row.index in ledger.groups}
        events = self._on_workers(plan, agenda) if run.has_workers and agenda else self._here(plan.auditor, agenda)
        return _Work(
            plan.info, order, agenda, events, [plan.auditor.gate.take_spending()], pseudonyms, plan.selection.text_key
        )

    def _here(self, auditor: Auditor, agenda: Agenda) -> Events:
        if "timeout" in self._settings.run.model_fields_set and self._settings.run.timeout and not can_interrupt():
            self._say("run.timeout has no effect outside the main thread or on Windows. Use workers.", "yellow")
        yield Ready.of(auditor)
        while job := agenda.take():
            yield from auditor.audit(job.row, job.label, job.names)

    def _on_workers(self, plan: Plan, agenda: Agenda) -> Events:
        settings, shipment = self._settings, make_shipment(self._request, plan.info.model.sha256)
        if settings.run.ray:
            from auditkit.running.cluster import cluster_workers

            starters = cluster_workers(settings, len(agenda))
            self._say(f"Waiting for the cluster to start {wording.count(len(starters), 'worker')}.")
            return Crew(starters, shipment, agenda).work()
        workers = min(settings.run.workers or 1, len(agenda))
        return Crew(local_workers(settings, workers, plan.info.model.device), shipment, agenda).work()

    def _carry_out(self, work: _Work, ledger: Ledger) -> Summary:
        try:
            with closing(work.events):
                self._write(work, ledger, self._begin(work, ledger))
        except BaseException:
            # What went wrong first is what the user must hear.
            with suppress(RunStopped, InputError):
                if ledger.begun:
                    _finish(ledger, work.order)
            raise
        if left := len(work.agenda):
            self._say(
                f"Time is up, with {wording.count(left, 'document')} left. "
                f"To continue, repeat the audit with --out {ledger.folder}",
                "yellow",
            )
        return _finish(ledger, work.order)

    def _begin(self, work: _Work, ledger: Ledger) -> Ready:
        """The folder changes only once an auditor has loaded, and so checked, every resource."""
        first = next(work.events)
        assert isinstance(first, Ready)
        model = work.info.model.model_copy(update={"device": first.device})
        info = resume.as_stored(work.info.model_copy(update={"resources": first.resources, "model": model}))
        ledger.begin(resume.continued(ledger.folder, ledger.earlier, info) if ledger.earlier else info)
        self.folder = ledger.folder
        for notice in work.info.notices:
            self._say(notice, "yellow")
        return first

    def _write(self, work: _Work, ledger: Ledger, first: Ready) -> None:
        unclaimed, total = [*work.unclaimed, first.spent], len(work.order)
        with show_progress(total, self._console, total - work.agenda.size) as advance:
            for event in work.events:
                if isinstance(event, Ready):
                    _check_alike(first, event)
                    unclaimed.append(event.spent)
                    continue
                record, unclaimed = charged(event, *unclaimed), []
                if self._settings.redact:
                    record = redact_record(record, work.text_key)
                    record = record.model_copy(update={"group": work.pseudonyms.get(event.group, record.group)})
                ledger.append(record)
                advance()
                work.agenda.note(record)

    def _say(self, text: str, style: str = "") -> None:
        if self._console:
            self._console.print(plain(text, style), soft_wrap=True)


def _check_alike(first: Ready, other: Ready) -> None:
    for role, name in first.resources.items():
        if other.resources.get(role) != name:
            raise RunStopped(f"The workers disagree about the {role}: {name} and {other.resources.get(role)}.")


def _finish(ledger: Ledger, order: list[Key]) -> Summary:
    ledger.tidy(order)
    try:
        return write_report(ledger.folder)
    except InputError as error:
        raise RunStopped(str(error)) from error


@contextmanager
def _new_folder(request: Request) -> Iterator[Path]:
    """Made at once, so that two audits started in the same second get one each. Removed if it stays empty."""
    name = "audit" if request.settings.redact else re.sub(r"[^\w-]+", "-", request.source.name.partition(".")[0])[:40]
    stem = f"{name.strip('-') or 'audit'}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (Path("reports", stem + (f"-{number}" if number > 1 else "")) for number in count(1))
    with writing(Path("reports")):
        Path("reports").mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := next(folders)).mkdir()
                break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
