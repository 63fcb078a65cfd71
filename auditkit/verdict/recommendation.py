"""What a race comes to: the explainer to ship, or the closest, and how every entrant fared."""

from dataclasses import replace
from math import inf
from statistics import fmean
from typing import Any, cast

from auditkit import wording
from auditkit.metrics.intervals import Estimate
from auditkit.records.folder import RunData
from auditkit.settings.budgets import split_budget
from auditkit.values import Value
from auditkit.verdict.axis import Axis, Outcome, decide
from auditkit.verdict.judgement import Judgement, judge
from auditkit.verdict.production import production_settings, python_lines
from auditkit.verdict.race import Entry, Race, Status, replay, shortfall
from auditkit.verdict.summary import FIRST_LOOK, Summary, summarise

_UNFINISHED = "The run is unfinished"
STATUS_WORDS: dict[Status, str] = {
    "recommended": "recommended",
    "unconfirmed": "not confirmed",
    "failed": "failed",
    "fell_short": "fell short",
    "broken": "gave no answers",
    "beaten": "costs more",
    "not_tried": "not tried",
    "open": "not finished",
}


class Entrant(Value):
    """The figures are those of its confirmation if it had one, and else those of the race."""

    name: str
    explainer: str
    settings: dict[str, Any]
    status: Status
    reason: str
    # Per explanation, on the documents that all entrants begin with. None if it explained none.
    passes: float | None
    faithfulness: Estimate | None
    stability: Estimate | None
    verdicts: dict[str, Outcome]
    race_documents: int
    confirmation_documents: int

    def on(self, axis: Axis) -> Estimate | None:
        return cast(Estimate | None, getattr(self, axis.name))

    @property
    def documents(self) -> int:
        """Those that its figures come from."""
        return self.confirmation_documents or self.race_documents

    @property
    def outcome(self) -> Outcome:
        """For its colour. Only a failed test is a fail."""
        return (
            "pass" if self.status == "recommended" else "fail" if "fail" in self.verdicts.values() else "inconclusive"
        )


class Recommendation(Value):
    # None if no entrant was confirmed. The next three are then empty.
    explainer: str | None
    # With keys as `--set` spells them.
    settings: dict[str, Any]
    passes: float | None
    python: str | None
    # The name of the entrant that came nearest to a pass, where none is recommended.
    closest: str | None
    finished: bool
    # All the passes that the race and the confirmations took.
    spent: int
    entrants: list[Entrant]

    @property
    def by_cost(self) -> list[Entrant]:
        return sorted(self.entrants, key=lambda each: inf if each.passes is None else each.passes)


class RaceSummary(Summary):
    """All but the recommendation is the audit of one entrant: the winner's confirmation, or the closest's."""

    recommendation: Recommendation

    @property
    def audited_nothing(self) -> bool:
        return all(entrant.status in {"broken", "not_tried"} for entrant in self.recommendation.entrants)


def summary_of(run: RunData) -> Summary:
    """Of any run folder."""
    return conclude(run)[0] if run.info.race else summarise(run)


def conclude(run: RunData) -> tuple[RaceSummary, RunData, Summary]:
    """The race's summary; and the one audit that it speaks of, with that audit's own summary."""
    race, finished = replay(run)
    entrants = {entry: _entrant(race, entry) for entry in race.entries}
    winner = next((entry for entry in race.entries if entry.status == "recommended"), None)
    shown = winner or min(race.entries, key=lambda entry: _distance(race, entry))
    evidence = _described(race, shown)
    is_object = run.info.explainers.index(shown.name) in race.split.objects
    recommendation = Recommendation(
        explainer=evidence.info.explainers[0] if winner else None,
        settings=production_settings(evidence.info) if winner else {},
        passes=fmean(each.cost for each in winner.confirming if each.cost is not None) if winner else None,
        python=python_lines(evidence.info, pairs=race.split.pairs, is_object=is_object) if winner else None,
        closest=None if winner or entrants[shown].faithfulness is None else shown.name,
        finished=finished,
        spent=sum(passes for record in run.records for _, passes in record.passes),
        entrants=list(entrants.values()),
    )
    audit = _ended(summarise(evidence))
    changes: dict[str, Any] = {
        "passed": winner is not None,
        "headline": _headline(recommendation, shown),
        "notices": [*_notices(run, finished), *audit.notices],
    }
    return RaceSummary(**dict(audit) | changes, recommendation=recommendation), evidence, audit


