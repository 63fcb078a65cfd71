"""What an axis of the verdict consists of. `faithfulness.py` and `stability.py` each fill one in."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from auditkit.metrics.intervals import Estimate, Range, Score
from auditkit.records.schema import Record
from auditkit.settings.verdict import VerdictSettings
from auditkit.verdict.scores import Counts, ScoredRun

Outcome = Literal["pass", "fail", "inconclusive"]

# A fail needs less evidence than a pass, but a handful of documents can agree by accident.
_FEWEST_TO_FAIL = 10


class Obstacle(NamedTuple):
    """What rules out a pass whatever the figure, and what to do about it."""

    sentence: str
    advice: str


Condition = Callable[["Case"], Obstacle | None]


@dataclass(frozen=True)
class Axis:
    # Also the key of its threshold in the settings, and of its figures in every output.
    name: str
    adjective: str
    measure: str
    range: Range
    as_percent: bool
    # The sentence for each outcome, around {figure} and {threshold}; and the one for no figure at all.
    findings: Mapping[Outcome, str]
    unmeasured: str
    # None where the document says nothing about this axis.
    score: Callable[[ScoredRun, Record], Score | None]
    # Whether a scored document counts towards `min_documents`.
    is_evidence: Callable[[Record], bool]
    # Whether the run set out to measure this axis at all.
    applies: Callable[[ScoredRun], bool]
    # What a pass needs besides the figure. The advice of the first obstacle is given, so the gravest come first.
    conditions: Sequence[Condition]
    caveats: Callable[["Case", Outcome], Iterable[str]]
    remedy: Callable[["Case"], str]
    # Why an old and a new run's figures answer different questions, if they do.
    mismatch: Callable[[ScoredRun, ScoredRun], Obstacle | None]

    def threshold(self, limits: VerdictSettings) -> float:
        return float(getattr(limits, self.name))

    def value(self, run: ScoredRun, record: Record) -> float | None:
        score = self.score(run, record)
        return score and score[0] / score[1]

    def scores(self, run: ScoredRun, records: Iterable[Record]) -> dict[int, Score]:
        """By row, for the first of each text's repeats."""
        firsts: dict[Hashable, tuple[int, Score]] = {}
        for record in records:
            if score := self.score(run, record):
                firsts.setdefault(run.identity(record, score[0]), (record.row, score))
        return dict(firsts.values())

    def estimate(self, run: ScoredRun, records: Iterable[Record]) -> Estimate | None:
        return run.bootstrap.ratio(list(self.scores(run, records).values()), self.range)

    def evidence(self, run: ScoredRun, records: Iterable[Record]) -> int:
        """How many distinct documents really put the explainer to this test."""
        return len({run.identity(each) for each in records if self.score(run, each) and self.is_evidence(each)})


@dataclass(frozen=True)
class Case:
    """One explainer of one run, on one axis: all that a condition may look at."""

    run: ScoredRun
    explainer: str
    axis: Axis

    @property
    def limits(self) -> VerdictSettings:
        return self.run.thresholds

    @property
    def threshold(self) -> float:
        return self.axis.threshold(self.limits)

    @cached_property
    def records(self) -> list[Record]:
        return self.run.audited(self.explainer)

    @cached_property
    def counts(self) -> Counts:
        return self.run.counts(self.explainer)

    @cached_property
    def estimate(self) -> Estimate | None:
        return self.axis.estimate(self.run, self.records)

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        return [obstacle for condition in self.axis.conditions if (obstacle := condition(self))]


def can_tell(estimate: Estimate, limits: VerdictSettings) -> bool:
    return estimate.n >= min(_FEWEST_TO_FAIL, limits.min_documents)


def decide(estimate: Estimate | None, threshold: float, limits: VerdictSettings, obstructed: bool) -> Outcome:
    if estimate is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if estimate.high < threshold and can_tell(estimate, limits):
        return "fail"
    return "pass" if estimate.low >= threshold and not obstructed else "inconclusive"
