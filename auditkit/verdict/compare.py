"""Paired changes between two runs, on the documents that they share. The interval and the rule are an audit's."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from pydantic import computed_field

from auditkit import wording
from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, Estimate, mean_interval, shared_confidence
from auditkit.records.folder import RunData, is_from_another_release
from auditkit.records.redaction import Redactor
from auditkit.records.schema import Record
from auditkit.values import Value
from auditkit.verdict.advice import Advice, Cause, documents_to_settle, more_documents, run_again
from auditkit.verdict.cases import case_of
from auditkit.verdict.conditions import Gap
from auditkit.verdict.rule import STABILITY, Outcome, Score, Test, decide, worst
from auditkit.verdict.scores import ScoredRun, value_of
from auditkit.verdict.setups import differences, mismatch
from auditkit.verdict.summary import described_run, summarise

# The old and the new record of each document.
Pairs = list[tuple[Record, Record]]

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

    @property
    def obstacles(self) -> list[str]:
        return list(dict.fromkeys(obstacle for change in self.changes for obstacle in change.obstacles))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def next_steps(self) -> list[str]:
        return list(dict.fromkeys(change.advice for change in self.changes if change.advice))


@dataclass(frozen=True)
class Runs:
    old: ScoredRun
    new: ScoredRun
    # The verdicts of each, by "old" and "new".
    verdicts: dict[str, dict[str, dict[str, Outcome]]]

    def new_name(self, explainer: str) -> str:
        """Explainers are paired by name, and two recommendations by their winners."""
        return self.new.info.explainers[0] if self.old.info.recommend and self.new.info.recommend else explainer

    def pairs(self, explainer: str) -> Pairs:
        """Each text that the old run explained, with whatever became of it in the new one."""
        before = {self._identity(record): record for record in self.old.audited(explainer)}
        after = {self._identity(record): record for record in self.new.records.get(self.new_name(explainer), ())}
        return [(before[identity], record) for identity, record in after.items() if identity in before]

    def scored_pairs(self, explainer: str, score: Score) -> Pairs:
        return [pair for pair in self.pairs(explainer) if None not in (value_of(each, score) for each in pair)]

    def _identity(self, record: Record) -> object:
        """A document is its text. Without the text, it is its row in data that are known to be the same."""
        return record.row if self.old.info.redacted else (record.text, record.boundary)


def paired(old: RunData, new: RunData) -> Runs:
    """The two audits that are compared. If one run is redacted, both are."""
    if old.info.redacted or new.info.redacted:
        if old.info.data.sha256 != new.info.data.sha256:
            raise InputError(
                "A redacted run can only be paired with a run on the very same data, and these runs' data differ. "
                "Compare the runs that were not redacted."
            )
        old, new = (run if run.info.redacted else Redactor().run(run) for run in (old, new))
    before, after = summarise(old), summarise(new)
    verdicts = {"old": before.verdicts, "new": after.verdicts}
    return Runs(ScoredRun(described_run(old, before)), ScoredRun(described_run(new, after)), verdicts)


def compare_runs(old: RunData, new: RunData, tolerance: float) -> Comparison:
    if not 0 <= tolerance <= 1:
        raise InputError(f"The tolerance must lie between 0 and 1, not {tolerance}.")
    runs = paired(old, new)
    names = list(runs.old.records)
    if not any(runs.new_name(name) in runs.new.records for name in names):
        raise InputError(
            f"The runs share no explainer: the old one has {', '.join(names)}, "
            f"the new one {', '.join(runs.new.records)}."
        )
    shared = {after.row: (before, after) for name in names for before, after in runs.pairs(name)}
    if not shared:
        raise InputError("The runs share no audited document. Audit the same data, with the same --seed and --limit.")
    tests = max(runs.old.tests, runs.new.tests, key=len)
    # A score that the old run never measured for an explainer, such as the top words of quotes, cannot have fallen.
    measured = {(each.explainer, key) for each in runs.old.run.records for key, got in each.scores if got is not None}
    axes = [(name, test, score) for name in names for test in tests for score in test.scores]
    axes = [(name, test, each) for name, test, each in axes if each.name == test.name or (name, each.name) in measured]
    confidence = shared_confidence(runs.new.thresholds.confidence, len(axes))
    changes = [_change(runs, name, test, score, confidence, tolerance) for name, test, score in axes]
    outcome = worst([change.outcome for change in changes])
    return Comparison(
        passed=outcome == "pass",
        outcome=outcome,
        headline=_headline(changes, outcome),
        shared=len(shared),
        tolerance=tolerance,
        confidence=runs.new.thresholds.confidence,
        notes=list(_notes(runs, list(shared.values()), tests)),
        changes=changes,
        verdicts=runs.verdicts,
    )


def _change(runs: Runs, explainer: str, test: Test, score: Score, confidence: float, tolerance: float) -> Change:
    pairs = runs.scored_pairs(explainer, score)
    before, after = ([getattr(pair[side].scores, score.name) for pair in pairs] for side in (0, 1))
    incomparable = mismatch(runs.old, runs.new, test, pairs)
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
    if name not in runs.new.records:
        yield Gap(f"The new run lacks {name}.", Advice("incomparable", f"Add {name} to the new run’s explainers."))
        return
    if not is_from_another_release(runs.new.info):
        for gap in case_of(runs.new, name, test).gaps:
            yield gap._replace(sentence=f"{name}, in the new run: {gap.sentence}")
    if pairs < needed:
        advice = f"Audit the same {needed} or more documents in both runs: the same data, --seed and --limit."
        sentence = f"Ruling a regression out needs {needed} distinct documents that both runs scored."
        yield Gap(sentence, Advice("too_few_documents", advice))


def _notes(runs: Runs, shared: Pairs, tests: list[Test]) -> Iterator[str]:
    old, new = runs.old.info, runs.new.info
    verdicts_differ = runs.verdicts["old"] != runs.verdicts["new"]
    for age, run in {"old": runs.old, "new": runs.new}.items():
        others = len({run.identity(record) for record in run.run.records}) - len(shared)
        if others > 0:
            yield f"Left out: {wording.count(others, 'document')} of the {age} run, with no counterpart."
        for name, verdict in runs.verdicts[age].items() if run.run.stored or verdicts_differ else ():
            outcomes = wording.listed([f"{outcome} on {test}" for test, outcome in verdict.items()])
            yield f"The {age} run’s own verdict on {name}: {outcomes}."
    for name in runs.old.records:
        lost = [after for _, after in runs.pairs(name) if after.status != "ok"]
        if lost:
            explained = wording.count(len(runs.old.audited(name)), "document")
            yield f"Of the {explained} that {name} explained in the old run, it lost {len(lost):,}: {lost[0].reason}"
    if old.model.sha256 != new.model.sha256:
        flipped = sum(after.status == "ok" and before.prediction != after.prediction for before, after in shared)
        yield (
            f"The model differs: {old.model.name} ({old.model.sha256[:8]}) → {new.model.name} "
            f"({new.model.sha256[:8]}). Its prediction changed on {wording.count(flipped, 'shared document')}."
        )
    changed = [words for key, words in differences(old, new).items() if not key.startswith("attack.")]
    if changed:
        yield f"Also different: {'; '.join(changed)}."
    added = runs.new.records.keys() - map(runs.new_name, runs.old.records)
    if added:
        yield f"Only in the new run, so not compared: {', '.join(sorted(added))}."
    if STABILITY not in tests:
        yield "Neither run tested stability, so it is not compared."


def _headline(changes: list[Change], outcome: Outcome) -> str:
    named = ", ".join(
        f"{each.explainer} ({each.axis.replace('_', ' ')})" for each in changes if each.outcome == outcome
    )
    if outcome == "pass":
        return "No regression."
    return f"Regression: {named}." if outcome == "fail" else f"Undecided. A regression cannot be ruled out: {named}."
