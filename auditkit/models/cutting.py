"""A model's length limit: which part of a long document it sees."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from auditkit.document import Document, Text

# Tokenizers without a limit report a huge number.
NO_LIMIT = 1_000_000

Span = tuple[int, int]


@dataclass(frozen=True)
class Cut:
    """As a Hugging Face tokenizer truncates, but between words."""

    tokens: int = NO_LIMIT
    keeps_end: bool = False
    # Which of a pair's fields gives way: `longest_first`, `only_first` or `only_second`.
    strategy: str = "longest_first"

    def apply(self, document: Document, count: Callable[[Text], int]) -> Document:
        """The longest part that fits. `count` gives a text's tokens."""
        if count(document.fields) <= self.tokens:
            return document
        fits = bisect_right(range(1, len(document) + 1), self.tokens, key=lambda n: count(self._part(document, n)))
        return Document.of(self._part(document, fits))

    def place(self, spans: Iterable[Span], whole: Document, part: Document) -> list[Span | None]:
        """Where each span of the whole text lies in the part that is left of it; None where it was cut away."""
        fields = list(zip(whole.extents, part.extents, strict=True))
        placed: list[Span | None] = []
        for start, end in spans:
            pieces = []
            for before, (low, high) in fields:
                shift = high - before[1] if self.keeps_end else low - before[0]
                pieces.append((max(start + shift, low), min(end + shift, high)))
            kept = [piece for piece in pieces if piece[0] < piece[1]]
            placed.append((kept[0][0], kept[-1][1]) if kept else None)
        return placed

    def _part(self, document: Document, units: int) -> Text:
        if document.boundary is None:
            return self._field(document, 0, len(document), units)
        firsts = sum(unit.start < document.boundary for unit in document.units)
        wanted = {"only_first": 0, "only_second": units}.get(self.strategy, (units + 1) // 2)
        kept = min(firsts, max(wanted, units - (len(document) - firsts)))
        return self._field(document, 0, firsts, kept), self._field(document, firsts, len(document), units - kept)

    def _field(self, document: Document, first: int, last: int, kept: int) -> str:
        """So many units of the field that has those from `first` to before `last`."""
        if not kept:
            return ""
        start, end = next(extent for extent in document.extents if extent[1] > document.units[first].start)
        if self.keeps_end:
            return document.text[document.units[last - kept].start : end]
        return document.text[start : document.units[first + kept - 1].end]
