"""Paired changes between two runs, on the documents that they share. The interval and the rule are an audit's."""

from collections.abc import Iterator

from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING, average, mean_interval, shared_confidence
from auditkit.records.folder import RunData, is_from_another_release
from auditkit.records.schema import Record
from auditkit.verdict.advice import Advice, Gap, documents_to_settle, more_documents, run_again
from auditkit.verdict.cases import case_of
from auditkit.verdict.rule import SCORES, TEST_OF, TESTS, WORST_FIRST, Outcome, decide, worst
from auditkit.verdict.scores import value_of
from auditkit.verdict.setups import Runs


class Change:
    """One explainer's change in one score. It passes if any loss is within the tolerance."""

    unwritten = ("label", "fell", "rose")

    def __init__(self, runs: Runs, explainer: str, score: str, confidence: float, tolerance: float) -> None:
        def gain(pair: tuple[Record, Record]) -> float:
            return getattr(pair[1].scores, score) - getattr(pair[0].scores, score)

        pairs = [pair for pair in runs.pairs(explainer) if None not in (value_of(each, score) for each in pair)]
        mismatch = runs.mismatch(explainer, TEST_OF[score], pairs)
        if mismatch:
            gaps, compared = [Gap(mismatch[0], Advice("incomparable", mismatch[1]))], []
        else:
            gaps, compared = list(_gaps(runs, explainer, TEST_OF[score], len(pairs))), sorted(pairs, key=gain)
        self.explainer, self.axis, self.documents = explainer, score, len(pairs)
        self.old = average(value_of(before, score) for before, _ in pairs)
        self.new = average(value_of(after, score) for _, after in pairs)
        self.change = mean_interval(list(map(gain, compared)), confidence)
        # A regression is a mean loss beyond the tolerance, with an interval that rules out no change.
        self.outcome = decide(self.change, -tolerance - ROUNDING, margin=tolerance)
        if len(pairs) < runs.new.thresholds.min_documents or (gaps and self.outcome == "pass"):
            self.outcome = "inconclusive"
        self.obstacles = [gap.sentence for gap in gaps]
        advice = self._advice(runs, gaps, tolerance)
        self.advice, self.cause, self.settings = advice.advice, advice.cause, advice.settings
        # The explainer's name, or both names if they differ, as two recommendations' winners may.
        self.label = " → ".join(dict.fromkeys([explainer, runs.new_name(explainer)]))
        # The documents whose score moved, the largest move first.
        self.fell = [pair for pair in compared if gain(pair) < -ROUNDING]
        self.rose = [pair for pair in reversed(compared) if gain(pair) > ROUNDING]

    def _advice(self, runs: Runs, gaps: list[Gap], tolerance: float) -> Advice:
        if self.outcome == "fail":
            return Advice("regression", "Undo what differs between the runs, or accept the new run as the baseline.")
        if gaps:
            return gaps[0].advice
        if self.outcome == "pass" or self.change is None:
            return Advice()
        wanted = documents_to_settle(self.change, -tolerance, tolerance)
        more = more_documents(runs.new, "too_close", wanted)
        if not more.settings:
            return more
        # A run that stops early would stop where it did before.
        fixed = more.settings | {"verdict.until_settled": False}
        return run_again("too_close", fixed, f"About {wanted:,} documents should settle it. Audit both sides")


class Comparison:
    """Its `outcome` is `fail` for a regression, and `inconclusive` for one that is neither shown nor ruled out."""

    unwritten = ("runs", "obstacles", "worst_first")

    def __init__(self, old: RunData, new: RunData, tolerance: float) -> None:
        if not 0 <= tolerance <= 1:
            raise InputError(f"The tolerance must lie between 0 and 1, not {tolerance}.")
        self.runs = runs = Runs(old, new)
        axes = [(name, score) for name in runs.old.records for score in _scores_of(runs, name)]
        confidence = shared_confidence(runs.new.thresholds.confidence, len(axes))
        changes = [Change(runs, *axis, confidence, tolerance) for axis in axes]
        self.passed = all(change.outcome == "pass" for change in changes)
        self.outcome = worst(change.outcome for change in changes)
        self.headline = _headline(changes, self.outcome)
        self.shared = len(runs.shared)
        self.tolerance = tolerance
        self.confidence = runs.new.thresholds.confidence
        self.notes = list(runs.notes())
        self.changes = changes
        self.verdicts = runs.verdicts
        self.next_steps = list(dict.fromkeys(change.advice for change in changes if change.advice))
        self.obstacles = list(dict.fromkeys(obstacle for change in changes for obstacle in change.obstacles))
        self.worst_first = sorted(changes, key=lambda change: WORST_FIRST.index(change.outcome))


def _scores_of(runs: Runs, explainer: str) -> list[str]:
    """Those to compare. A test's second score cannot fall if the old run lacks it, as quotes lack top words."""
    scores = [score for score, test in TEST_OF.items() if test in runs.tests]
    return [score for score in scores if score in TESTS or runs.old.scored(runs.old.records[explainer], score)]


def _gaps(runs: Runs, explainer: str, test: str, pairs: int) -> Iterator[Gap]:
    """What is missing to rule a regression out: all that the new run lacks for a pass, and enough shared documents."""
    name, needed = runs.new_name(explainer), runs.new.thresholds.min_documents
    if not is_from_another_release(runs.new.info):
        for gap in case_of(runs.new, name, test).gaps:
            yield gap._replace(sentence=f"{name}, in the new run: {gap.sentence}")
    if pairs < needed:
        advice = f"Audit the same {needed} or more documents in both runs: the same data, --seed and --limit."
        sentence = f"Ruling a regression out needs {needed} distinct documents that both runs scored."
        yield Gap(sentence, Advice("too_few_documents", advice))


def _headline(changes: list[Change], outcome: Outcome) -> str:
    named = ", ".join(f"{each.explainer} ({SCORES[each.axis]})" for each in changes if each.outcome == outcome)
    if outcome == "pass":
        return "No regression."
    return f"Regression: {named}." if outcome == "fail" else f"Undecided. A regression cannot be ruled out: {named}."
