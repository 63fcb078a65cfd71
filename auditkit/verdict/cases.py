"""One test of one explainer, and the one loop: look at each planned count of documents, and stop when it is settled."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from auditkit.metrics.intervals import Estimate
from auditkit.records.schema import Record
from auditkit.verdict.conditions import Gap, gaps_of
from auditkit.verdict.rule import TESTS, Outcome, Score, Test, decide, planned_counts, worst
from auditkit.verdict.scores import ScoredRun

# By row and explainer: the tests that its record need not have.
Work = dict[tuple[int, str], tuple[str, ...]]


@dataclass(frozen=True)
class Case:
    """A look at the documents in `rows`. `records` has those of them on which this test has been made."""

    run: ScoredRun
    explainer: str
    test: Test
    rows: list[int]
    records: list[Record]

    @cached_property
    def estimates(self) -> dict[Score, Estimate]:
        found = {score: self.run.estimate(self.records, score) for score in self.test.scores}
        return {score: estimate for score, estimate in found.items() if estimate}

    @cached_property
    def outcomes(self) -> dict[Score, Outcome]:
        return {score: decide(estimate, self.run.threshold(score)) for score, estimate in self.estimates.items()}

    @cached_property
    def scored(self) -> list[Record]:
        """One record for each distinct text that has a score."""
        return self.run.scored(self.records, self.test.scores[0])

    @property
    def has_quotes(self) -> bool:
        return any(record.claim == "quotes" for record in self.scored)

    @cached_property
    def gaps(self) -> list[Gap]:
        """What a pass still needs besides its scores."""
        return gaps_of(self)

    @property
    def outcome(self) -> Outcome:
        by_scores = worst(list(self.outcomes.values()))
        return "inconclusive" if by_scores == "pass" and self.gaps else by_scores

    @property
    def is_complete(self) -> bool:
        return len(self.records) == len(self.rows)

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
    measured = {record.row: record for record in run.records[explainer] if test.name not in record.settled}
    limits, total = run.thresholds, len(run.info.rows)
    for count in planned_counts(limits.min_documents if limits.until_settled else total, total):
        rows = run.info.rows[:count]
        case = Case(run, explainer, test, rows, [measured[row] for row in rows if row in measured])
        if not case.is_complete or case.is_settled:
            break
    return case


def work_for(cases: list[Case]) -> Work:
    """The records that these looks still lack. Each is made with every test whose look includes its row."""
    needed: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    lacking = []
    for case in cases:
        measured = {record.row for record in case.records}
        for row in case.rows:
            needed[row, case.explainer].add(case.test.name)
            if row not in measured:
                lacking.append((row, case.explainer))
    made = {case.test.name for case in cases}
    return {key: tuple(test for test in TESTS if test in made - needed[key]) for key in lacking}
