"""How a record's words are shown: in which order, with which sign and colour, and where in the text."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from auditkit.records.schema import ModelInfo, RankedUnit, RankingPair, Record, Swap

# So many top words are underlined, and so many are listed.
UNDERLINED, LISTED = 3, 5
# The strengths of colour on each side.
LEVELS = 4
# A weight below this share of a level gets no colour.
_TRACE = 0.2
# What the colours mean where an explainer claims no signs.
UNSIGNED = {"sizes": "shows only how much each matters", "order": "shows only an order", "quotes": "shows quotes"}


def top_units(record: Record) -> list[RankedUnit]:
    """One unit for each word that is shown, the largest weight of either sign first. Ties fall as they were judged."""
    judged = [word.text.casefold() for word in record.top_words.shown] if record.top_words else []
    units: dict[str, RankedUnit] = {}
    for unit in sorted(record.explanation, key=lambda unit: -abs(unit.weight)):
        if unit.weight or record.claim == "order" or unit.text.casefold() in judged:
            units.setdefault(unit.text.casefold(), unit)
    return [units[word] for word in dict.fromkeys([*judged, *units])]


def underlined(record: Record) -> list[RankedUnit]:
    """The first few units, or all that are quoted."""
    if record.claim == "quotes":
        return [unit for unit in record.explanation if unit.weight]
    return top_units(record)[:UNDERLINED]


def sign_of(record: Record, weight: float) -> str:
    """A plus or a minus sign. It is empty if the explainer claims no signs."""
    if record.claim != "signs" or weight == 0:
        return ""
    return "+" if weight > 0 else "−"


def compared_pair(record: Record) -> RankingPair | None:
    """Of the pairs of rankings behind the stability score, the one that is least alike."""
    return record.attack.least_alike if record.attack else record.least_alike


def substitutes(record: Record) -> dict[str, str]:
    """The substitute for each replaced word that is gone from the text. The second ranking lists it under that word."""
    occurrences = Counter(unit.text.casefold() for unit in record.explanation)
    swaps = record.attack.swaps if record.attack else []
    renamed = {swap.original.casefold(): swap.substitute.casefold() for swap in swaps}
    return {word: substitute for word, substitute in renamed.items() if substitute and occurrences[word] == 1}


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
