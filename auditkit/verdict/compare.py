"""Paired changes between two runs, on the documents that they share. The interval and the rule are an audit's."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

from pydantic import Field, InstanceOf, computed_field

from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, Estimate, mean_interval, shared_confidence
from auditkit.records.folder import RunData, is_from_another_release
from auditkit.values import Value
from auditkit.verdict.advice import Advice, Cause, documents_to_settle, more_documents, run_again
from auditkit.verdict.cases import case_of
from auditkit.verdict.conditions import Gap
from auditkit.verdict.rule import Outcome, Score, Test, decide, worst
from auditkit.verdict.setups import Runs

_REGRESSED = Advice("regression", "Undo what differs between the runs, or accept the new run as the baseline.")


class Change(Value):
    """One explainer's change in one score. It passes if any loss is within the tolerance."""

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
    # By explainer: the outcomes of the old run's own tests, and of the new run's.
    verdicts: dict[str, dict[str, dict[str, Outcome]]]
    # For the page and the terminal. It is not written.
    runs: InstanceOf[Runs] = Field(exclude=True)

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
    runs = Runs(old, new)
    names = list(runs.old.records)
    if not any(runs.new_name(name) in runs.new.records for name in names):
        raise InputError(
            f"The runs share no explainer: the old one has {', '.join(names)}, "
            f"the new one {', '.join(runs.new.records)}."
        )
    if not runs.shared:
        raise InputError("The runs share no audited document. Audit the same data, with the same --seed and --limit.")
    # A score that the old run never measured for an explainer, such as the top words of quotes, cannot have fallen.
    measured = {(each.explainer, key) for each in runs.old.run.records for key, got in each.scores if got is not None}
    axes = [(name, test, score) for name in names for test in runs.tests for score in test.scores]
    axes = [(name, test, each) for name, test, each in axes if each.name == test.name or (name, each.name) in measured]
    confidence = shared_confidence(runs.new.thresholds.confidence, len(axes))
    changes = [_change(runs, name, test, score, confidence, tolerance) for name, test, score in axes]
    outcome = worst([change.outcome for change in changes])
    return Comparison(
        passed=outcome == "pass",
        outcome=outcome,
        headline=_headline(changes, outcome),
        shared=len(runs.shared),
        tolerance=tolerance,
        confidence=runs.new.thresholds.confidence,
        notes=list(runs.notes()),
        changes=changes,
        verdicts=runs.verdicts,
        runs=runs,
    )


def _change(runs: Runs, explainer: str, test: Test, score: Score, confidence: float, tolerance: float) -> Change:
    pairs = runs.scored_pairs(explainer, score)
    before, after = ([getattr(pair[side].scores, score.name) for pair in pairs] for side in (0, 1))
    incomparable = runs.mismatch(explainer, test, pairs)
    gaps = [incomparable] if incomparable else list(_gaps(runs, explainer, test, len(pairs)))
    changes = [new - old for old, new in zip(before, after, strict=True)]
    estimate = None if incomparable else mean_interval(changes, confidence)
    # A regression is a mean loss beyond the tolerance, with an interval that rules out no change.
    outcome = decide(estimate, -tolerance - ROUNDING, margin=tolerance)
    if len(pairs) < runs.new.thresholds.min_documents or (gaps and outcome == "pass"):
        outcome = "inconclusive"
    advice = _REGRESSED if outcome == "fail" else gaps[0].advice if gaps else None
    if outcome == "inconclusive" and estimate and not gaps:
        wanted = documents_to_settle(estimate, -tolerance, tolerance)
        advice = more_documents(runs.new, "too_close", wanted)
        if advice.settings:
            # A run that stops early would stop where it did before.
            fixed = {**advice.settings, "verdict.until_settled": False}
            advice = run_again("too_close", fixed, f"About {wanted:,} documents should settle it. Audit both sides")
    return Change(
        explainer=explainer,
        axis=score.name,
        documents=len(pairs),
        old=fmean(before) if pairs else None,
        new=fmean(after) if pairs else None,
        change=estimate,
        outcome=outcome,
        obstacles=[gap.sentence for gap in gaps],
        advice=advice.sentence if advice else None,
        cause=advice.cause if advice else None,
        settings=dict(advice.settings) if advice else {},
    )


def _gaps(runs: Runs, explainer: str, test: Test, pairs: int) -> Iterator[Gap]:
    """Whatever keeps the new run from a pass, besides its scores, also keeps it from showing that nothing got worse."""
    name, needed = runs.new_name(explainer), runs.new.thresholds.min_documents
    if not is_from_another_release(runs.new.info):
        for gap in case_of(runs.new, name, test).gaps:
            yield gap._replace(sentence=f"{name}, in the new run: {gap.sentence}")
    if pairs < needed:
        advice = f"Audit the same {needed} or more documents in both runs: the same data, --seed and --limit."
        sentence = f"Ruling a regression out needs {needed} distinct documents that both runs scored."
        yield Gap(sentence, Advice("too_few_documents", advice))


def _headline(changes: list[Change], outcome: Outcome) -> str:
    named = ", ".join(
        f"{each.explainer} ({each.axis.replace('_', ' ')})" for each in changes if each.outcome == outcome
    )
    if outcome == "pass":
        return "No regression."
    return f"Regression: {named}." if outcome == "fail" else f"Undecided. A regression cannot be ruled out: {named}."
