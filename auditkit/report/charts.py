"""Where things go in the report's charts. The templates draw them as SVG, narrow enough to be legible on a phone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from auditkit.verdict.rule import Outcome, worst
from auditkit.verdict.summary import Summary

MARKS: dict[Outcome, str] = {"fail": "✕", "inconclusive": "?", "pass": "✓"}
_ENDINGS = {"fail": " fails", "inconclusive": "?", "pass": " passes"}
_LABEL_HEIGHT, _LETTER_WIDTH, _LONGEST_LABEL = 16, 7.8, 13
# The left, top, right and bottom edge.
Box = tuple[float, float, float, float]


class Scale(NamedTuple):
    """Maps the values `low` to `high` onto the coordinates `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)


def scatter(summary: Summary) -> tuple[Scale, Scale, list[dict[str, Any]], float | None]:
    """The two scales, a point for each explainer or entrant, and the height of the lane for any without stability."""
    found = [
        (summary.labels[name], worst(summary.verdicts[name].values()), own["faithfulness"], own["stability"])
        for name, own in summary.explainers.items()
        if own["faithfulness"]
    ]
    if summary.recommendation:
        entrants = summary.recommendation.entrants
        found = [(each.name, each.outcome, each.faithfulness, each.stability) for each in entrants if each.faithfulness]
    lowest = min([0.0, *(across.low or across.mean for _, _, across, _ in found)])
    lane = 228.0 if any(up is None for *_, up in found) else None
    x, y = Scale(lowest - 0.04, 1.04, 48, 336), Scale(0, 1.05, 208 if lane else 240, 4)
    spots = [(x(across.mean), y(up.mean) if up else lane or 0.0) for _, _, across, up in found]
    taken = [(0, 0, x.start, 240), *((left - 7, top - 7, left + 7, top + 7) for left, top in spots)]
    points = []
    for (name, outcome, across, up), spot in zip(found, spots, strict=True):
        # A file's name comes before the part that tells its explainers apart.
        label = (name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]) + _ENDINGS[outcome]
        taken.append(_free_box(spot, len(label) * _LETTER_WIDTH, taken, x))
        points.append({"outcome": outcome, "across": across, "up": up, "spot": spot, "label": label, "box": taken[-1]})
    return x, y, points, lane


def _free_box(spot: tuple[float, float], width: float, taken: list[Box], x: Scale) -> Box:
    """The nearest place beside a point where its label stays in the plot and covers least."""
    boxes: list[Box] = []
    for away in range(4, 200, _LABEL_HEIGHT):
        for top in (spot[1] + away, spot[1] - away - _LABEL_HEIGHT):
            for left in (spot[0] + 7, spot[0] - 7 - width):
                if 0 <= left <= x.end - width and 0 <= top <= 240 - _LABEL_HEIGHT:
                    boxes.append((round(left), round(top), round(left + width), round(top + _LABEL_HEIGHT)))
    return min(boxes, key=lambda box: sum(_overlap(box, other) for other in taken))


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def curve_scale(curves: Sequence[Sequence[float]], is_probability: bool) -> Scale:
    """One scale for all these curves: 0 to 1 for probabilities, or else what they need."""
    values = [0.0, *(point for curve in curves for point in curve)]
    if is_probability and min(values) >= 0:
        return Scale(0, 1, 170, 8)
    return Scale(min(values) or -1.0, max(values), 170, 8)


def line(curve: Sequence[float], x: Scale, y: Scale) -> str:
    return " ".join(f"{x(index / max(len(curve) - 1, 1))},{y(value)}" for index, value in enumerate(curve))
