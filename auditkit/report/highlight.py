"""How strongly each unit is coloured."""

import math
from typing import NamedTuple

from auditkit.records.schema import ModelInfo, Record

LEVELS = 4
# A weight below this share of a level gets no colour.
_TRACE = 0.2
# What the colours mean where an explainer claims no signs.
UNSIGNED = {"sizes": "shows only how much each matters", "order": "shows only an order", "quotes": "shows quotes"}


class Piece(NamedTuple):
    """A stretch of the text: a unit, or what lies between two."""

    text: str
    # From -LEVELS, most strongly against the class, to LEVELS.
    level: int = 0
    weight: float | None = None


def sides(record: Record | None, model: ModelInfo, name: str | None) -> tuple[str, str]:
    """What a positive and a negative weight mean in this record. `name` is that of the explained class."""
    if model.regression:
        return "moves the output", "offsets other words"
    # A counterfactual's curve is minus the class's probability, and its top words are those that hold the class back.
    if record and any(measured.mif_curve[0] < 0 for measured in record.faithfulness.values()):
        return f"against {name}", f"for {name}"
    return f"for {name}", f"against {name}"


def levels(record: Record) -> list[int]:
    """A level for each unit, relative to the document's largest weight. A bare order is coloured by its ranks."""
    sizes = [unit.weight for unit in record.explanation]
    if record.claim == "order":
        sizes = [1 / rank for rank in range(1, len(sizes) + 1)]
    largest = max(map(abs, sizes), default=0.0) or 1.0
    return [int(math.copysign(math.ceil(LEVELS * abs(size) / largest - _TRACE), size)) for size in sizes]


def pieces(record: Record) -> list[Piece]:
    """The whole text in order, cut at the edges of its units."""
    found, cursor = [], 0
    for unit, level in sorted(zip(record.explanation, levels(record), strict=True), key=lambda pair: pair[0].start):
        start = max(unit.start, cursor)
        found += [Piece(record.text[cursor:start]), Piece(record.text[start : unit.end], level, unit.weight)]
        cursor = max(unit.end, cursor)
    return [piece for piece in (*found, Piece(record.text[cursor:])) if piece.text]
