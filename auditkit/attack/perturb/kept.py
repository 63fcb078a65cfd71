"""The words and phrases that the user wants left as they are."""

import unicodedata
from functools import lru_cache

from auditkit.document import Unit, cut_units


@lru_cache(maxsize=8)
def kept_spans(text: str, phrases: tuple[str, ...]) -> list[tuple[int, int]]:
    """The start and end of each place where a phrase stands in the text, as whole words in any case."""
    units = cut_units(text) if phrases else ()
    words = _plain(units)
    spans = []
    for phrase in phrases:
        wanted = _plain(cut_units(phrase))
        for first in range(len(words)):
            if wanted and words[first : first + len(wanted)] == wanted:
                spans.append((units[first].start, units[first + len(wanted) - 1].end))
    return spans


def is_kept(text: str, phrases: tuple[str, ...], start: int, end: int) -> bool:
    """Whether `text[start:end]` overlaps one of the phrases."""
    return any(start < last and first < end for first, last in kept_spans(text, phrases))


def _plain(units: tuple[Unit, ...]) -> list[str]:
    return [unicodedata.normalize("NFKC", unit.text).casefold().replace("’", "'") for unit in units]
