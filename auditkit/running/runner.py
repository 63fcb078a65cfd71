"""Audits the chosen documents that the run folder lacks, and writes each record as it comes."""

import math
import re
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path

from rich.console import Console

from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Request
from auditkit.errors import InputError, LimitReached, RunStopped
from auditkit.progress import show_progress
from auditkit.records.files import writing
from auditkit.records.folder import RECORDS_FILE
from auditkit.records.redaction import Redactor
from auditkit.records.schema import RunInfo
from auditkit.report import REPORT_FILE, write_report
from auditkit.report.terminal import plain, print_meanings
from auditkit.running import execution, resume
from auditkit.running.forecast import Forecast
from auditkit.running.jobs import JobQueue
from auditkit.running.pool import Records
from auditkit.running.worker import Loaded
from auditkit.running.writer import DAMAGED_FILE, RunWriter, locked
from auditkit.verdict.recommendation import Standing
from auditkit.verdict.rule import SCORES
from auditkit.verdict.summary import Summary
from auditkit.wording import count, with_interval

_AGAIN = "To continue, repeat the audit with --out {}"


class Runner:
    """Carries out a request of `request_for(out, …)`. `run.time` counts from `started`, a time of `time.monotonic`."""

    def __init__(self, request: Request, out: Path | None, console: Console | None, started: float) -> None:
        self._request, self._settings, self._console = request, request.settings, console
        self._out, self._deadline = out, started + (request.settings.run.time or math.inf)
        self._redactor = Redactor() if request.settings.redact else None

    def run(self) -> tuple[Path, Summary]:
        """Gives the run's folder and its summary.

        A run that is interrupted or stopped still leaves a report of what is done, and says so in the error's notes.
        """
        with ExitStack() as stack:
            writer = self._open(self._out, stack) if self._out else None
            stack.enter_context(execution.machines(self._settings.run))
            self._say("Loading the model and the other resources.")
            plan = make_plan(self._request)
            writer = writer or self._open(_new_folder(self._request), stack)
            stored = self._as_stored(plan.info)
            if writer.earlier:
                resume.check_inputs(writer, writer.earlier, stored, plan)
                self._say_resuming(writer, stored)
            queue = JobQueue(plan, stored, writer.records, self._deadline)
            seconds = self._forecast(plan, len(writer.done), queue.records_due) if queue else 0
            writer.uncounted = plan.auditor.gate.take_spending()
            loaded, records = execution.start(plan, queue, self._say, seconds)
            stack.enter_context(closing(records))
            # The folder changes only now that an auditor has loaded, and so checked, every resource.
            self._begin(loaded, plan.info, writer)
            try:
                self._write(records, plan.info, writer, queue)
                return writer.folder, self._finish(writer)
            except BaseException as error:
                error.add_note(f"What was finished is kept. {_AGAIN.format(writer.folder)}")
                # A failure to write the report must not hide the error that stopped the run.
                with suppress(RunStopped, InputError):
                    self._finish(writer)
                    error.add_note(f"Report: {writer.folder.absolute() / REPORT_FILE}")
                raise

    def _open(self, folder: Path, stack: ExitStack) -> RunWriter:
        stack.enter_context(locked(folder, is_new=self._out is None or not folder.exists()))
        writer = RunWriter(folder)
        if writer.earlier:
            resume.check_request(folder, writer.earlier, self._request)
        return writer

    def _as_stored(self, info: RunInfo) -> RunInfo:
        return self._redactor.info(info) if self._redactor else info

    def _say_resuming(self, writer: RunWriter, stored: RunInfo) -> None:
        if writer.damaged:
            lines = count(len(writer.damaged), "damaged line")
            self._say(f"{RECORDS_FILE} has {lines}, to be moved to {DAMAGED_FILE} and redone.", "yellow")
        most = "at most " * self._settings.verdict.until_settled
        results = count(len(stored.rows) * len(stored.explainers), "result")
        self._say(f"Resuming: {len(writer.done):,} of {most}{results} done.")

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

    def _write(self, records: Records, info: RunInfo, writer: RunWriter, queue: JobQueue) -> None:
        """Writes records until the work, the time or `model.max_inputs` is used up. Then it ends the workers."""
        again = _AGAIN.format(writer.folder)
        try:
            with closing(records), show_progress(queue.records_due, self._console, "Auditing") as advance:
                for record in records:
                    stored = self._redactor.record(record, info) if self._redactor else record
                    writer.append(stored)
                    added = queue.receive(stored)
                    advance(added)
                    if added and self._console:
                        self._say_standings(queue.standing)
        except LimitReached as limit:
            if not writer.appended:
                raise RunStopped(f"{limit} That was too few for one more result: raise it.") from None
            self._say(f"{limit} {again}", "yellow")
        else:
            if len(queue):
                self._say(f"Time is up, with {count(len(queue), 'document')} left. {again}", "yellow")

    def _say_standings(self, standing: Standing) -> None:
        """Says a line for each test that goes on, with its scores so far."""
        for name in dict.fromkeys(name for _, name in standing.work):
            for case in standing.cases.get(name, []):
                if not case.is_complete:
                    figures = [f" {SCORES[key]} {with_interval(each.estimate)};" for key, each in case.scores.items()]
                    self._say(f"{name}:{''.join(figures)} testing {case.test} on {len(case.rows):,} documents.")

    def _begin(self, first: Loaded, info: RunInfo, writer: RunWriter) -> None:
        model = info.model.model_copy(update={"device": first.device})
        stored = self._as_stored(info.model_copy(update={"resources": first.resources, "model": model}))
        writer.begin(resume.continued(writer.folder, writer.earlier, stored) if writer.earlier else stored)
        for notice in info.notices:
            self._say(notice, "yellow")

    def _finish(self, writer: RunWriter) -> Summary:
        writer.sort()
        if self._redactor and self._console:
            print_meanings(self._redactor.names.meanings, self._console)
        return write_report(writer.folder)

    def _say(self, text: str, style: str = "") -> None:
        if self._console:
            self._console.print(plain(text, style), soft_wrap=True)


def _new_folder(request: Request) -> Path:
    """Makes a folder in reports/. mkdir claims the name, so two audits started in the same second get one each."""
    name = "audit" if request.settings.redact else re.sub(r"[^\w-]+", "-", request.source.name.partition(".")[0])[:40]
    stem = f"{name.strip('-') or 'audit'}-{datetime.now():%Y%m%d-%H%M%S}"
    folder, number = Path("reports", stem), 1
    with writing(folder.parent):
        folder.parent.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            number += 1
            folder = folder.with_name(f"{stem}-{number}")
