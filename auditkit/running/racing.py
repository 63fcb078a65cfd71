"""Runs a race: the same workers and run folder as an audit, with the rounds of `verdict.race` as its jobs."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from auditkit import wording
from auditkit.auditing.entrants import divide, race_choices, race_command, those_that_apply
from auditkit.auditing.plan import Plan, make_plan
from auditkit.auditing.request import Objects
from auditkit.records.folder import read_run
from auditkit.records.schema import Record
from auditkit.running import resume
from auditkit.running.faults import interrupting
from auditkit.running.jobs import Job, JobQueue
from auditkit.running.runner import Runner
from auditkit.running.sequence import without_axes
from auditkit.running.writer import Key, RunWriter
from auditkit.settings.resolve import Choices, flatten
from auditkit.verdict.axes import AXES
from auditkit.verdict.race import HEAT, Race, Round, fewest_fixed
from auditkit.verdict.recommendation import STATUS_WORDS


class RaceQueue(JobQueue):
    """Holds one round's jobs at a time. `earlier` has no errors, so those are tried again."""

    def __init__(
        self, plan: Plan, earlier: list[Record], failed: Collection[Key], deadline: float, say: Callable[[str], None]
    ) -> None:
        super().__init__([], plan.settings.run.max_failures, deadline)
        stored, selection = resume.as_stored(plan.info), plan.selection
        self._settings, self._failed, self._say = plan.settings, failed, say
        # From each name in the folder, which is a pseudonym in a redacted run, to the explainer's own.
        self._names: Mapping[str, str] = dict(zip(stored.explainers, plan.info.explainers, strict=True))
        self._rows = {row.index: (row, label) for row, label in zip(selection.rows, selection.labels, strict=True)}
        self._found = {(record.row, record.explainer): record for record in earlier}
        self._race = Race(stored, self._found)
        self._rounds, self._lacking, self._told = self._race.rounds(), set[Key](), set[str]()
        self._unmeasured: tuple[str, ...] = ()
        self._next_round()

    @property
    def is_over(self) -> bool:
        return not self._lacking

    @property
    def most_at_once(self) -> int:
        return max(HEAT, self._settings.recommend.step, fewest_fixed(self._settings.verdict))

    def store(self, record: Record, writer: RunWriter) -> None:
        writer.append(record := without_axes(record, self._unmeasured))
        self._found[record.row, record.explainer] = record
        self._lacking.discard((record.row, record.explainer))
        if not self._lacking:
            self._next_round()

    def _next_round(self) -> None:
        for each in self._rounds:
            self._lacking = {(row, name) for row in each.rows for name in each.names} - self._found.keys()
            if self._lacking:
                self._unmeasured = each.settled
                self._waiting.extend(self._jobs(each))
                self._announce(each)
                return

    def _jobs(self, round_: Round) -> Iterator[Job]:
        split = self._race.split
        # A stage's first documents get the full search for their ceilings, so each stage counts its own.
        draws = split.confirmation_rows if round_.stage == "confirmation" else split.race_rows
        bounds = {record.row: record.bounds for record in self._found.values() if record.bounds}
        for row in round_.rows:
            if stored := [name for name in round_.names if (row, name) in self._lacking]:
                names, retry = (
                    tuple(map(self._names.__getitem__, stored)),
                    {(row, n) for n in stored} <= {*self._failed},
                )
                settled = dict.fromkeys(names, round_.settled)
                yield Job(*self._rows[row], names, retry, draws.index(row), settled, bounds.get(row))

    def _announce(self, round_: Round) -> None:
        for entry in self._race.entries:
            if entry.status != "open" and entry.name not in self._told:
                self._told.add(entry.name)
                self._say(f"Out: {self._names[entry.name]} ({STATUS_WORDS[entry.status]}).")
        names = wording.listed([self._names[name] for name in round_.names])
        tests = wording.listed([axis for axis in AXES if axis not in round_.settled])
        self._say(f"{round_.stage.capitalize()}: {names}; {tests} on {wording.count(len(round_.rows), 'document')}.")


class RaceRunner(Runner):
    command = "recommend"

    def __init__(
        self, choices: Choices, objects: Objects, out: Path | None, console: Console | None, started: float
    ) -> None:
        request = resume.request_for(out, race_choices(choices, objects), objects)
        super().__init__(replace(request, command=request.command and race_command(choices)), out, console, started)
        self._has_default_field = "explainers" not in flatten(choices)

    def _plan(self, writer: RunWriter | None) -> Plan:
        run, narrow = self._settings.run, those_that_apply if self._has_default_field else None
        plan = make_plan(self._request, interrupting(run.timeout), for_workers=run.has_workers, narrow=narrow)
        race = divide(plan.request, plan.selection, writer.earlier.race if writer and writer.earlier else None)
        return replace(plan, info=plan.info.model_copy(update={"race": race}))

    def _work(self, plan: Plan, writer: RunWriter) -> JobQueue:
        earlier = read_run(writer.folder, on_damage=lambda _: None).records if writer.done else []
        done = [record for record in earlier if record.status != "error"]
        return RaceQueue(plan, done, writer.failed, self._deadline, self._say)

    def _progress(self, queue: JobQueue, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Each round is announced, and nobody knows how many will come."""
        return nullcontext(lambda: None)

    def _left(self, queue: JobQueue) -> str:
        return "the race unfinished"
