"""An edited copy of a document, whose units are matched with the original's by span."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, groupby, zip_longest

import numpy as np

from auditkit.arrays import Masks
from auditkit.attack.perturb.edit import CUSTOM, Edit
from auditkit.document import Document, cut_units

# For each unit of the copy, the positions of the original's units that it stands for: none for an inserted unit,
# and several where an edit merged them, as "don't" does with "do not".
Sources = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Variant:
    original: Document
    document: Document
    sources: Sources
    # Their spans index the original's text.
    edits: tuple[Edit, ...] = ()
    # The original in the larger units that are ranked: sentences, or Chinese words. Edits are still made in our units.
    sentences: Document | None = None

    @classmethod
    def unedited(cls, original: Document) -> "Variant":
        return cls(original, original, tuple((position,) for position in range(len(original))))

    @classmethod
    def editable(cls, explained: Document) -> "Variant":
        """The unedited document in words, whatever its own units are."""
        words = Document.of(explained.fields)
        if not explained.in_sentences and len(words) == len(explained):
            return cls.unedited(explained)
        return replace(cls.unedited(words), sentences=explained)

    @classmethod
    def between(cls, original: Document, document: Document, sentences: Document | None = None) -> "Variant":
        """Finds the edits by comparing the two texts, since a user's transformation does not name them."""
        sources: list[tuple[int, ...]] = [()] * len(document)
        for old, new in _blocks(original.words, document.words):
            for source, position in zip(old, new, strict=False):
                sources[position] = (source,)
        variant = cls(original, document, tuple(sources), sentences=sentences)
        return replace(variant, edits=tuple(sorted(variant._differences())))

    def plus(self, edit: Edit) -> "Variant | None":
        """This copy with one more edit, or None if an earlier one is in its way."""
        start = self._locate(edit)
        if start is None:
            return None
        old, end, substitute = self.document, start + len(edit.original), edit.substitute
        # A user's insertion or deletion is known only by its unit, without the space that goes with it.
        if edit.kind == CUSTOM and not edit.original:
            substitute = f" {substitute}" if old.text[:start][-1:].strip() else f"{substitute} "
        elif edit.kind == CUSTOM and not substitute and old.text[:start].endswith(" "):
            start -= 1
        text, shift = old.text[:start] + substitute + old.text[end:], len(substitute) - (end - start)
        boundary = old.boundary if old.boundary is None or old.boundary < end else old.boundary + shift
        new = Document(text, cut_units(text), boundary)
        # Units that only touch the edit are matched with it, since punctuation may have grown together.
        first = sum(unit.end < start for unit in old.units)
        after = sum(unit.start > end for unit in old.units)
        inner = self.sources[first : len(old) - after]
        middle: list[tuple[int, ...]] = []
        for gone, come in _blocks(old.words[first : len(old) - after], new.words[first : len(new) - after]):
            replaced = [inner[at] for at in gone]
            # New units take one source each if they are as many as the old ones, and else all of them.
            merged = tuple(dict.fromkeys(chain(*replaced)))
            middle += replaced if len(gone) == len(come) else [merged] * len(come)
        sources = (*self.sources[:first], *middle, *self.sources[len(old) - after :])
        if len(sources) != len(new):
            return None
        return Variant(self.original, new, sources, (*self.edits, edit), self.sentences)

    def with_all(self, edits: Iterable[Edit]) -> "Variant | None":
        variant: Variant | None = self
        for edit in edits:
            variant = variant and variant.plus(edit)
        return variant

    @cached_property
    def ranked(self) -> "Variant":
        """The copy in the units that are explained and ranked.

        It is never cut into sentences anew: each word stays in the sentence that held it, so an edit that drops a full
        stop or spells out an abbreviation leaves the same sentences to compare.
        """
        if self.sentences is None:
            return self
        holders = self.holders(range(len(self.original)))
        openers = {self.document.positions_in(*field).start for field in self.document.extents}
        numbers: list[int] = []
        for position, sources in enumerate(self.sources):
            # An inserted word joins the sentence before it, or the one after it if it opens a field.
            if position in openers:
                sources = next(filter(None, self.sources[position:]), ())
            numbers.append(holders[sources[0]] if sources else max(numbers, default=0))
        origins = tuple((number,) for number, _ in groupby(numbers))
        joined = replace(self.document.joined(numbers), in_sentences=self.sentences.in_sentences)
        return Variant(self.sentences, joined, origins, self.edits)

    def holders(self, positions: Iterable[int]) -> list[int]:
        """For each of these words of the original, the position of the ranked unit that holds it."""
        if self.sentences is None:
            return list(positions)
        starts = [sentence.start for sentence in self.sentences.units]
        return [bisect_right(starts, self.original.units[at].start) - 1 for at in positions]

    @cached_property
    def changed(self) -> list[int]:
        """The positions of the units that are new."""
        words = self.original.words
        pairs = enumerate(zip(self.document.words, self.sources, strict=True))
        return [position for position, (word, sources) in pairs if [words[at] for at in sources] != [word]]

    @cached_property
    def removed(self) -> list[int]:
        """The positions of the original's units that were deleted."""
        return sorted(set(range(len(self.original))).difference(*self.sources))

    @cached_property
    def touched(self) -> list[int]:
        """The positions of the original's units that were replaced or deleted."""
        return sorted({at for position in self.changed for at in self.sources[position]}.union(self.removed))

    def masks_from(self, masks: Masks) -> Masks:
        """Masks of the original's units as masks of the copy's. An inserted unit is never masked."""
        padded = np.column_stack([masks, np.zeros(len(masks), dtype=bool)])
        return padded[:, [sources[0] if sources else -1 for sources in self.sources]]

    def _locate(self, edit: Edit) -> int | None:
        """Where the edit's span starts in this copy, counted from the last unedited unit before it."""
        if any((edit.start < each.end and each.start < edit.end) or edit.start == each.start for each in self.edits):
            return None
        start, changed = edit.start, set(self.changed)
        for position, sources in enumerate(self.sources):
            if sources and (unit := self.original.units[sources[-1]]).start <= edit.start:
                own = self.document.units[position]
                start = edit.start + (own.end - unit.end if position in changed else own.start - unit.start)
        return start if self.document.text.startswith(edit.original, start) else None

    def _differences(self) -> Iterator[Edit]:
        """An edit for each unit that was replaced, inserted or deleted."""
        end = 0
        for unit, sources in zip(self.document.units, self.sources, strict=True):
            old, start, end = self.original.units[sources[0]] if sources else ("", end, end)
            if old != unit.text:
                yield Edit(start, end, old, unit.text, CUSTOM)
        for gone in (self.original.units[position] for position in self.removed):
            yield Edit(gone.start, gone.end, gone.text, "", CUSTOM)


def _blocks(old: list[str], new: list[str]) -> list[tuple[range, range]]:
    """The ranges of the two lists that correspond. Equal places are preferred, unless a shift matches more words."""
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    in_place = sum(a == b for a, b in zip_longest(old, new))
    if len(old) == len(new) and in_place >= sum(block.size for block in matcher.get_matching_blocks()):
        return [(range(len(old)), range(len(new)))]
    return [(range(a, b), range(c, d)) for _, a, b, c, d in matcher.get_opcodes()]
