"""How strongly each unit is coloured."""

import math
from typing import NamedTuple

from auditkit.records.schema import ModelInfo, RankedUnit, Record

LEVELS = 4


class Piece(NamedTuple):
    """A stretch of the text: a unit, or what lies between two."""

    text: str
    # From -LEVELS, most strongly against the class, to LEVELS.
    level: int = 0
    rank: int | None = None
    weight: float = 0.0


class Sides(NamedTuple):
    """What a weight's sign means."""

    positive: str
    negative: str


def sides(record: Record | None, model: ModelInfo, name: str | None) -> Sides:
    """`name` is that of the explained class."""
    if model.regression:
        return Sides("moves the output", "offsets other words")
    # A counterfactual's curve is minus the class's probability, and its top words are those that hold the class back.
    if record and any(measured.mif_curve[0] < 0 for measured in record.faithfulness.values()):
        return Sides(f"against {name}", f"for {name}")
    return Sides(f"for {name}", f"against {name}")


def levels(units: list[RankedUnit]) -> list[int]:
    """Relative to the document's largest weight, since explainers share no scale. A trace of weight gets no colour."""
    largest = max((abs(unit.weight) for unit in units), default=0.0) or 1.0
    return [int(math.copysign(math.ceil(LEVELS * abs(unit.weight) / largest - 0.2), unit.weight)) for unit in units]


def pieces(record: Record) -> list[Piece]:
    ranked = enumerate(zip(record.explanation, levels(record.explanation), strict=True), start=1)
    found, cursor = [], 0
    for rank, (unit, level) in sorted(ranked, key=lambda item: item[1][0].start):
        start = max(unit.start, cursor)
        found += [Piece(record.text[cursor:start]), Piece(record.text[start : unit.end], level, rank, unit.weight)]
        cursor = max(unit.end, cursor)
    return [piece for piece in (*found, Piece(record.text[cursor:])) if piece.text]
