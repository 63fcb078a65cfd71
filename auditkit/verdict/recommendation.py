"""`auditkit recommend`: the ordinary audit for each entrant, cheapest first, until one passes both tests."""

from collections.abc import Sequence
from math import inf
from typing import Any

from auditkit.metrics.intervals import Estimate, average, shared_confidence
from auditkit.records.folder import RunData, passes_spent
from auditkit.settings.budgets import split_budget
from auditkit.settings.resolve import merge
from auditkit.values import Value
from auditkit.verdict.cases import Case, Work, case_of, work_for
from auditkit.verdict.judgement import judge
from auditkit.verdict.production import production_settings, python_lines
from auditkit.verdict.rule import TESTS, WORST_FIRST, Outcome, worst
from auditkit.verdict.scores import ScoredRun

# An entrant's cost is the mean over its explanations of so many first documents.
PRICED_ON = 3


class Entrant(Value):
    """One explainer at one budget. Its `status` is recommended, failed, unconfirmed, broken, beaten or open."""

    name: str
    explainer: str
    settings: dict[str, Any]
    status: str
    reason: str
    # For one explanation. None if it has explained nothing.
    passes: float | None
    faithfulness: Estimate | None = None
    top_words: Estimate | None = None
    stability: Estimate | None = None
    verdicts: dict[str, Outcome]
    documents: int

    @property
    def outcome(self) -> Outcome:
        return worst(self.verdicts.values())


class Recommendation(Value):
    # None if no entrant passed. The next three are then empty.
    explainer: str | None = None
    # With keys as `--set` spells them.
    settings: dict[str, Any] = {}
    passes: float | None = None
    python: str | None = None
    # The name of the entrant that came nearest to a pass, where none is recommended.
    closest: str | None = None
    finished: bool
    spent: int
    entrants: list[Entrant]

    @property
    def by_cost(self) -> list[Entrant]:
        return sorted(self.entrants, key=lambda each: inf if each.passes is None else each.passes)

    @property
    def shown(self) -> str:
        """The name of the entrant whose audit the summary describes."""
        winners = [each.name for each in self.entrants if each.status == "recommended"]
        return winners[0] if winners else self.closest or self.entrants[0].name


class Standing:
    """How far a run's records take it. `work` has the records to make next, and is empty when the run is over."""

    def __init__(self, run: RunData) -> None:
        # The tests of each explainer whose audit has begun.
        self.cases: dict[str, list[Case]] = {}
        self.winner: str | None = None
        self.work: Work = {}
        if run.info.recommend:
            self._audit_by_cost(run)
            return
        scored = ScoredRun(run)
        for name in run.info.explainers:
            self.cases[name] = [case_of(scored, name, test) for test in scored.tests]
            self.work |= work_for(name, self.cases[name])

    def _audit_by_cost(self, run: RunData) -> None:
        """An explainer's larger budget is priced only once its smaller one is out."""
        ladders = _ladders(run.info.explainers)
        recorded = {(record.row, record.explainer) for record in run.records}
        while ladders and not self.work and not self.winner:
            wanted = [(row, ladder[0]) for row in run.info.rows[:PRICED_ON] for ladder in ladders]
            self.work = {key: tuple(TESTS) for key in wanted if key not in recorded}
            if self.work:
                break
            name = min(ladders, key=lambda ladder: _price(run, ladder[0]) or 0.0).pop(0)
            ladders = [ladder for ladder in ladders if ladder]
            scored = audit_of(run, name)
            self.cases[name] = cases = [case_of(scored, scored.info.explainers[0], test) for test in TESTS]
            if all(case.outcome == "pass" for case in cases):
                self.winner = name
            elif not _put_out_by(cases):
                self.work = work_for(name, cases)


def _put_out_by(cases: list[Case]) -> Case | None:
    """The worst of an entrant's tests that have ended without a pass, if any has."""
    ended = [case for case in cases if case.is_complete and case.outcome != "pass"]
    return min(ended, key=lambda case: WORST_FIRST.index(case.outcome), default=None)


