"""Audits the chosen documents that the run folder lacks, and writes each record as it comes."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from rich.console import Console

from auditkit import wording
from auditkit.auditing.plan import Plan
from auditkit.auditing.request import Request
from auditkit.errors import InputError, LimitReached, RunStopped
from auditkit.records.folder import RECORDS_FILE
from auditkit.records.redaction import Redactor
from auditkit.records.schema import RunInfo
from auditkit.report import write_report
from auditkit.report.terminal import plain, print_meanings
from auditkit.running import resume
from auditkit.running.execution import AuditorLoaded, Events, carry_out, machines, plan_for
from auditkit.running.files import writing
from auditkit.running.forecast import Forecast
from auditkit.running.jobs import JobQueue
from auditkit.running.progress import show_run
from auditkit.running.recheck import check_predictions
from auditkit.running.writer import DAMAGED_FILE, Key, RunWriter, check_folder, locked
from auditkit.verdict.summary import Summary


class Runner:
    """`started` is the time of `time.monotonic` from which `run.time` counts."""

    def __init__(self, request: Request, out: Path | None, console: Console | None, started: float) -> None:
        self._request, self._settings, self._console = request, request.settings, console
        self._out, self._deadline = out, started + (request.settings.run.time or math.inf)
        # Set once the run has begun to write, so that an interrupted caller can say where its results are.
        self.folder: Path | None = None
        self.redactor = Redactor() if request.settings.redact else None

    def run(self) -> Summary:
        """A run that is interrupted or stopped still leaves a report of what is done."""
        if self._out:
            # Checked before locking, which would put a lock file into a folder that is not ours.
            check_folder(self._out)
        with ExitStack() as stack:
            writer = self._open(self._out, stack) if self._out else None
            stack.enter_context(machines(self._settings.run))
            self._say("Loading the model and the other resources.")
            plan = plan_for(self._request)
            writer = writer or self._open(stack.enter_context(_new_folder(self._request)), stack)
            info, names = plan.info, resume.as_stored(plan.info).explainers
            order = [(row, name) for row in info.rows for name in names]
            queue = self._queue(plan, writer, order)
            seconds = self._forecast(plan, len(writer.done), queue.records_due) if queue else 0
            writer.uncounted.append(plan.auditor.gate.take_spending())
            events = carry_out(plan, queue, self._say, seconds)
            # With workers, this process has no more use for its copy of the model.
            del plan
            try:
                with closing(events):
                    self._write(events, info, writer, queue)
            except BaseException as error:
                if isinstance(error, LimitReached) and writer.appended:
                    self._say(f"{error} To continue, repeat the audit with --out {writer.folder}", "yellow")
                    return self._finish(writer, order)
                # A failure to write the report must not hide the error that stopped the run.
                with suppress(RunStopped, InputError):
                    if self.folder:
                        self._finish(writer, order)
                if isinstance(error, LimitReached):
                    raise RunStopped(f"{error} That was too few for one more result: raise it.") from None
                raise
            if len(queue):
                again = f"To continue, repeat the audit with --out {writer.folder}"
                self._say(f"Time is up, with {wording.count(len(queue), 'document')} left. {again}", "yellow")
            return self._finish(writer, order)

    def _open(self, folder: Path, stack: ExitStack) -> RunWriter:
        stack.enter_context(locked(folder))
        writer = RunWriter(folder)
        if writer.earlier:
            if bool(writer.earlier.recommend) != self._request.recommends:
                made_by = "recommend" if writer.earlier.recommend else "audit"
                raise InputError(f"{folder} was made by `auditkit {made_by}`. Use that, or choose another --out.")
            resume.check_settings(folder, writer.earlier, self._request)
        return writer

    def _queue(self, plan: Plan, writer: RunWriter, order: list[Key]) -> JobQueue:
        if writer.earlier:
            resume.check_inputs(writer.folder, writer.earlier, plan, writer.done)
            resume.check_nothing_lost(writer.folder, writer.earlier, order, writer.done)
            check_predictions(writer.folder, writer.earlier, plan)
            if writer.damaged:
                lines = wording.count(len(writer.damaged), "damaged line")
                self._say(f"{RECORDS_FILE} has {lines}, to be moved to {DAMAGED_FILE} and redone.", "yellow")
            most = "at most " * self._settings.verdict.until_settled
            self._say(f"Resuming: {len(writer.done):,} of {most}{wording.count(len(order), 'result')} done.")
        return JobQueue(plan, resume.as_stored(plan.info), list(writer.records.values()), self._deadline)

    def _forecast(self, plan: Plan, done: int, due: int) -> float:
        """Says the expected time, and returns it as the seconds that one process would take."""
        objects = plan.request.objects
        if self._console is None and (objects.model is not None or objects.explainers):
            # Nobody reads it, and a user's objects get no workers by default.
            return 0
        # A model that fails here fails on the documents too, and is reported there.
        with suppress(Exception):
            forecast = Forecast(plan, done, due)
            for sentence in forecast.sentences():
                self._say(sentence)
            return forecast.seconds
        self._say("The time cannot be estimated, since the model gave no answer for a made-up text.")
        return 0

    def _write(self, events: Events, info: RunInfo, writer: RunWriter, queue: JobQueue) -> None:
        """The folder changes only once an auditor has loaded, and so checked, every resource."""
        first = next(events)
        assert isinstance(first, AuditorLoaded)
        model = info.model.model_copy(update={"device": first.device})
        stored = info.model_copy(update={"resources": first.resources, "model": model})
        stored = self.redactor.info(stored) if self.redactor else stored
        writer.begin(resume.continued(writer.folder, writer.earlier, stored) if writer.earlier else stored)
        self.folder = writer.folder
        for notice in [*info.notices, *out_of_reach(info)]:
            self._say(notice, "yellow")
        with show_run(queue, self._console) as advance:
            for event in chain([first], events):
                if isinstance(event, AuditorLoaded):
                    _check_alike(first, event)
                    writer.uncounted.append(event.spent)
                    continue
                record = self.redactor.record(event, info) if self.redactor else event
                writer.append(record)
                queue.receive(record)
                advance()

    def _finish(self, writer: RunWriter, order: list[Key]) -> Summary:
        writer.sort(order)
        if self.redactor and self._console:
            print_meanings(self.redactor.names.meanings, self._console)
        try:
            return write_report(writer.folder)
        except InputError as error:
            raise RunStopped(str(error)) from error

    def _say(self, text: str, style: str = "") -> None:
        if self._console:
            self._console.print(plain(text, style), soft_wrap=True)


def _check_alike(first: AuditorLoaded, other: AuditorLoaded) -> None:
    for role, name in first.resources.items():
        if other.resources.get(role) != name:
            raise RunStopped(f"The workers disagree about the {role}: {name} and {other.resources.get(role)}.")


def out_of_reach(info: RunInfo) -> Iterator[str]:
    """What to say before a run that has too few documents to end in a pass."""
    needed = info.settings["verdict"]["min_documents"]
    if info.data.chosen < needed:
        yield f"This run cannot end in a pass: that needs {needed:,} documents, and it has {info.data.chosen:,}."


@contextmanager
def _new_folder(request: Request) -> Iterator[Path]:
    """mkdir claims the name, so two audits started in the same second get a folder each. Removed if left empty."""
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
