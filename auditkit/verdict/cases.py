"""One test of one explainer: a look at a planned count of documents, and what it lacks for a pass.

Besides its scores, a pass needs that enough was tested, that few documents were lost and that the classes were covered.
"""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean, median_high

from auditkit import reasons
from auditkit.metrics.intervals import chance_rbo
from auditkit.records.schema import Record
from auditkit.settings.methods import DEFAULT_METHOD, ENOUGH_EDITS
from auditkit.verdict.advice import Advice, Gap, more_documents, run_again
from auditkit.verdict.rule import SCORES, STABILITY, TESTS, JudgedScore, decide, estimate_of, planned_counts, worst
from auditkit.verdict.scores import ScoredRun, class_name, edits_tried, has_quotes, value_of
from auditkit.wording import count, listed, quoted

# By row and explainer: the tests that its record need not have.
Work = dict[tuple[int, str], tuple[str, ...]]
# A pass waits for no more classes than this.
_MOST_CLASSES = 30
# With one of these values, a search does not do all the harm that it could. Each has the value that mends it.
_WEAK_SETTINGS = {"choice": ("random", "best"), "stop_early": (True, False), "keep_substitutes_out": (True, False)}
_UNRESPONSIVE = "in which no word moves the model"


class Case:
    """A look at the documents in `rows`, for one test of one explainer."""

    def __init__(self, run: ScoredRun, explainer: str, test: str, rows: list[int]) -> None:
        self.run, self.explainer, self.test, self.rows = run, explainer, test, rows
        measured = {record.row: record for record in run.records[explainer] if test not in record.settled}
        self.records = [measured[row] for row in rows if row in measured]
        self.is_complete = len(self.records) == len(rows)
        # One record for each distinct text that has a score.
        self.scored = run.scored(self.records, test)
        self.has_quotes = has_quotes(self.scored)
        self.scores: dict[str, JudgedScore] = {}
        for score in TESTS[test]:
            estimate, bar = run.estimate(self.records, score), run.threshold(score)
            if estimate:
                self.scores[score] = JudgedScore(estimate=estimate, threshold=bar, outcome=decide(estimate, bar))
        # The names of the classes that a pass must cover, and that have no document with a score.
        predicted = {record.prediction for record in self.scored}
        self.unjudged = [run.info.model.classes[at] for at in run.info.classes_to_cover if at not in predicted]
        # The documents that have no score, counted by the cause.
        self.losses = Counter(_loss(each, test) for each in self.records if value_of(each, test) is None)
        self.gaps = list(_gaps(self))
        by_scores = worst(each.outcome for each in self.scores.values())
        self.outcome = "inconclusive" if by_scores == "pass" and self.gaps else by_scores

    @property
    def is_settled(self) -> bool:
        """Whether further documents would change nothing. A test that can no longer pass goes on while it may fail."""
        if self.outcome != "inconclusive":
            return True
        may_fail = any(each.estimate.mean < each.threshold for each in self.scores.values())
        return any(gap.is_lasting for gap in self.gaps) and not may_fail


def case_of(run: ScoredRun, explainer: str, test: str) -> Case:
    """The look that decides: the first that is settled or still lacks records, or else the last.

    A run that does not stop early has one look, at all its documents. Records beyond the look play no part, so the
    outcome is the same with any number of workers and after any resume.
    """
    limits, total = run.thresholds, len(run.info.rows)
    for size in planned_counts(limits.min_documents if limits.until_settled else total, total):
        case = Case(run, explainer, test, run.info.rows[:size])
        if not case.is_complete or case.is_settled:
            break
    return case


def work_for(explainer: str, cases: list[Case]) -> Work:
    """The records that one explainer's looks still lack. Each is made with every test whose look includes its row."""
    work = {}
    for case in cases:
        measured = {record.row for record in case.records}
        for place, row in enumerate(case.rows):
            if row not in measured:
                work[row, explainer] = tuple(other.test for other in cases if len(other.rows) <= place)
    return work


def _gaps(case: Case) -> Iterator[Gap]:
    """What a pass still needs besides its scores, the most basic gap first."""
    limits, seen, scored = case.run.thresholds, len(case.records), len(case.scored)
    weak_attack = _weak_attack(case) if case.test == STABILITY else None
    if weak_attack and not scored:
        yield weak_attack
        return
    if not case.is_complete:
        sentence = f"The test ended after {seen:,} of {count(len(case.rows), 'planned document')}."
        yield Gap(sentence, Advice("unfinished", "Finish the run: repeat its command with the same --out."))
    if weak_attack:
        yield weak_attack
    if case.losses.total() > limits.max_lost * seen:
        yield _too_many_lost(case)
    if scored < limits.min_documents:
        sentence = f"A pass needs {limits.min_documents:,} distinct documents with a score, and the run has {scored:,}."
        yield Gap(sentence, more_documents(case.run, "too_few_documents", 2 * limits.min_documents))
    uncovered = _uncovered_class(case)
    if uncovered:
        yield uncovered


