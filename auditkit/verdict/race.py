"""The race behind `auditkit recommend`: who is tested next, on which documents, and who is out.

It reads only records, in rounds that do not depend on who made them or when. So a run with any number of workers, a
resumed one and the report all come to the same end.
"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from statistics import fmean
from typing import Any, Literal, NamedTuple

from auditkit import wording
from auditkit.records.folder import RunData
from auditkit.records.schema import Record, RunInfo
from auditkit.settings.budgets import split_budget
from auditkit.settings.resolve import merge
from auditkit.settings.verdict import VerdictSettings
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import FEWEST_TO_STOP, Case, Obstacle, outcome_of
from auditkit.verdict.conditions import enough_documents
from auditkit.verdict.scores import ScoredRun, setting
from auditkit.verdict.stopping import early_stop

Status = Literal["recommended", "unconfirmed", "failed", "fell_short", "broken", "beaten", "not_tried", "open"]
Stage = Literal["heat", "race", "confirmation"]

# Every explainer begins with these documents, unattacked. They give the costs that are compared.
HEAT = FEWEST_TO_STOP
# A forecast takes this many documents seriously. It chooses what is tested next, and never gives a pass.
_FEWEST_TO_FORECAST = 4
# An entrant is dropped if so many documents like its own would fail it.
_HOPELESS_AFTER = 24
# Figures that clear their thresholds by this share of their range need no more of the race, and a small sample.
_CLEAR = 0.1
_MOST_CONFIDENCE = 0.999


class Round(NamedTuple):
    stage: Stage
    names: list[str]
    rows: Sequence[int]
    # The axes that are not measured.
    settled: tuple[str, ...]


@dataclass(eq=False)
class Entry:
    """One explainer at one budget."""

    name: str
    # The same explainer at the next smaller budget, which must be out before this one starts.
    below: "Entry | None"
    status: Status = "open"
    raced: list[Record] = field(default_factory=list)
    confirming: list[Record] = field(default_factory=list)
    # That of its confirmation, once it has come so far.
    confidence: float | None = None
    # The documents of a confirmation that looks only once, at the end. None for a sequential one.
    sample: int | None = None
    # It is out for a reason that no larger budget would mend.
    is_last: bool = False

    @property
    def cost(self) -> float | None:
        costs = [record.cost for record in self.raced[:HEAT] if record.cost is not None]
        return fmean(costs) if costs else None

    @property
    def may_run(self) -> bool:
        return self.status == "open" and (not self.below or (self.below.status != "open" and not self.below.is_last))


class Race:
    """`records` is by row and name. Whoever drives `rounds` adds each round's records before taking the next."""

    def __init__(self, info: RunInfo, records: Mapping[tuple[int, str], Record]) -> None:
        assert info.race is not None
        self.info, self.split, self._records = info, info.race, records
        self._step, self._attempts = setting(info, "recommend", "step"), 0
        self.entries = _entries(info.explainers)

    def rounds(self) -> Iterator[Round]:
        """The cheapest entrant that is not out always runs next, so the first to be confirmed is the answer."""
        yield from self._heat([entry for entry in self.entries if entry.below is None])
        while running := [entry for entry in self.entries if entry.may_run]:
            entry = min(running, key=self._priority)
            if not entry.raced:
                yield from self._heat([entry])
            elif (yield from self._race(entry)):
                yield from self._confirm(entry)
            if entry.status == "recommended":
                break
        for entry in self.entries:
            if entry.status == "open":
                entry.is_last = bool(entry.below and entry.below.is_last)
                entry.status = "not_tried" if entry.is_last else "beaten"

    def evidence(self, entry: Entry) -> RunData:
        """The ordinary audit that an entrant's standing rests on: its confirmation, or else its race."""
        if entry.confirming:
            chosen = {"verdict.confidence": entry.confidence, "verdict.until_settled": entry.sample is None}
            return self._audit(entry, entry.confirming, entry.sample or len(self.split.confirmation_rows), chosen)
        return self._audit(entry, entry.raced, len(self.split.race_rows), {})

    def cases(self, entry: Entry) -> list[Case]:
        return _cases(ScoredRun(self.evidence(entry)))

    def why_short(self, entry: Entry) -> str | None:
        """The figure that is furthest below its threshold in the race, or else what rules out a pass."""
        worst = max((self._forecast(entry, axis) for axis in AXES), key=lambda c: shortfall(c) if c.estimate else -inf)
        if not worst.estimate or shortfall(worst) <= 0:
            cases = (self._forecast(entry, axis) for axis in AXES)
            obstacles = (each for case in cases if case.records for each in _obstacles(case))
            return next((f"{each.sentence} {each.advice.sentence}" for each in obstacles), None)
        if worst.estimate.mean < worst.threshold:
            figure = wording.on_axis(worst.estimate.mean, worst.axis, worst.threshold)
            return (
                f"Its {worst.axis.name} is {figure}, and {wording.threshold(worst.threshold, worst.axis)} is required."
            )
        return max(worst.checks, key=lambda check: check.rule.threshold - check.estimate.mean).sentence

    def _priority(self, entry: Entry) -> tuple[float, float]:
        """A larger budget costs at least what the smaller did. Of equally cheap entrants, the better goes first."""
        if not entry.raced:
            return (entry.below and entry.below.cost) or 0.0, -inf
        return entry.cost or 0.0, shortfall(self.cases(entry)[0])

    def _heat(self, entries: list[Entry]) -> Iterator[Round]:
        rows = self.split.race_rows[:HEAT]
        yield Round("heat", [entry.name for entry in entries], rows, ("stability",))
        for entry in entries:
            entry.raced += [self._records[row, entry.name] for row in rows]
            entry.status = self._standing(entry)

    def _race(self, entry: Entry) -> Generator[Round, None, bool]:
        """Whether it has earned a confirmation. The attack costs most, so it waits until the order looks faithful."""
        while rows := self.split.race_rows[len(entry.raced) :][: self._step]:
            faithful = shortfall(self._forecast(entry, "faithfulness")) <= 0
            yield Round("race", [entry.name], rows, () if faithful else ("stability",))
            entry.raced += [self._records[row, entry.name] for row in rows]
            entry.status = self._standing(entry)
            if entry.status != "open":
                return False
            if self._is_clear(entry):
                return True
        if not all(_looks_like_a_pass(self._forecast(entry, axis)) for axis in AXES):
            entry.status = "fell_short"
            cases = [self._forecast(entry, axis) for axis in AXES]
            causes = {each.advice.cause for case in cases if case.records for each in _obstacles(case)}
            entry.is_last = not causes.isdisjoint({"weak_attack", "unresponsive_model"})
        return entry.status == "open"

    def _is_clear(self, entry: Entry) -> bool:
        cases = (self._forecast(entry, axis) for axis in AXES)
        return all(len(c.records) >= FEWEST_TO_STOP and shortfall(c) <= -_CLEAR and not _obstacles(c) for c in cases)

    def _standing(self, entry: Entry) -> Status:
        if 2 * sum(record.status == "ok" for record in entry.raced) < len(entry.raced):
            entry.is_last = True
            return "broken"
        if any(outcome_of(case) == "fail" for case in self.cases(entry)):
            return "failed"
        forecasts = (self._forecast(entry, axis, _HOPELESS_AFTER) for axis in AXES)
        is_hopeless = any(len(each.records) >= FEWEST_TO_STOP and outcome_of(each) == "fail" for each in forecasts)
        return "fell_short" if is_hopeless else "open"

    def _confirm(self, entry: Entry) -> Iterator[Round]:
        """Each further confirmation gets half the chance of a wrong pass, so together they have at most twice one's."""
        limits = ScoredRun(RunData(self.info, [])).thresholds
        entry.confidence = min(_MOST_CONFIDENCE, round(1 - (1 - limits.confidence) / 2**self._attempts, 9))
        self._attempts += 1
        settled: tuple[str, ...] = ()
        entry.sample = self._fixed_sample(entry, fewest_fixed(limits))
        size, passed = entry.sample or limits.min_documents, False
        while not passed and (rows := self.split.confirmation_rows[: entry.sample][len(entry.confirming) :][:size]):
            yield Round("confirmation", [entry.name], rows, settled)
            entry.confirming += [self._records[row, entry.name] for row in rows]
            cases, size = self.cases(entry), self._step
            settled = tuple(case.axis.name for case in cases if outcome_of(case) == "pass")
            passed = len(settled) == len(cases)
            if any(early_stop(case) for case in cases if case.axis.name not in settled):
                break
        entry.status = "recommended" if passed else "unconfirmed"

    def _fixed_sample(self, entry: Entry, fewest: int) -> int | None:
        """A sequential test is slow near a threshold, and on a model that words move little. One look is then cheaper.

        The choice is made from the race alone, so either kind of interval keeps its confidence.
        """
        unused = len(self.split.confirmation_rows)
        if unused < fewest or all(outcome_of(self._forecast(entry, axis, fewest)) == "pass" for axis in AXES):
            return None
        return fewest if self._is_clear(entry) else min(unused, 2 * fewest)

    def _forecast(self, entry: Entry, axis: str, documents: float = 1) -> Case:
        """The race's case, had it gone on alike for so many documents."""
        run = self._audit(entry, entry.raced, len(entry.raced), {"verdict.min_documents": _FEWEST_TO_FORECAST})
        seen = sum(axis not in record.settled for record in entry.raced)
        return Case(ScoredRun(run, repeats=max(1.0, documents / max(seen, 1))), run.info.explainers[0], AXES[axis])

    def _audit(self, entry: Entry, records: list[Record], documents: int, settings: Mapping[str, Any]) -> RunData:
        info, (explainer, budget) = self.info, split_budget(entry.name)
        own = slice(at := info.explainers.index(entry.name), at + 1)
        changes = {
            "race": None,
            "explainers": [explainer],
            "explainer_sha256": info.explainer_sha256[own],
            "explainer_settings": info.explainer_settings[own],
            "settings": merge(info.settings, budget, settings, {"explainers": [explainer]}),
            "data": info.data.model_copy(update={"chosen": documents}),
        }
        renamed = [record.model_copy(update={"explainer": explainer}) for record in records]
        return RunData(info.model_copy(update=changes), renamed)


