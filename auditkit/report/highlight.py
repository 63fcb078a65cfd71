"""How strongly each unit is coloured."""

import math
from collections.abc import Iterator, Sequence

from auditkit.records.schema import ModelInfo, RankedUnit, Record, Swap

LEVELS = 4
# A weight below this share of a level gets no colour.
_TRACE = 0.2
# What the colours mean where an explainer claims no signs.
UNSIGNED = {"sizes": "shows only how much each matters", "order": "shows only an order", "quotes": "shows quotes"}


def sides(record: Record | None, model: ModelInfo, name: str | None) -> tuple[str, str]:
    """What a positive and a negative weight mean in this record. `name` is that of the explained class."""
    if model.regression:
        return "moves the output", "offsets other words"
    # A counterfactual's curve is minus the class's probability, and its top words are those that hold the class back.
    if record and any(measured.mif_curve[0] < 0 for measured in record.faithfulness.values()):
        return f"against {name}", f"for {name}"
    return f"for {name}", f"against {name}"


def levels(record: Record) -> list[int]:
    """A level for each unit, from -LEVELS to LEVELS by its share of the largest weight, or by its rank in an order."""
    sizes = [unit.weight for unit in record.explanation]
    if record.claim == "order":
        sizes = [1 / rank for rank in range(1, len(sizes) + 1)]
    largest = max(map(abs, sizes), default=0.0) or 1.0
    return [int(math.copysign(math.ceil(LEVELS * abs(size) / largest - _TRACE), size)) for size in sizes]


def cut(text: str, marks: Sequence[RankedUnit | Swap]) -> Iterator[tuple[str, RankedUnit | Swap | None]]:
    """The whole text in order, as pieces, each with the unit or the edit that covers it. Some pieces are empty."""
    cursor = 0
    for mark in sorted(marks, key=lambda mark: (mark.start, mark.end)):
        yield text[cursor : mark.start], None
        yield text[max(cursor, mark.start) : mark.end], mark
        cursor = max(cursor, mark.end)
    yield text[cursor:], None