def _ladders(names: Sequence[str]) -> list[list[str]]:
    """Each explainer's entrants, by rising budget. A name without a budget has the run's own, and stands alone."""
    ladders: dict[tuple[str, bool], list[str]] = {}
    for name in names:
        explainer, budget = split_budget(name)
        ladders.setdefault((explainer, bool(budget)), []).append(name)
    return [sorted(ladder, key=lambda name: list(split_budget(name)[1].values())) for ladder in ladders.values()]


def _price(run: RunData, name: str) -> float | None:
    rows = run.info.rows[:PRICED_ON]
    return average(record.cost for record in run.records if record.explainer == name and record.row in rows)


def audit_of(run: RunData, name: str) -> ScoredRun:
    """One entrant's part of the run, as an ordinary audit. The entrants share the chance of a wrong pass equally."""
    info, (explainer, budget) = run.info, split_budget(name)
    place = info.explainers.index(name)
    confidence = shared_confidence(ScoredRun(run).thresholds.confidence, len(info.explainers))
    changes = {
        "explainers": [explainer],
        "objects": [0] if place in info.objects else [],
        "explainer_sha256": info.explainer_sha256[place : place + 1],
        "explainer_settings": info.explainer_settings[place : place + 1],
        "settings": merge(info.settings, budget, {"explainers": [explainer], "verdict.confidence": confidence}),
    }
    own = [record.model_copy(update={"explainer": explainer}) for record in run.records if record.explainer == name]
    return ScoredRun(RunData(info.model_copy(update=changes), own, run.stored))


def recommendation_of(run: RunData) -> Recommendation:
    standing = Standing(run)
    entrants = [_entrant(run, standing, name) for name in run.info.explainers]
    found: dict[str, Any] = {"finished": not standing.work, "spent": passes_spent(run.records), "entrants": entrants}
    if not standing.winner:
        measured = [name for name, cases in standing.cases.items() if cases[0].scores]
        closest = min(measured, key=lambda name: _distance(standing.cases[name]), default=None)
        return Recommendation(**found, closest=closest)
    audit = standing.cases[standing.winner][0].run
    found |= {"explainer": audit.info.explainers[0], "passes": average(record.cost for record in audit.run.records)}
    return Recommendation(**found, settings=production_settings(audit), python=python_lines(audit))


def _distance(cases: list[Case]) -> float:
    """How far the worst score lies below its threshold."""
    return max(each.threshold - each.estimate.mean for case in cases for each in case.scores.values())


def _entrant(run: RunData, standing: Standing, name: str) -> Entrant:
    cases, (explainer, budget) = standing.cases.get(name, []), split_budget(name)
    status, reason = _status(standing, name)
    return Entrant(
        name=name,
        explainer=explainer,
        settings=budget,
        status=status,
        reason=reason,
        passes=_price(run, name),
        **{score: each.estimate for case in cases for score, each in case.scores.items()},
        verdicts={case.test: case.outcome for case in cases} or dict.fromkeys(TESTS, "inconclusive"),
        documents=max((len(case.records) for case in cases), default=0),
    )


def _status(standing: Standing, name: str) -> tuple[str, str]:
    """An entrant's status, and the reason for it."""
    if name == standing.winner:
        return "recommended", "It passed both tests."
    case = _put_out_by(standing.cases.get(name, []))
    if not case and standing.winner:
        return "beaten", "It costs at least as much as the winner, so it was not audited."
    if not case:
        return "open", "The run ended before its audit did."
    if not any(record.status == "ok" for record in case.records):
        return "broken", f"It explained no document: {case.records[-1].reason}"
    judged = judge(case)
    return "failed" if case.outcome == "fail" else "unconfirmed", " ".join([judged.finding, *judged.obstacles[:1]])
