"""Paired changes between two runs, on the documents that they share."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import computed_field

from auditkit import wording
from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, Bootstrap, Estimate, Score, pooled
from auditkit.records.folder import RunData
from auditkit.records.redaction import redact_info, redact_record
from auditkit.records.schema import Record
from auditkit.values import Value
from auditkit.verdict.advice import documents_to_settle
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Advice, Axis, Case, Cause, Check, Obstacle, Outcome, decide
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.setups import differences

Pairs = list[tuple[Record, Record]]
_WORST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "pass")


class Change(Value):
    """One explainer on one axis. It passes if any loss is within the tolerance, and fails if the loss is beyond it."""

    explainer: str
    axis: str
    documents: int
    old: float | None
    new: float | None
    change: Estimate | None
    outcome: Outcome
    obstacles: list[str]
    advice: str | None
    cause: Cause | None
    settings: dict[str, Any]


class Comparison(Value):
    passed: bool
    # `fail` is a regression, and `inconclusive` one that is neither shown nor ruled out.
    outcome: Outcome
    headline: str
    shared: int
    tolerance: float
    confidence: float
    # What differs between the runs.
    notes: list[str]
    changes: list[Change]

    @property
    def obstacles(self) -> list[str]:
        return list(dict.fromkeys(obstacle for change in self.changes for obstacle in change.obstacles))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def next_steps(self) -> list[str]:
        return list(dict.fromkeys(change.advice for change in self.changes if change.advice))


def compare_runs(old: RunData, new: RunData, tolerance: float) -> Comparison:
    if not 0 <= tolerance <= 1:
        raise InputError(f"The tolerance must lie between 0 and 1, not {tolerance}.")
    runs = paired(old, new)
    names = [name for name in runs.old.records if name in runs.new.records]
    if not names:
        raise InputError(
            f"The runs share no explainer: the old one has {', '.join(runs.old.records)}, "
            f"the new one {', '.join(runs.new.records)}."
        )
    pairs = {name: runs.pairs(name) for name in runs.old.records}
    shared = {after.row: (before, after) for own in pairs.values() for before, after in own}
    if not shared:
        raise InputError("The runs share no audited document. Audit the same data, with the same --seed and --limit.")
    axes = [axis for axis in AXES.values() if axis.applies(runs.old) or axis.applies(runs.new)]
    bootstrap = runs.new.bootstrap.corrected(len(names) * len(axes))
    changes = [runs.change(name, axis, own, bootstrap, tolerance) for name, own in pairs.items() for axis in axes]
    return Comparison(
        passed=all(change.outcome == "pass" for change in changes),
        outcome=next(each for each in _WORST_FIRST if any(change.outcome == each for change in changes)),
        headline=_headline(changes),
        shared=len(shared),
        tolerance=tolerance,
        confidence=runs.new.thresholds.confidence,
        notes=list(runs.notes(list(shared.values()), axes)),
        changes=changes,
    )


def paired(old: RunData, new: RunData) -> "Runs":
    """If one is redacted, both are."""
    if old.info.redacted or new.info.redacted:
        if old.info.data.sha256 != new.info.data.sha256:
            raise InputError(
                "A redacted run can only be paired with a run on the very same data, and these runs' data differ. "
                "Compare the runs that were not redacted."
            )
        old, new = _redacted(old), _redacted(new)
    return Runs(ScoredRun(old), ScoredRun(new))


@dataclass(frozen=True)
class Runs:
    old: ScoredRun
    new: ScoredRun

    def pairs(self, explainer: str) -> Pairs:
        if explainer not in self.new.records:
            return []
        before, after = ({_identity(run, r): r for r in run.audited(explainer)} for run in (self.old, self.new))
        return [(before[identity], record) for identity, record in after.items() if identity in before]

    def change(self, explainer: str, axis: Axis, pairs: Pairs, bootstrap: Bootstrap, tolerance: float) -> Change:
        usable = [(before, after) for before, after in pairs if self.scores(before, after, axis)]
        scores = [both for before, after in usable if (both := self.scores(before, after, axis))]
        obstacles = list(self._incomparable(axis, pairs))
        estimate = None if obstacles else bootstrap.difference(scores, axis.range)
        weakened = [] if obstacles else self._weakened(explainer, axis)
        obstacles = obstacles or self._obstacles(explainer, axis, usable)
        outcome = decide(estimate, -tolerance - ROUNDING, self.new.thresholds, bool(obstacles or weakened))
        if any(before == "pass" and after.outcome == "fail" for before, after in weakened):
            outcome = "fail"
        advice = None if outcome == "pass" else self._advise(outcome, obstacles, weakened, estimate, tolerance)
        shortfalls = [f"{explainer} did better on this in the old run: {check.sentence}" for _, check in weakened[:1]]
        return Change(
            explainer=explainer,
            axis=axis.name,
            documents=len(scores),
            old=pooled([before for _, before in scores]),
            new=pooled([after for after, _ in scores]),
            change=estimate,
            outcome=outcome,
            obstacles=[*shortfalls, *(obstacle.sentence for obstacle in obstacles)],
            advice=advice.sentence if advice else None,
            cause=advice.cause if advice else None,
            settings=dict(advice.settings) if advice else {},
        )

    def _weakened(self, explainer: str, axis: Axis) -> list[tuple[Outcome, Check]]:
        """The further rules that the new run does not meet and the old one did better on, with its outcome."""
        if explainer not in self.new.records:
            return []
        old, new = (Case(run, explainer, axis).checks for run in self._alike)
        before = {check.rule.name: check.outcome for check in old}
        found = [(before.get(check.rule.name, "fail"), check) for check in new if not check.is_met]
        worse = [(was, check) for was, check in found if was not in {"fail", check.outcome}]
        return sorted(worse, key=lambda pair: pair[1].outcome != "fail")

    def _advise(
        self,
        outcome: Outcome,
        obstacles: list[Obstacle],
        weakened: list[tuple[Outcome, Check]],
        change: Estimate | None,
        tolerance: float,
    ) -> Advice:
        if outcome == "fail":
            return Advice(
                "regression",
                "It got worse. Undo what differs between the runs, or read the new report’s worst documents and "
                "accept the new run as the baseline.",
            )
        if obstacles:
            return obstacles[0].advice
        figures = [(check.estimate, check.rule.threshold) for _, check in weakened]
        figures += [(change, -tolerance)] if change else []
        return documents_to_settle(
            self.new.info.data, figures, "No regression is shown, but the interval is too wide", rest=" in both runs"
        )

    @cached_property
    def _alike(self) -> tuple[ScoredRun, ScoredRun]:
        """Both runs under the older of their rules, for which both have the measurements."""
        rules = min(self.old.thresholds.rules, self.new.thresholds.rules)
        return ScoredRun(self.old.run, rules), ScoredRun(self.new.run, rules)

    def scores(self, before: Record, after: Record, axis: Axis) -> tuple[Score, Score] | None:
        """The new score, then the old."""
        old, new = axis.score(self._alike[0], before), axis.score(self._alike[1], after)
        if old is None or new is None:
            return None
        models = {(run.info.model.sha256, run.info.model.verdict_corruption) for run in (self.old, self.new)}
        if len(models) == 1 and before.target == after.target:
            # One model has one ceiling, whichever run came closer to it.
            ceiling = max(old[1], new[1])
            return (new[0], ceiling), (old[0], ceiling)
        return new, old

    def _incomparable(self, axis: Axis, pairs: Pairs) -> Iterator[Obstacle]:
        if any(len(before.explanation) != len(after.explanation) for before, after in pairs):
            yield Obstacle(
                "The runs cut their texts into different units, so their figures cannot be compared.",
                Advice("incomparable", "Audit again with the old run’s explain.unit."),
            )
        if any(before.prediction == after.prediction and before.target != after.target for before, after in pairs):
            yield Obstacle(
                "The runs explain different classes, so their figures cannot be compared.",
                Advice("incomparable", "Audit again with the old run’s explain.target and explain.counterfactual."),
            )
        if mismatch := axis.mismatch(self.old, self.new):
            yield mismatch

    def _obstacles(self, explainer: str, axis: Axis, usable: Pairs) -> list[Obstacle]:
        """Whatever keeps the new run from a pass also keeps it from showing that nothing got worse."""
        if explainer not in self.new.records:
            return [
                Obstacle(
                    f"The new run lacks {explainer}.",
                    Advice("incomparable", f"Add {explainer} to the new run’s explainers."),
                )
            ]
        if found := Case(self._alike[1], explainer, axis).obstacles:
            return [each._replace(sentence=f"{explainer}, in the new run: {each.sentence}") for each in found]
        needed = self.new.thresholds.min_documents
        before, after = [before for before, _ in usable], [after for _, after in usable]
        if min(axis.evidence(self.old, before), axis.evidence(self.new, after)) >= needed:
            return []
        sentence = f"Ruling a regression out needs {needed} distinct documents that both runs tested."
        return [
            Obstacle(
                sentence,
                Advice(
                    "too_few_documents",
                    f"Audit the same {needed} or more documents in both runs: the same data, --seed and --limit.",
                ),
            )
        ]

    def notes(self, shared: Pairs, axes: list[Axis]) -> Iterator[str]:
        old, new = self.old.info, self.new.info
        for age, run in {"old": self.old, "new": self.new}.items():
            documents = {_identity(run, record) for name in run.records for record in run.audited(name)}
            if len(documents) > len(shared):
                yield f"Left out: {wording.count(len(documents) - len(shared), 'document')} only in the {age} run."
        if self.old.thresholds.until_settled or self.new.thresholds.until_settled:
            yield "A sequential run stops where its own figures allow. For a comparison, give both runs a --limit."
        if old.model.sha256 != new.model.sha256:
            flipped = sum(before.prediction != after.prediction for before, after in shared)
            yield (
                f"The model differs: {old.model.name} ({old.model.sha256[:8]}) → {new.model.name} "
                f"({new.model.sha256[:8]}). Its prediction changed on {wording.count(flipped, 'shared document')}."
            )
        if others := [str(each) for each in differences(old, new) if not each.shapes_attack]:
            yield f"Also different: {'; '.join(others)}."
        if added := [name for name in self.new.records if name not in self.old.records]:
            yield f"Only in the new run, so not compared: {', '.join(added)}."
        for axis in AXES.values():
            if axis not in axes:
                yield f"Neither run tested {axis.name}, so it is not compared."


def _identity(run: ScoredRun, record: Record) -> Hashable:
    """A document is its text. Without the text, it is its row in data that are known to be the same."""
    return (record.row if run.info.redacted else None, record.text, record.boundary)


def _redacted(run: RunData) -> RunData:
    return run if run.info.redacted else RunData(redact_info(run.info), [redact_record(r) for r in run.records])


def _headline(changes: list[Change]) -> str:
    def named(outcome: Outcome) -> str:
        return ", ".join(f"{change.explainer} ({change.axis})" for change in changes if change.outcome == outcome)

    if named("fail"):
        return f"Regression: {named('fail')}."
    return (
        f"Undecided. A regression cannot be ruled out: {named('inconclusive')}."
        if named("inconclusive")
        else "No regression."
    )
