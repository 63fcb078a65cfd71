"""A record's words in the order in which a reader meets them, and the two rankings that show its instability."""

from collections import Counter

from auditkit.records.schema import RankedUnit, RankingPair, Record

# So many top words are underlined, and so many are listed.
UNDERLINED, LISTED = 3, 5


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
    """The second ranking lists a substitute under the word that it replaced, unless that word is still in the text."""
    occurrences = Counter(unit.text.casefold() for unit in record.explanation)
    swaps = record.attack.swaps if record.attack else []
    renamed = {swap.original.casefold(): swap.substitute.casefold() for swap in swaps}
    return {word: substitute for word, substitute in renamed.items() if substitute and occurrences[word] == 1}
