"""One test of one explainer, and the one loop: look at each planned count of documents, and stop when it is settled."""

from auditkit.verdict.conditions import gaps_of
from auditkit.verdict.rule import Outcome, Test, decide, planned_counts, worst
from auditkit.verdict.scores import ScoredRun, has_quotes

# By row and explainer: the tests that its record need not have.
Work = dict[tuple[int, str], tuple[str, ...]]


class Case:
    """A look at the documents in `rows`, for one test of one explainer."""

    def __init__(self, run: ScoredRun, explainer: str, test: Test, rows: list[int]) -> None:
        self.run, self.explainer, self.test, self.rows = run, explainer, test, rows
        measured = {record.row: record for record in run.records[explainer] if test.name not in record.settled}
        self.records = [measured[row] for row in rows if row in measured]
        self.is_complete = len(self.records) == len(rows)
        # One record for each distinct text that has a score.
        self.scored = run.scored(self.records, test.scores[0])
        self.has_quotes = has_quotes(self.scored)
        estimates = {score: run.estimate(self.records, score) for score in test.scores}
        self.estimates = {score: estimate for score, estimate in estimates.items() if estimate}
        self.outcomes = {score: decide(estimate, run.threshold(score)) for score, estimate in self.estimates.items()}
        # The names of the classes that a pass must cover, and that have no document with a score.
        predicted = {record.prediction for record in self.scored}
        self.unjudged = [run.info.model.classes[at] for at in run.info.classes_to_cover if at not in predicted]
        self.gaps = list(gaps_of(self))
        by_scores = worst(self.outcomes.values())
        self.outcome: Outcome = "inconclusive" if by_scores == "pass" and self.gaps else by_scores

    @property
    def is_settled(self) -> bool:
        """Whether further documents would change nothing. A test that can no longer pass goes on while it may fail."""
        if self.outcome != "inconclusive":
            return True
        may_fail = any(estimate.mean < self.run.threshold(score) for score, estimate in self.estimates.items())
        return any(gap.is_lasting for gap in self.gaps) and not may_fail


def case_of(run: ScoredRun, explainer: str, test: Test) -> Case:
    """The look that decides: the first that is settled or still lacks records, or else the last.

    A run that does not stop early has one look, at all its documents. Records beyond the look play no part, so the
    outcome is the same with any number of workers and after any resume.
    """
    limits, total = run.thresholds, len(run.info.rows)
    for count in planned_counts(limits.min_documents if limits.until_settled else total, total):
        case = Case(run, explainer, test, run.info.rows[:count])
        if not case.is_complete or case.is_settled:
            break
    return case


def work_for(cases: list[Case]) -> Work:
    """The records that these looks still lack. Each is made with every test whose look includes its row."""
    work = {}
    for case in cases:
        measured = {record.row for record in case.records}
        own = [other for other in cases if other.explainer == case.explainer]
        for place, row in enumerate(case.rows):
            if row not in measured:
                work[row, case.explainer] = tuple(other.test.name for other in own if len(other.rows) <= place)
    return work
