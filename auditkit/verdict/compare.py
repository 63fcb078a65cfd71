"""Paired changes between two runs, on the documents that they share."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from auditkit import wording
from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, Bootstrap, Estimate, Score, pooled
from auditkit.records.folder import RunData
from auditkit.records.redaction import redact_info, redact_record
from auditkit.records.schema import Record, RunInfo
from auditkit.values import Value
from auditkit.verdict.judgement import Outcome, decide
from auditkit.verdict.scores import AXES, RANGES, Axis, ScoredRun, flatten

Pairs = list[tuple[Record, Record]]


class Change(Value):
    """One explainer on one axis. It passes if any loss is within the tolerance, and fails if the loss is beyond it."""

    explainer: str
    axis: Axis
    documents: int
    old: float | None
    new: float | None
    change: Estimate | None
    outcome: Outcome
    obstacles: list[str]


class Comparison(Value):
    passed: bool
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


def compare_runs(old: RunData, new: RunData, tolerance: float) -> Comparison:
    if not 0 <= tolerance <= 1:
        raise InputError(f"The tolerance must lie between 0 and 1, not {tolerance}.")
    if old.info.redacted or new.info.redacted:
        if old.info.data.sha256 != new.info.data.sha256:
            raise InputError(
                "A redacted run can only be paired with a run on the very same data, and these runs' data differ. "
                "Compare the runs that were not redacted."
            )
        old, new = _redacted(old), _redacted(new)
    runs = _Runs(ScoredRun(old), ScoredRun(new))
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
    axes = AXES if {runs.old.attack_method, runs.new.attack_method} != {"none"} else AXES[:1]
    bootstrap = runs.new.bootstrap.corrected(len(names) * len(axes))
    changes = [runs.change(name, axis, own, bootstrap, tolerance) for name, own in pairs.items() for axis in axes]
    return Comparison(
        passed=all(change.outcome == "pass" for change in changes),
        headline=_headline(changes),
        shared=len(shared),
        tolerance=tolerance,
        confidence=runs.new.thresholds.confidence,
        notes=list(runs.notes(list(shared.values()), axes)),
        changes=changes,
    )


@dataclass(frozen=True)
class _Runs:
    old: ScoredRun
    new: ScoredRun

    def pairs(self, explainer: str) -> Pairs:
        if explainer not in self.new.records:
            return []
        before, after = ({_identity(run, r): r for r in run.audited(explainer)} for run in (self.old, self.new))
        return [(before[identity], record) for identity, record in after.items() if identity in before]

    def change(self, explainer: str, axis: Axis, pairs: Pairs, bootstrap: Bootstrap, tolerance: float) -> Change:
        scores = [both for before, after in pairs if (both := self._scores(before, after, axis))]
        obstacles = list(self._incomparable(axis, pairs))
        estimate = None if obstacles else bootstrap.difference(scores, RANGES[axis])
        obstacles = obstacles or list(self._thin_evidence(explainer, axis, pairs))
        return Change(
            explainer=explainer,
            axis=axis,
            documents=len(scores),
            old=pooled([before for _, before in scores]),
            new=pooled([after for after, _ in scores]),
            change=estimate,
            outcome=decide(estimate, -tolerance - ROUNDING, self.new.thresholds, bool(obstacles)),
            obstacles=obstacles,
        )

    def _scores(self, before: Record, after: Record, axis: Axis) -> tuple[Score, Score] | None:
        """The new score, then the old."""
        old, new = self.old.score(before, axis), self.new.score(after, axis)
        if old is None or new is None:
            return None
        models = {(run.info.model.sha256, run.info.model.verdict_corruption) for run in (self.old, self.new)}
        if len(models) == 1 and before.target == after.target:
            # One model has one ceiling, whichever run came closer to it.
            ceiling = max(old[1], new[1])
            return (new[0], ceiling), (old[0], ceiling)
        return new, old

    def _incomparable(self, axis: Axis, pairs: Pairs) -> Iterator[str]:
        if any(len(before.explanation) != len(after.explanation) for before, after in pairs):
            yield "The runs cut their texts into different units, so their figures cannot be compared."
        if any(before.prediction == after.prediction and before.target != after.target for before, after in pairs):
            yield "The runs explain different classes, so their figures cannot be compared."
        first, second = self.old.info.model.verdict_corruption, self.new.info.model.verdict_corruption
        if axis == "faithfulness" and first != second:
            yield f"Faithfulness cannot be compared: it was judged under {first}, and now under {second}."
        attack = [text for key, text in _differences(self.old.info, self.new.info).items() if _shapes_attack(key)]
        if axis == "stability" and attack:
            yield f"Stability cannot be compared, since the attack differs: {'; '.join(attack)}."

    def _thin_evidence(self, explainer: str, axis: Axis, pairs: Pairs) -> Iterator[str]:
        if explainer not in self.new.records:
            yield f"The new run lacks {explainer}."
            return
        limits, expected = self.new.thresholds, self.new.expected(explainer)
        lost = expected - len(self.new.audited(explainer))
        if lost and lost / expected > limits.max_lost:
            yield f"The new run has no result from {explainer} for {lost:,} of {wording.count(expected, 'document')}."
        usable = [(before, after) for before, after in pairs if self._scores(before, after, axis)]
        evidence = min(
            self.old.evidence([before for before, _ in usable], axis),
            self.new.evidence([after for _, after in usable], axis),
        )
        if axis == "stability" and self.new.weak_attack:
            yield self.new.weak_attack
        elif evidence < limits.min_documents:
            yield f"Ruling a regression out needs {limits.min_documents} distinct documents that both runs tested."

    def notes(self, shared: Pairs, axes: tuple[Axis, ...]) -> Iterator[str]:
        old, new = self.old.info, self.new.info
        for age, run in {"old": self.old, "new": self.new}.items():
            documents = {_identity(run, record) for name in run.records for record in run.audited(name)}
            if len(documents) > len(shared):
                yield f"Left out: {wording.count(len(documents) - len(shared), 'document')} only in the {age} run."
        if old.model.sha256 != new.model.sha256:
            flipped = sum(before.prediction != after.prediction for before, after in shared)
            yield (
                f"The model differs: {old.model.name} ({old.model.sha256[:8]}) → {new.model.name} "
                f"({new.model.sha256[:8]}). Its prediction changed on {wording.count(flipped, 'shared document')}."
            )
        if others := [text for key, text in _differences(old, new).items() if not _shapes_attack(key)]:
            yield f"Also different: {'; '.join(others)}."
        if added := [name for name in self.new.records if name not in self.old.records]:
            yield f"Only in the new run, so not compared: {', '.join(added)}."
        if "stability" not in axes:
            yield "Neither run had an attack, so stability is not compared."


def _identity(run: ScoredRun, record: Record) -> Hashable:
    """A document is its text. Without the text, it is its row in data that are known to be the same."""
    return (record.row if run.info.redacted else None, record.text, record.boundary)


def _redacted(run: RunData) -> RunData:
    return run if run.info.redacted else RunData(redact_info(run.info), [redact_record(r) for r in run.records])


def _shapes_attack(key: str) -> bool:
    """Under another attack, the stability figure answers another question. `success_rbo` is only a label."""
    return key.startswith("attack.") and key != "attack.success_rbo"


def _differences(old: RunInfo, new: RunInfo) -> dict[str, str]:
    first, second = _set_up(old), _set_up(new)
    return {
        key: f"{key} {wording.setting_value(first.get(key))} → {wording.setting_value(second.get(key))}"
        for key in first | second
        if first.get(key) != second.get(key)
    }


def _set_up(info: RunInfo) -> dict[str, Any]:
    """A resource is named under its setting's key, so that one difference is not told twice."""
    code = {"attack": info.attack_sha256, **dict(zip(info.explainers, info.explainer_sha256, strict=False))}
    return {
        **flatten(info.settings),
        **flatten({"attack": info.resources, "versions": info.versions}),
        **{f"{name}.sha256": digest[:8] for name, digest in code.items() if digest},
    }


def _headline(changes: list[Change]) -> str:
    def named(outcome: Outcome) -> str:
        return ", ".join(f"{change.explainer} ({change.axis})" for change in changes if change.outcome == outcome)

    if named("fail"):
        return f"Regression: {named('fail')}."
    return f"A regression cannot be ruled out: {named('inconclusive')}." if named("inconclusive") else "No regression."
