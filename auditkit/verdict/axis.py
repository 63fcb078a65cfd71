"""What an axis of the verdict consists of. `faithfulness.py` and `stability.py` each fill one in."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from auditkit.metrics.betting import Betting
from auditkit.metrics.intervals import Bootstrap, Estimate, Range, Score
from auditkit.records.schema import SPARED, Attack, Record
from auditkit.settings.verdict import VerdictSettings
from auditkit.verdict.scores import Counts, ScoredRun

Outcome = Literal["pass", "fail", "inconclusive"]

# A fail needs less evidence than a pass, but a handful of documents can agree by accident.
_FEWEST_TO_FAIL = 10
# A sequential run's intervals hold for any number of documents. It waits for these so that its report shows attacks.
FEWEST_TO_STOP = 6


Cause = Literal[
    "noise", "wrong_class", "opposing_words", "ties", "explainer", "brittle_model", "unresponsive_model", "weak_attack",
    "too_few_documents", "lost_documents", "at_threshold", "incomparable", "regression",
]  # fmt: skip


class Advice(NamedTuple):
    cause: Cause
    sentence: str
    # What the sentence asks to be set, with keys as `--set` spells them.
    settings: Mapping[str, object] = {}


class Obstacle(NamedTuple):
    """What rules out a pass whatever the figure, and what to do about it."""

    sentence: str
    advice: Advice
    # It is too clear for further documents to remove it.
    is_lasting: bool = False


@dataclass(frozen=True)
class Rule:
    """A further figure that must reach a threshold: the mean of a bounded score over the distinct documents."""

    name: str
    label: str
    # Completes "It fails on …". Of several rules on one subject, only the first that falls short is worded.
    subject: str
    score: Callable[[Record], float | None]
    range: Range
    threshold: float
    sentence: Callable[[Estimate], str]
    # Otherwise it can only fail an explainer.
    needed_to_pass: bool = True


class Check(NamedTuple):
    """A rule, applied."""

    rule: Rule
    estimate: Estimate
    outcome: Outcome

    @property
    def is_met(self) -> bool:
        return self.outcome == "pass" if self.rule.needed_to_pass else self.outcome != "fail"

    @property
    def sentence(self) -> str:
        return self.rule.sentence(self.estimate)


Diagnosis = Callable[["Case"], Advice | None]
Condition = Callable[["Case"], Obstacle | None]


@dataclass(frozen=True)
class Axis:
    # Also the key of its threshold in the settings, and of its figures in every output.
    name: str
    adjective: str
    measure: str
    range: Range
    as_percent: bool
    # The sentence for each outcome, around {figure}, {threshold} and {unit}; and the one for no figure at all.
    findings: Mapping[Outcome, str]
    unmeasured: str
    # None where the document says nothing about this axis.
    score: Callable[[ScoredRun, Record], Score | None]
    # Whether a scored document counts towards `min_documents`.
    is_evidence: Callable[[Record], bool]
    # Whether the run set out to measure this axis at all.
    applies: Callable[[ScoredRun], bool]
    # The further figures of rules 2.
    rules: Callable[["Case"], Iterable[Rule]]
    # What a pass needs besides the figures. The advice of the first obstacle is given, so the gravest come first.
    conditions: Sequence[Condition]
    # A run that may look often could pass just when a condition happens to be met. These make it look further.
    doubts: Sequence[Condition]
    caveats: Callable[["Case", Outcome], Iterable[str]]
    # The likely causes of a figure that falls short, in the order of trial; and the advice if none is found.
    causes: Sequence[Diagnosis]
    remedy: str
    # Why an old and a new run's figures answer different questions, if they do.
    mismatch: Callable[[ScoredRun, ScoredRun], Obstacle | None]
    # Advice that goes with a pass.
    warnings: Sequence[Diagnosis] = ()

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
        return run.intervals.ratio(list(self.scores(run, records).values()), self.range)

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
        return self.run.audited(self.explainer, self.axis.name)

    @cached_property
    def counts(self) -> Counts:
        return self.run.counts(self.explainer, self.axis.name)

    @cached_property
    def estimate(self) -> Estimate | None:
        return self.axis.estimate(self.run, self.records)

    @cached_property
    def evidence(self) -> int:
        return self.axis.evidence(self.run, self.records)

    @cached_property
    def searched(self) -> list[Record]:
        """Those in which the attack looked for edits. A sequential run may go on with the noise alone."""
        return [record for record in self.records if SPARED not in record.settled]

    @property
    def is_spared(self) -> bool:
        return self.axis.name == "stability" and len(self.searched) < len(self.records)

    @cached_property
    def attacks(self) -> list[Attack]:
        return [record.attack for record in self.records if record.attack]

    @cached_property
    def _distinct(self) -> list[Record]:
        return list({self.run.identity(each): each for each in self.records[::-1] if self.run.responds(each)}.values())

    def mean(
        self,
        score: Callable[[Record], float | None],
        within: Range = (0.0, 1.0),
        intervals: Bootstrap | Betting | None = None,
    ) -> Estimate | None:
        """Over the distinct documents that have this score."""
        scores = [each for each in map(score, self._distinct) if each is not None]
        return (intervals or self.run.bootstrap).mean(scores, within)

    @cached_property
    def checks(self) -> list[Check]:
        """A rule that applies to only a handful of documents is left out."""
        rules, checks = list(self.axis.rules(self)) if self.limits.rules > 1 else [], []
        for rule in rules:
            estimate = self.mean(rule.score, rule.range, self.run.intervals)
            if estimate is None:
                continue
            outcome = decide(estimate, rule.threshold, self.limits, obstructed=False)
            if outcome == "fail":
                # A pass must meet all the rules, but any one can fail by chance, so a fail needs a wider interval.
                wider = self.mean(rule.score, rule.range, self.run.intervals.corrected(len(rules)))
                outcome = decide(wider, rule.threshold, self.limits, obstructed=True)
            if outcome == "fail" or estimate.n >= min(_FEWEST_TO_FAIL, self.limits.min_documents):
                checks.append(Check(rule, estimate, outcome))
        return checks

    @cached_property
    def obstacles(self) -> list[Obstacle]:
        found = [obstacle for condition in self.axis.conditions if (obstacle := condition(self))]
        if found or not self._may_go_on or not all(check.is_met for check in self.checks):
            return found
        would_pass = decide(self.estimate, self.threshold, self.limits, obstructed=False) == "pass"
        return [obstacle for doubt in self.axis.doubts if would_pass and (obstacle := doubt(self))]

    @property
    def _may_go_on(self) -> bool:
        """A forecast supposes that the further documents have come."""
        return self.limits.until_settled and self.run.repeats == 1 and self.counts.expected < self.run.info.data.chosen


def outcome_of(case: Case) -> Outcome:
    if any(check.outcome == "fail" for check in case.checks):
        return "fail"
    obstructed = bool(case.obstacles) or not all(check.is_met for check in case.checks)
    return decide(case.estimate, case.threshold, case.limits, obstructed)


def can_tell(estimate: Estimate, limits: VerdictSettings) -> bool:
    return estimate.n >= min(FEWEST_TO_STOP if limits.until_settled else _FEWEST_TO_FAIL, limits.min_documents)


def decide(estimate: Estimate | None, threshold: float, limits: VerdictSettings, obstructed: bool) -> Outcome:
    if estimate is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if estimate.high < threshold and can_tell(estimate, limits):
        return "fail"
    return "pass" if estimate.low >= threshold and not obstructed else "inconclusive"
