"""The two rankings that show a document's instability."""

from collections import Counter

from auditkit.records.schema import RankingPair, Record

# What the page underlines, and what it means by "the top".
TOP = 3


def fresh_pair(record: Record) -> RankingPair | None:
    return record.attack.least_alike if record.attack else record.least_alike


def compared_pair(record: Record) -> RankingPair | None:
    """The pair behind the judged figure. Older records have only the one under the search's own seed."""
    if (pair := fresh_pair(record)) or not (attack := record.attack):
        return pair
    return RankingPair(before=attack.ranking_before, after=attack.ranking_after, rbo=attack.rbo)


def substitutes(record: Record) -> dict[str, str]:
    """The second ranking lists a substitute under the word that it replaced, unless that word is still in the text."""
    occurrences = Counter(unit.text.casefold() for unit in record.explanation)
    swaps = record.attack.swaps if record.attack else []
    renamed = {swap.original.casefold(): swap.substitute.casefold() for swap in swaps}
    return {word: substitute for word, substitute in renamed.items() if substitute and occurrences[word] == 1}
