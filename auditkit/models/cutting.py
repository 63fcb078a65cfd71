"""A model's length limit: which part of a long document it sees."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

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
        """Return the longest part of the document that fits. `count` gives a text's tokens."""
        if self.tokens >= NO_LIMIT or count(document.fields) <= self.tokens:
            return document
        part = partial(document.part, keeps_end=self.keeps_end, strategy=self.strategy)
        fits = bisect_right(range(1, len(document) + 1), self.tokens, key=lambda units: count(part(units)))
        return Document.of(part(fits))

    def place(self, spans: Iterable[Span], whole: Document, part: Document) -> list[Span | None]:
        """Return where each span of the whole text lies in the part that is left, or None if it was cut away."""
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


def count_units(text: Text) -> int:
    """For a model that shows no tokenizer, each unit counts as one token."""
    return len(Document.of(text))


class TokenCount:
    """A text's tokens under a Hugging Face tokenizer, with those of a second text that always goes `beside` it."""

    def __init__(self, tokenizer: Any, beside: str | None = None) -> None:
        # A call changes a fast tokenizer's truncation, so the caller's is not used.
        self.tokenizer, self._beside = deepcopy(tokenizer), beside

    def __call__(self, text: Text) -> int:
        whole = text if self._beside is None else (text, self._beside)
        return len(self.tokenizer([whole], verbose=False)["input_ids"][0])
