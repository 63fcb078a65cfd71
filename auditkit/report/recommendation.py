"""The page and the table of a recommendation: each entrant's faithfulness and stability against its cost."""

import math
from itertools import groupby
from typing import NamedTuple

from auditkit.metrics.intervals import Estimate
from auditkit.records.schema import RunInfo
from auditkit.report.charts import MARKS, Box, Scale, place_label
from auditkit.report.identity import labels
from auditkit.report.page import render
from auditkit.report.tables import Cell, Table
from auditkit.verdict.recommendation import PRICED_ON, Entrant, Recommendation
from auditkit.verdict.rule import SCORES, TESTS, Score
from auditkit.verdict.summary import Summary

_LONGEST_LABEL = 22


class Point(NamedTuple):
    entrant: Entrant
    estimate: Estimate
    x: float
    y: float
    label: str
    label_at: tuple[float, float]
    leader: tuple[float, float] | None


class Plot(NamedTuple):
    # Of the logarithm of the passes.
    x: Scale
    y: Scale
    threshold: float
    points: list[Point]
    # Each joins one explainer's budgets.
    lines: list[str]


def recommendation_html(info: RunInfo, summary: Summary, digest: str) -> str:
    return render(
        "recommendation.html.j2",
        info=info,
        summary=summary,
        digest=digest,
        labels=labels(info),
        plots={test: _plot(summary, SCORES[test]) for test in TESTS},
        priced_on=PRICED_ON,
    )


def entrants_table(recommendation: Recommendation) -> Table:
    columns = (
        "explainer",
        "status",
        "passes",
        "documents",
        *(axis + end for axis in TESTS for end in ("", "_verdict")),
        "top_words",
    )
    rows: list[dict[str, Cell]] = [
        {"explainer": each.name, "status": each.status, "passes": each.passes, "documents": each.documents}
        | {score: getattr(each, score) for score in SCORES}
        | {f"{axis}_verdict": outcome for axis, outcome in each.verdicts.items()}
        for each in recommendation.by_cost
    ]
    return Table(columns, rows)


def _plot(summary: Summary, score: Score) -> Plot:
    """Both plots have the same scale of cost, on which an explainer that asks nothing stands at one pass."""
    assert summary.recommendation is not None
    costs = {
        each.name: math.log10(max(each.passes or 0, 1))
        for each in summary.recommendation.entrants
        if each.passes is not None
    }
    x = Scale(
        math.floor(min(costs.values(), default=0)) - 0.1, math.floor(max(costs.values(), default=0)) + 1.1, 56, 552
    )
    shown = [
        (each, found)
        for each in summary.recommendation.entrants
        if (found := getattr(each, score.name)) and each.name in costs
    ]
    y = Scale(min([0.0, *(estimate.mean - 0.08 for _, estimate in shown if estimate.mean < 0)]), 1.05, 354, 8)
    threshold = getattr(summary.thresholds, score.name)
    spots = [(x(costs[each.name]), y(estimate.mean)) for each, estimate in shown]
    taken: list[Box] = [
        (x.start, y(threshold) - 1, x.end, y(threshold) + 1),
        (x.end - 90, y(threshold) - 20, x.end, y(threshold)),
    ]
    # A label may cross the bars. To avoid them, it would stray to another height than its point's.
    taken += [(left - 7, top - 7, left + 7, top + 7) for left, top in spots]
    points = []
    for (each, estimate), spot in zip(shown, spots, strict=True):
        # A file's name comes before the part that tells its explainers apart.
        name = each.name if len(each.name) <= _LONGEST_LABEL else "…" + each.name[1 - _LONGEST_LABEL :]
        label = f"{MARKS[each.outcome]} {name}"
        points.append(Point(each, estimate, *spot, label, *place_label(spot, label, taken, x)))
    ladders = ([*own] for _, own in groupby(points, key=lambda point: point.entrant.explainer))
    lines = [" ".join(f"{point.x},{point.y}" for point in ladder) for ladder in ladders if ladder[1:]]
    return Plot(x, y, threshold, points, lines)
