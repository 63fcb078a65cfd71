"""Whether a substitute fits its place, and the words around it still agree with it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.foreign.masked import Gap, MaskedModel
from auditkit.attack.perturb.languages import zipf
from auditkit.document import Document, Unit

# In units: what the model reads on each side of the word, and the neighbours that must still agree with it.
_CONTEXT = 10
_AGREE_BEFORE, _AGREE_AFTER = 2, 3
# In nats, against the original: how much less likely the substitute may be, and any neighbour's ending.
_MAX_WORD_FALL = 5.5
_MAX_NEIGHBOUR_FALL = 2.0
# A neighbour that the model hardly expected moves with any change. It may fall twice as far, unless it stands where
# the article does.
_EXPECTED = -2.0
# On the Zipf scale: a hundred times rarer.
_MAX_RARITY = 2.0


class _Wording(NamedTuple):
    word: Gap
    neighbours: list[Gap]


def fits(model: MaskedModel, document: Document, edits: Sequence[Edit], language: str) -> list[bool]:
    """A wrong gender, number or case makes an article or adjective nearby unlikely: "der Handlung war gut"."""
    pairs = [(_wording(document, edit, edit.original), _wording(document, edit, edit.substitute)) for edit in edits]
    chances = model.words([wording.word for pair in pairs for wording in pair])
    falls = (old - new for old, new in zip(chances[::2], chances[1::2], strict=True))
    kept = [fall - _rarity(edit, language) <= _MAX_WORD_FALL for edit, fall in zip(edits, falls, strict=True)]
    # One neighbour at a time, the nearest first: an edit that has failed costs nothing more.
    for rank in range(_AGREE_BEFORE + _AGREE_AFTER):
        asked = [i for i, (old, _) in enumerate(pairs) if kept[i] and rank < len(old.neighbours)]
        chances = model.endings([wording.neighbours[rank] for i in asked for wording in pairs[i]])
        for i, old, new in zip(asked, chances[::2], chances[1::2], strict=True):
            kept[i] = old - new <= _MAX_NEIGHBOUR_FALL * (1 if rank == 0 or old >= _EXPECTED else 2)
    return kept


def _rarity(edit: Edit, language: str) -> float:
    """The nats by which the substitute is less likely in any sentence, and so no worse a fit in this one."""
    return math.log(10) * min(_MAX_RARITY, max(0, zipf(edit.original, language) - zipf(edit.substitute, language)))


def _wording(document: Document, edit: Edit, word: str) -> _Wording:
    """The surroundings of the edit, within its field, with that word in its place."""
    position = bisect_left(document.units, edit.start, key=lambda unit: unit.start)
    boundary = -1 if document.boundary is None else document.boundary

    def in_field(units: Sequence[Unit]) -> list[Unit]:
        return [unit for unit in units if (unit.start > boundary) == (edit.start > boundary)]

    before = in_field(document.units[max(0, position - _CONTEXT) : position])
    after = in_field(document.units[position + 1 : position + 1 + _CONTEXT])
    start, end = before[0].start if before else edit.start, after[-1].end if after else edit.end
    text = document.text[start : edit.start] + word + document.text[edit.end : end]
    shift = len(word) - len(edit.original) - start
    near = [
        *(Gap(text, unit.start - start, unit.end - start) for unit in _clause(before[::-1][:_AGREE_BEFORE])),
        *(Gap(text, unit.start + shift, unit.end + shift) for unit in _clause(after[:_AGREE_AFTER])),
    ]
    return _Wording(Gap(text, edit.start - start, edit.end + shift), near)


def _clause(units: list[Unit]) -> list[Unit]:
    """The words up to the first punctuation."""
    return units[: next((i for i, unit in enumerate(units) if not unit.is_word), len(units))]
