"""What is said first about each explainer: the answer, the figure that decided it, an example and the next step."""

from auditkit.metrics.intervals import ROUNDING, average
from auditkit.records.folder import is_from_another_release
from auditkit.records.schema import Record
from auditkit.report.rankings import UNDERLINED, compared_pair
from auditkit.report.steps import next_step
from auditkit.verdict.cases import case_of
from auditkit.verdict.judgement import Judgement
from auditkit.verdict.rule import FAITHFULNESS, STABILITY, TEST_OF, WORST_FIRST, Outcome
from auditkit.verdict.scores import ScoredRun, has_quotes, value_of
from auditkit.verdict.summary import Summary

_MEANINGS = {
    "faithfulness": "How well its order of all {unit}s matches what removing them does.",
    "top_words": "How much its first five {unit}s move the model, against the best five.",
    "stability": "How alike its top {unit}s stay under the most upsetting small edits.",
}
_FOR_QUOTES = {
    "faithfulness": "How much more its quotes decide the label than other spans of the same length do.",
    "stability": "How many words it quotes again when asked again, and after small edits elsewhere.",
}


class Answer:
    """What is said first about one explainer. In a run without a verdict it has no judgements and no outcome."""

    def __init__(self, summary: Summary, explainer: str) -> None:
        self.explainer, self.meanings = explainer, meanings(summary.scored, explainer)
        self.label = summary.recommendation.shown if summary.recommendation else summary.labels[explainer]
        self.judgements = summary.judgements.get(explainer, {})
        judged = min(self.judgements.values(), key=_urgency, default=None)
        self.outcome = judged.outcome if judged else None
        self.step = next_step(summary, explainer, judged)
        # The score that decided, and a document that shows it.
        self.deciding = _deciding(judged, self.judgements[FAITHFULNESS]) if judged else None
        self.example = _example(summary.scored, explainer, self.deciding, self.outcome) if self.deciding else None


def meanings(scored: ScoredRun, explainer: str) -> dict[str, str]:
    """What each of the explainer's scores measures, by its name."""
    usual = {name: meaning.format(unit=scored.unit) for name, meaning in _MEANINGS.items()}
    return usual | _FOR_QUOTES if has_quotes(scored.records.get(explainer, [])) else usual


def answers(summary: Summary) -> list[Answer]:
    """One for each explainer of the audit that the summary describes."""
    return [Answer(summary, name) for name in summary.explainers]


def _deciding(judged: Judgement, fallback: Judgement) -> str | None:
    """The last score that has the test's own outcome. A test without any score is shown by the fallback's."""
    alike = [score for score, each in judged.scores.items() if each.outcome == judged.outcome]
    names = alike or list(judged.scores) or list(fallback.scores)
    return names[-1] if names else None


def _urgency(judged: Judgement) -> tuple[int, bool, int]:
    """The worse outcome comes first, then a test that ran to its end, then the one that needs more documents."""
    return WORST_FIRST.index(judged.outcome), judged.cause == "unfinished", -judged.settings.get("select.limit", 0)


def judged_records(scored: ScoredRun, explainer: str, score: str) -> list[Record]:
    """The records whose mean is this score of the explainer, the lowest first."""
    records = scored.records[explainer]
    if not is_from_another_release(scored.info):
        records = case_of(scored, explainer, TEST_OF[score]).records
    return sorted(scored.scored(records, score), key=lambda record: (value_of(record, score), record.row))


def _example(scored: ScoredRun, explainer: str, score: str, outcome: Outcome | None) -> Record | None:
    """The shortest text of the middle third. For a fail, that is of those below the mean that show it best."""
    records = judged_records(scored, explainer, score)
    if outcome == "fail":
        mean = average(value_of(record, score) for record in records) or 0.0
        records = [record for record in records if (value_of(record, score) or 0.0) <= mean + ROUNDING]
        if score == STABILITY:
            records = [record for record in records if _top_changed(record)] or records
    third = len(records) // 3
    return min(records[third : len(records) - third], key=lambda record: record.units, default=None)


def _top_changed(record: Record) -> bool:
    pair = compared_pair(record)
    return pair is not None and pair.before[:UNDERLINED] != pair.after[:UNDERLINED]