def _entrant(race: Race, entry: Entry) -> Entrant:
    cases, (explainer, budget) = race.cases(entry), split_budget(entry.name)
    judgements = {case.axis.name: judge(case) for case in cases}
    return Entrant(
        name=entry.name,
        explainer=explainer,
        settings=budget,
        status=entry.status,
        reason=_reason(race, entry, judgements),
        passes=entry.cost,
        **{case.axis.name: case.estimate for case in cases},
        verdicts={axis: judged.outcome for axis, judged in judgements.items()},
        race_documents=len(entry.raced),
        confirmation_documents=len(entry.confirming),
    )


def _reason(race: Race, entry: Entry, judgements: dict[str, Judgement]) -> str:
    if entry.status == "recommended":
        return (
            f"It passed both tests within {wording.count(len(entry.confirming), 'document')} that the race did not use."
        )
    if entry.status == "open":
        return "The run ended before its turn was over."
    if entry.status == "beaten":
        return "It costs at least as much as the winner, so it was tested no further."
    if entry.status == "not_tried":
        return "A larger budget would not mend what stopped the smaller one."
    if entry.status == "broken":
        lost = [record for record in entry.raced if record.status != "ok"]
        return f"No result for {len(lost)} of {wording.count(len(entry.raced), 'document')}: {lost[-1].reason}"
    if entry.status == "fell_short" and (reason := race.why_short(entry)):
        return reason
    worst = max(
        race.cases(entry),
        key=lambda case: (
            ["pass", "inconclusive", "fail"].index(judgements[case.axis.name].outcome),
            bool(case.records),
        ),
    )
    judged = judgements[worst.axis.name]
    if decide(worst.estimate, worst.threshold, worst.limits, obstructed=True) == "fail":
        return judged.finding
    # An audit's `--limit` is the confirmation's documents, while the command's includes the race's.
    is_useful = entry.confirming and "select.limit" not in judged.settings
    advice = [judged.advice] if is_useful and judged.advice else []
    return " ".join([judged.finding, *judged.obstacles[:1], *advice])


def _distance(race: Race, entry: Entry) -> tuple[bool, int, float]:
    """By the tests whose thresholds it misses or never met, and then by the figure that is furthest below its own."""
    gaps = [shortfall(case) for case in race.cases(entry)]
    return entry.status == "broken", sum(gap > 0 for gap in gaps), max((g for g in gaps if g < inf), default=inf)


def _described(race: Race, entry: Entry) -> RunData:
    run = race.evidence(entry)
    part = "kept from the race, to confirm its winner" if entry.confirming else "set aside for the race"
    description = f"{run.info.data.description} Of those, this audit could use the {run.info.data.chosen:,} {part}."
    data = run.info.data.model_copy(update={"description": description})
    return replace(run, info=run.info.model_copy(update={"data": data}))


def _ended(audit: Summary) -> Summary:
    """The race ends an entrant's tests once one of them rules it out, which leaves nothing to be resumed."""
    judgements = {
        name: {
            axis: each.model_copy(update={"stop": None}) if each.stop and each.stop.reason == "unfinished" else each
            for axis, each in own.items()
        }
        for name, own in audit.judgements.items()
    }
    notices = [notice for notice in audit.notices if not notice.startswith((_UNFINISHED, FIRST_LOOK))]
    return audit.model_copy(update={"judgements": judgements, "notices": notices})


def _headline(recommendation: Recommendation, shown: Entry) -> str:
    if recommendation.passes is not None:
        passes = round(recommendation.passes)
        cost = f"{passes:,} pass{'es' * (passes != 1)} an explanation"
        return f"Use {shown.name}: it is the cheapest that passed both tests, at about {cost}."
    lead = "No explainer passed both tests." if recommendation.finished else "No explainer has passed both tests yet."
    return lead + (f" {shown.name} came closest." if recommendation.closest else "")


def _notices(run: RunData, finished: bool) -> list[str]:
    notices = [] if finished else [f"{_UNFINISHED}. To continue, repeat the command with the same --out."]
    if errors := sum(record.status == "error" for record in run.records):
        notices.append(
            f"{wording.count(errors, 'result')} ended in an error, which counts against the entrant. "
            "Repeating the command with the same --out tries those again."
        )
    return notices
