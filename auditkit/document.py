"""A text cut once into units with character spans.

Our units need not be the model's words or the explainer's. Two invariants keep that from changing a result:

1. Deleting a unit changes no other unit. Two units touch afterwards only if they touched before, so neighbours never
   join and punctuation never moves onto another word.
2. The model is given text, and reads it in its own way. So the probability in a record is what the user's own object
   returns for that text, and the same holds for each point of a deletion curve.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import regex
import sentencex

# What a model is given: one text, or the two fields of a pair.
Text = str | tuple[str, str]

# Scripts written without spaces: each character is a unit.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_EMOJI = r"\p{Extended_Pictographic}\p{Regional_Indicator}"
# A letter or digit of a script that puts spaces between its words.
LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_LETTERS = rf"{LETTER}(?:{LETTER}|[\p{{M}}\u00ad\u200c\u200d])*"
_WORD = rf"{_LETTERS}(?:(?:['’_]|(?<=\d)[.,](?=\d)){_LETTERS})*"
# The shapes of the tokens that models know whole, such as [SEP], </s> and <|endoftext|>.
_MARKER = r"\[[A-Z][A-Z0-9_]*\]|</?[A-Za-z][A-Za-z0-9_]*>|<\|[A-Za-z0-9_]+\|>"
_PUNCTUATION = rf"(?:(?!{_MARKER})[^\s\p{{L}}\p{{N}}\p{{Cc}}\p{{Cf}}{_EMOJI}])+"
_UNIT = regex.compile(rf"{_WORD}|{_MARKER}|(?=[{_UNSPACED}{_EMOJI}])\X|{_PUNCTUATION}", regex.V1)
_NOT_SPACE = regex.compile(r"[^\t\n\r\p{Zs}]")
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
    # The units were cut by the caller, as a model's word pieces are.
    in_pieces: bool = False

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
        units = tuple(Unit(self.text[start:end], start, end) for start, end in spans)
        return Document(self.text, units, self.boundary, in_pieces=True)

    def positions_in(self, start: int, end: int) -> range:
        # The positions of the units that overlap this span of the text.
        first = bisect_right(self.units, start, key=lambda unit: unit.end)
        return range(first, bisect_left(self.units, end, key=lambda unit: unit.start))

    def is_unspaced_word(self, positions: Sequence[int]) -> bool:
        # Whether these are several units of letters with nothing between them, as a Chinese word's characters are.
        units = [self.units[position] for position in positions]
        touching = all(left.end == right.start for left, right in pairwise(units))
        return len(units) > 1 and touching and all(unit.is_word for unit in units)

    def with_words(self, spans: Iterable[tuple[int, int]]) -> "Document":
        # The document in which each of these disjoint spans is one unit, if it is an unspaced word.
        units = list(self.units)
        for start, end in sorted(spans, reverse=True):
            positions = self.positions_in(start, end)
            if self.is_unspaced_word(positions):
                start, end = units[positions[0]].start, units[positions[-1]].end
                units[positions.start : positions.stop] = [Unit(self.text[start:end], start, end)]
        return replace(self, units=tuple(units))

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
        return self.part(units)

    def part(self, units: int, keeps_end: bool = False, strategy: str = "longest_first") -> Text:
        # So many units from the start or the end. `strategy` is a tokenizer's: it says which field gives way.
        units = min(units, len(self))
        fields = [self.positions_in(start, end) for start, end in self.extents]
        wanted = {"only_first": 0, "only_second": units}.get(strategy, (units + 1) // 2)
        firsts = min(len(fields[0]), max(wanted, units - (len(self) - len(fields[0]))))
        texts = []
        for (start, end), positions, kept in zip(self.extents, fields, (firsts, units - firsts), strict=False):
            if not kept:
                texts.append("")
            elif keeps_end:
                texts.append(self.text[self.units[positions[-kept]].start : end])
            else:
                texts.append(self.text[start : self.units[positions[kept - 1]].end])
        return texts[0] if self.boundary is None else (texts[0], texts[1])

    def replace(self, position: int, word: str) -> "Document":
        """The document with one unit's text replaced."""
        old = self.units[position]
        shift = len(word) - len(old.text)
        later = (Unit(unit.text, unit.start + shift, unit.end + shift) for unit in self.units[position + 1 :])
        boundary = self.boundary
        if boundary is not None and boundary >= old.end:
            boundary += shift
        text = self.text[: old.start] + word + self.text[old.end :]
        units = (*self.units[:position], Unit(word, old.start, old.end + shift), *later)
        return replace(self, text=text, units=units, boundary=boundary)

    def without(self, deleted: Sequence[bool]) -> Text:
        """What the model is given once the marked units are deleted. White space stands where they stood."""
        texts = []
        for lead, pieces, trail in self._layouts:
            parts: list[str] = []
            for position, word, gap, bridge in pieces:
                if deleted[position]:
                    continue
                if parts:
                    parts.append(bridge if deleted[position - 1] else gap)
                parts.append(word)
            has_lost_last = pieces and deleted[pieces[-1][0]]
            texts.append(lead + "".join(parts) + (_NOT_SPACE.sub("", trail) if has_lost_last else trail))
        return texts[0] if self.boundary is None else (texts[0], texts[1])

    @cached_property
    def _layouts(self) -> list[tuple[str, list[tuple[int, str, str, str]], str]]:
        """Each field as the text before its units, a piece for each, and the text after them. It makes deletion quick.

        A piece is a unit's position and text, the gap before it, and that gap once its left neighbour is deleted.
        """
        layouts = []
        for start, end in self.extents:
            positions = self.positions_in(start, end)
            cursor = self.units[positions[0]].start if positions else start
            lead, pieces = self.text[start:cursor], []
            for position in positions:
                unit = self.units[position]
                gap = self.text[cursor : unit.start]
                pieces.append((position, unit.text, gap, _NOT_SPACE.sub("", gap) or " "))
                cursor = unit.end
            layouts.append((lead, pieces, self.text[cursor:end]))
        return layouts
