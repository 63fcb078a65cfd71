"""A text cut once into units with character spans."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import regex
import sentencex

# What a model is given: one text, or the two fields of a pair.
Text = str | tuple[str, str]

# Scripts written without spaces: each character is a unit.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_EMOJI = r"\p{Extended_Pictographic}\p{Regional_Indicator}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_LETTERS = rf"{_LETTER}(?:{_LETTER}|[\p{{M}}\u00ad\u200c\u200d])*"
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['’_]|(?<=\d)[.,](?=\d)){_LETTERS})*", regex.V1)
_UNIT = regex.compile(
    rf"{_WORD.pattern}|(?=[{_UNSPACED}{_EMOJI}])\X|[^\s\p{{L}}\p{{N}}\p{{Cc}}\p{{Cf}}{_EMOJI}]+", regex.V1
)
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")


class Unit(NamedTuple):
    """A word, a CJK character, an emoji, a run of punctuation or a sentence: `text[start:end]` of its document."""

    text: str
    start: int
    end: int

    @property
    def is_word(self) -> bool:
        return _ALPHANUMERIC.search(self.text) is not None


def cut_units(text: str) -> tuple[Unit, ...]:
    return tuple(Unit(match[0], *match.span()) for match in _UNIT.finditer(text))


def count_words(text: str) -> int:
    """The units that are neither punctuation nor emoji."""
    return sum(unit.is_word for unit in cut_units(text))


@dataclass(frozen=True)
class Document:
    """A `text` and its `units`, which are sentences if `in_sentences`.

    A pair's fields are joined by one newline, whose index is `boundary`.
    """

    text: str
    units: tuple[Unit, ...]
    boundary: int | None = None
    in_sentences: bool = False

    @classmethod
    def of(cls, text: Text) -> "Document":
        """Cut a text, or a pair of texts, into units."""
        if isinstance(text, str):
            return cls(text, cut_units(text))
        joined = "\n".join(text)
        return cls(joined, cut_units(joined), len(text[0]))

    def __len__(self) -> int:
        return len(self.units)

    @property
    def words(self) -> list[str]:
        return [unit.text for unit in self.units]

    @property
    def fields(self) -> Text:
        """What the model is given."""
        if self.boundary is None:
            return self.text
        return self.text[: self.boundary], self.text[self.boundary + 1 :]

    @property
    def extents(self) -> list[tuple[int, int]]:
        # Where each field starts and ends in the text.
        size = len(self.text)
        return [(0, size)] if self.boundary is None else [(0, self.boundary), (self.boundary + 1, size)]

    def with_spans(self, spans: Iterable[tuple[int, int]]) -> "Document":
        """The same text, cut at other places."""
        return Document(self.text, tuple(Unit(self.text[a:b], a, b) for a, b in spans), self.boundary)

    def sentences(self, language: str = "en") -> "Document":
        """The same text with its units joined into sentences. None runs from a pair's first field into its second."""
        starts = []
        for start, end in self.extents:
            boundaries = sentencex.get_sentence_boundaries(language, self.text[start:end])
            starts += [start + found["start_index"] for found in boundaries]
        return self.joined([bisect_right(starts, unit.start) for unit in self.units])

    def joined(self, sentences: Sequence[int]) -> "Document":
        # `sentences` has, for each unit, the number of the sentence that holds it.
        runs = ([unit for _, unit in run] for _, run in groupby(zip(sentences, self.units, strict=True), itemgetter(0)))
        units = self.with_spans((run[0].start, run[-1].end) for run in runs).units
        return Document(self.text, units, self.boundary, in_sentences=True)

    def head(self, units: int) -> Text:
        """The text cut after so many units. A pair loses the end of its longer field first."""
        if self.boundary is None:
            return self.text[: self.units[units - 1].end] if units else ""
        firsts = sum(unit.start < self.boundary for unit in self.units)
        kept = min(firsts, max((units + 1) // 2, units - (len(self) - firsts)))
        second_end = self.units[firsts + units - kept - 1].end if units > kept else 0
        return self.text[: self.units[kept - 1].end] if kept else "", self.text[self.boundary + 1 : second_end]

    def replace(self, position: int, word: str) -> "Document":
        """The document with one unit's text replaced."""
        old = self.units[position]
        shift = len(word) - len(old.text)
        later = (Unit(unit.text, unit.start + shift, unit.end + shift) for unit in self.units[position + 1 :])
        boundary = self.boundary
        if boundary is not None and boundary >= old.end:
            boundary += shift
        return Document(
            self.text[: old.start] + word + self.text[old.end :],
            (*self.units[:position], Unit(word, old.start, old.end + shift), *later),
            boundary,
        )

    def without(self, deleted: Sequence[bool]) -> Text:
        """What the model is given once the marked units are deleted. Two words never grow together."""
        texts = []
        for lead, pieces, trail in self._layout:
            parts: list[str] = []
            previous = -1
            for position, word, gap, bridge in pieces:
                if not deleted[position]:
                    if parts:
                        parts.append(gap if previous == position - 1 else bridge)
                    parts.append(word)
                    previous = position
            texts.append(lead + "".join(parts) + trail)
        return texts[0] if self.boundary is None else (texts[0], texts[1])

    @cached_property
    def _layout(self) -> list[tuple[str, list[tuple[int, str, str, str]], str]]:
        """Per field: the text before its units, the units, and the text after them.

        Each unit has the gap before it, and the bridge that stands there once its left neighbour is deleted.
        """
        layout = []
        for start, end in self.extents:
            pieces, cursor = [], start
            for position, unit in enumerate(self.units):
                if start <= unit.start < end:
                    gap = self.text[cursor : unit.start]
                    pieces.append((position, unit.text, gap, gap or (" " if _WORD.match(unit.text) else "")))
                    cursor = unit.end
            layout.append((pieces[0][2] if pieces else "", pieces, self.text[cursor:end]))
        return layout