def _weak_attack(case: Case) -> Gap | None:
    """The gap if the attack was too weak for a pass. An explainer can still fail under such an attack."""
    run, method = case.run, case.run.attack_method
    if any(record.attack_reason_code == reasons.FROM_A_FILE.code for record in case.records):
        advice = Advice("weak_attack", "To test stability, give the explainer itself, as --explainer FILE.py:NAME.")
        return Gap("Explanations from a file cannot be made again for an edited text.", advice, is_lasting=True)
    mends: dict[str, object] = {} if method.supports_pass else {"attack.method": DEFAULT_METHOD}
    for key, (weak, strong) in _WEAK_SETTINGS.items():
        if run.settings.get(f"attack.{key}") == weak:
            mends[f"attack.{key}"] = strong
    if mends:
        weakness = "The attack did not search for the most harmful edits."
        sentence = weakness if method.measures_stability else "No attack was run."
        return Gap(sentence, run_again("weak_attack", mends), is_lasting=True)
    real = [_is_real_test(run, record) for record in case.scored]
    if 2 * sum(real) >= len(real):
        return None
    tried = median_high(map(edits_tried, case.scored))
    sentence = (
        f"Only {sum(real):,} of {count(len(real), 'document')} were a real test, with {ENOUGH_EDITS} edits to try and "
        f"enough {run.unit}s to rank. A pass needs half. The median document had {count(tried, 'edit')}."
    )
    return Gap(sentence, _widen(run), _clearly_below(run, real, 0.5))


def _is_real_test(run: ScoredRun, record: Record) -> bool:
    """Whether there were enough edits to try, and so many words that two random rankings would not pass."""
    by_chance = chance_rbo(record.units, record.attack.p) if record.attack else 0
    return edits_tried(record) >= ENOUGH_EDITS and by_chance < run.thresholds.stability


def _widen(run: ScoredRun) -> Advice:
    if run.unit == "sentence":
        return run_again("weak_attack", {"explain.unit": "word"})
    if run.settings.get("attack.edits") and not run.attack_method.custom:
        return run_again("weak_attack", {"attack.edits": None})
    return Advice("weak_attack", "Audit longer texts, or give the attack more edits to try.")


def _too_many_lost(case: Case) -> Gap:
    run, lost, allowed = case.run, case.losses.total(), case.run.thresholds.max_lost
    sentence = f"{describe_losses(case)} A pass allows {100 * allowed:g}%."
    if case.losses.most_common(1)[0][0] != _UNRESPONSIVE:
        advice = Advice("lost_documents", "Fix what the skips and errors report, and run again.")
    elif run.unit == "sentence":
        advice = run_again("unresponsive_model", {"explain.unit": "word"}, "A text needs several sentences. Audit")
    else:
        check = "that each text has several words, that the model is trained and returns unrounded scores"
        advice = Advice("unresponsive_model", f"Check {check}, and that it is given the right column.")
    kept = [False] * lost + [True] * (len(case.records) - lost)
    return Gap(sentence, advice, _clearly_below(run, kept, 1 - allowed))


def _loss(record: Record, test: str) -> str:
    if record.status != "ok":
        return "skipped" if record.status == "skipped" else "with an error"
    declined = record.attack.skipped if record.attack else record.attack_reason_code != reasons.NOTHING_TO_TRY.code
    return "in which the explainer declined an edited text" if test == STABILITY and declined else _UNRESPONSIVE


def describe_losses(case: Case) -> str:
    causes = listed([f"{amount:,} {cause}" for cause, amount in case.losses.most_common()])
    return f"There is no score for {case.losses.total():,} of {count(len(case.records), 'document')}: {causes}."


def _clearly_below(run: ScoredRun, events: list[bool], share: float) -> bool:
    estimate = estimate_of([float(each) for each in events], run.thresholds.confidence, (0.0, 1.0))
    return decide(estimate, share) == "fail"


def _uncovered_class(case: Case) -> Gap | None:
    """The gap if a class has no judged document, or scores less than half of a threshold."""
    run, unjudged = case.run, case.unjudged
    wanted = len(run.info.classes_to_cover)
    if wanted - len(unjudged) < min(wanted, _MOST_CLASSES):
        advice = "Add texts that the model puts there, or name the classes that matter with --set select.classes=A,B."
        more = more_documents(run, "uncovered_classes", 2 * len(case.rows))
        is_cut_short = more.settings and len(case.rows) < wanted
        sentence = f"No document was judged that the model predicts as {quoted(unjudged)}."
        return Gap(sentence, more if is_cut_short else Advice("uncovered_classes", advice))
    for prediction in sorted({record.prediction for record in case.scored if record.prediction is not None}):
        own = [record for record in case.scored if record.prediction == prediction]
        for score in case.scores:
            mean = fmean(value_of(record, score) or 0.0 for record in own)
            if mean < run.threshold(score) / 2:
                sentence = (
                    f"It scores only {mean:.2f} on {SCORES[score]} where the model predicts "
                    f"“{class_name(run.info.model, prediction)}”, but that is only {count(len(own), 'document')}."
                )
                lead = "Check that it explains task.target. To test that class alone, audit"
                alone = {"select.classes": prediction, "data.label_column": "none"}
                return Gap(sentence, run_again("uncovered_classes", alone, lead))
    return None