def replay(run: RunData) -> tuple[Race, bool]:
    """The race as far as the run's records take it, and whether that is its end."""
    records = {(record.row, record.explainer): record for record in run.records}
    race = Race(run.info, records)
    return race, all((row, name) in records for each in race.rounds() for name in each.names for row in each.rows)


def fewest_fixed(limits: VerdictSettings) -> int:
    """A fixed sample's intervals need more documents than a sequential run's: as many as an ordinary audit does."""
    return min(2 * limits.min_documents, max(limits.min_documents, VerdictSettings().min_documents))


def shortfall(case: Case) -> float:
    """How far the worst figure's mean lies below its threshold, as a share of its range. Negative if none does."""
    figures = [(case.estimate, case.threshold, case.axis.range)]
    figures += [(check.estimate, check.rule.threshold, check.rule.range) for check in case.checks]
    return max((bar - estimate.mean) / (high - low) if estimate else inf for estimate, bar, (low, high) in figures)


def _looks_like_a_pass(case: Case) -> bool:
    """An entrant that came to look faithful only at the end has hardly been attacked, and gets the benefit."""
    if case.axis.name == "stability" and len(case.records) < _FEWEST_TO_FORECAST:
        return True
    return shortfall(case) <= 0 and not _obstacles(case)


def _obstacles(case: Case) -> list[Obstacle]:
    """Those that more documents would not remove."""
    return [found for each in case.axis.conditions if each is not enough_documents and (found := each(case))]


def _cases(run: ScoredRun) -> list[Case]:
    return [Case(run, run.info.explainers[0], axis) for axis in AXES.values()]


def _entries(names: Sequence[str]) -> list[Entry]:
    """In the order named, with each explainer's budgets together and rising."""
    ladders: dict[str, list[str]] = {}
    for name in names:
        explainer, budget = split_budget(name)
        # A name without a budget runs at the run's own settings, which may be above or below any other.
        ladders.setdefault(f"{explainer}@" if budget else name, []).append(name)
    entries: list[Entry] = []
    for ladder in ladders.values():
        for rung, name in enumerate(sorted(ladder, key=lambda name: [*split_budget(name)[1].values()])):
            entries.append(Entry(name, entries[-1] if rung else None))
    return entries
