"""Where things go in the report's charts. The templates draw them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from auditkit.metrics.intervals import Estimate
from auditkit.records.schema import Attack
from auditkit.verdict.rule import Outcome, worst
from auditkit.verdict.summary import Summary

_BINS = 20
_LABEL_HEIGHT = 17
_LETTER_WIDTH = 8.4
_LONGEST_LABEL = 18
MARKS: dict[Outcome, str] = {"fail": "✕", "inconclusive": "?", "pass": "✓"}


@dataclass(frozen=True)
class Scale:
    """Maps the values `low` to `high` onto the coordinates `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, most: int = 5) -> list[float]:
        step = _step((self.high - self.low) / most)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(index * step, 12) for index in range(first, last + 1)]


def _step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= least * (1 - 1e-9))


class Point(NamedTuple):
    # The explainer's place in the run decides its shape. Its worse verdict decides its colour.
    series: int
    outcome: Outcome
    name: str
    faithfulness: Estimate
    stability: Estimate | None
    x: float
    y: float
    label: str
    label_x: float
    label_y: float
    # Where a line from the marker meets its label, if a crowd pushed the label away.
    leader: tuple[float, float] | None


class Scatter(NamedTuple):
    x: Scale
    y: Scale
    points: list[Point]
    # The height of the lane for explainers whose stability was not tested, if there are any.
    lane: float | None


def scatter(summary: Summary) -> Scatter:
    placed = [
        (series, name, own.faithfulness, own.stability)
        for series, (name, own) in enumerate(summary.explainers.items())
        if own.faithfulness
    ]
    lowest = min([0.0, *(estimate.mean if estimate.low is None else estimate.low for _, _, estimate, _ in placed)])
    lane = 338.0 if any(stability is None for *_, stability in placed) else None
    x = Scale(max(-1.0, lowest - 0.04), 1.04, 56, 452)
    y = Scale(0, 1.05, 316 if lane else 354, 8)
    spots = [(x(own.mean), y(stability.mean) if stability else lane or 0.0) for _, _, own, stability in placed]
    # The name of the corner above both thresholds, the level threshold, then every marker and its bars.
    left, top = x(summary.thresholds.faithfulness), y(summary.thresholds.stability)
    taken = [(left, top - 20, left + 56, top), (x.start, top - 1, x.end, top + 1)]
    for (_, _, own, stability), spot in zip(placed, spots, strict=True):
        taken += _inked(spot, own, stability, x, y)
    points = []
    for (series, name, own, stability), spot in zip(placed, spots, strict=True):
        outcome = worst(list(summary.verdicts[name].values()))
        label = f"{MARKS[outcome]} {name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + '…'}"
        corner, leader = place_label(spot, label, taken, x)
        points.append(Point(series, outcome, name, own, stability, *spot, label, *corner, leader))
    return Scatter(x, y, points, lane)


Box = tuple[float, float, float, float]


def _inked(spot: tuple[float, float], across: Estimate, up: Estimate | None, x: Scale, y: Scale) -> list[Box]:
    left, top = spot
    boxes = [(left - 7, top - 7, left + 7, top + 7)]
    if across.low is not None and across.high is not None:
        boxes.append((x(across.low), top - 2, x(across.high), top + 2))
    if up and up.low is not None and up.high is not None:
        boxes.append((left - 4, y(up.high), left + 4, y(up.low)))
    return boxes


def place_label(
    spot: tuple[float, float], label: str, taken: list[Box], x: Scale
) -> tuple[tuple[float, float], tuple[float, float] | None]:
    """Where the label starts, and where a line from the point meets it if it is far. Its place is then taken."""
    taken.append(box := _free_box(spot, len(label) * _LETTER_WIDTH, taken, x))
    nearest = round(min(max(spot[0], box[0]), box[2]), 1), round((box[1] + box[3]) / 2, 1)
    return (round(box[0], 1), round(box[3] - 4, 1)), nearest if math.dist(spot, nearest) > _LABEL_HEIGHT else None


def _free_box(spot: tuple[float, float], width: float, taken: list[Box], x: Scale) -> Box:
    """The nearest place beside a point where its label stays in the plot and covers nothing."""
    boxes = [
        (left, top, left + width, top + _LABEL_HEIGHT)
        for away in range(3, 200, _LABEL_HEIGHT)
        for top in (spot[1] - away - _LABEL_HEIGHT, spot[1] + away)
        for left in (spot[0] + 8, spot[0] - 8 - width, spot[0] - 20 - width)
        if x.start <= left <= x.end - width and 4 <= top <= 356 - _LABEL_HEIGHT
    ]
    return min(boxes, key=lambda a: sum(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for b in taken))


def curve_scale(summary: Summary, start: float, end: float) -> Scale:
    """One scale for all explainers: 0 to 1 for probabilities, else what the curves need."""
    judged = (own.corruptions.get(summary.model.verdict_corruption) for own in summary.explainers.values())
    values = [point for figures in judged if figures for point in figures.mif_curve + figures.lif_curve]
    low, high = min([0.0, *values]), max([0.0, *values])
    if not summary.model.regression and low >= 0:
        return Scale(0, max(1.0, high), start, end)
    step = _step((high - low) / 4 or 1.0)
    return Scale(math.floor(low / step) * step - step * (low == high), math.ceil(high / step) * step, start, end)


def line(curve: Sequence[float], x: Scale, y: Scale) -> str:
    return " ".join(f"{x(index / max(len(curve) - 1, 1))},{y(value)}" for index, value in enumerate(curve))


def gap(lower: Sequence[float], upper: Sequence[float], x: Scale, y: Scale) -> str:
    """The outline of the area in which `upper` really is the higher curve."""
    steps, lead = np.linspace(0, 1, len(lower)), np.subtract(upper, lower)
    at = np.flatnonzero(lead[:-1] * lead[1:] < 0)
    crossings = steps[at] + (steps[at + 1] - steps[at]) * lead[at] / (lead[at] - lead[at + 1])
    across = np.sort(np.concatenate([steps, crossings]))
    bottom, top = np.interp(across, steps, lower), np.interp(across, steps, upper)
    outline = zip([*across, *across[::-1]], [*bottom, *np.maximum(bottom, top)[::-1]], strict=True)
    return " ".join(f"{x(float(step))},{y(float(value))}" for step, value in outline)


class Bin(NamedTuple):
    low: float
    high: float
    documents: int


class Histograms(NamedTuple):
    """One for each explainer, on the same axes."""

    x: Scale
    y: Scale
    bins: dict[str, list[Bin]]


class Shifts(NamedTuple):
    rbo: Histograms
    # The explainers' own noise, on the axes of `rbo`.
    noise: dict[str, list[Bin]]
    places: Histograms


def shifts(attacks: dict[str, list[Attack]]) -> Shifts:
    def binned(field: str, high: float) -> dict[str, list[Bin]]:
        return {name: _bins([getattr(attack, field) for attack in own], high) for name, own in attacks.items()}

    furthest = _BINS * math.ceil((1 + max(attack.abs for own in attacks.values() for attack in own)) / _BINS)
    fresh, noise, places = binned("fresh_rbo", 1), binned("floor_rbo", 1), binned("abs", furthest)
    return Shifts(
        Histograms(Scale(0, 1, 52, 322), _count_scale([*fresh.values(), *noise.values()]), fresh),
        noise,
        Histograms(Scale(0, furthest, 52, 322), _count_scale([*places.values()]), places),
    )


def _bins(values: list[float], high: float) -> list[Bin]:
    edges = np.linspace(0, high, _BINS + 1).round(12).tolist()
    counts = np.histogram(values, edges)[0].tolist()
    return [Bin(*one) for one in zip(edges, edges[1:], counts, strict=False)]


def _count_scale(histograms: list[list[Bin]]) -> Scale:
    """Up to a round number that halves into whole documents."""
    most = max([2, *(one.documents for bins in histograms for one in bins)])
    return Scale(0, 2 * math.ceil(_step(most / 2)), 110, 10)
