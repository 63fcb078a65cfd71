"""Whether a substitute fits its place, and the words around it still agree with it."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.languages import zipf
from auditkit.attack.perturb.masked import REACH, Gap, MaskedModel
from auditkit.attack.perturb.networks import Memo, loading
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


class _Hidden(NamedTuple):
    """`text[start:end]` is hidden from the model."""

    text: str
    start: int
    end: int


class _Wording(NamedTuple):
    word: _Hidden
    neighbours: list[_Hidden]


def fits(model: "WordGuesser", document: Document, edits: Sequence[Edit], language: str) -> list[bool]:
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
        *(_Hidden(text, unit.start - start, unit.end - start) for unit in _clause(before[::-1][:_AGREE_BEFORE])),
        *(_Hidden(text, unit.start + shift, unit.end + shift) for unit in _clause(after[:_AGREE_AFTER])),
    ]
    return _Wording(_Hidden(text, edit.start - start, edit.end + shift), near)


def _clause(units: list[Unit]) -> list[Unit]:
    """The words up to the first punctuation."""
    return units[: next((i for i, unit in enumerate(units) if not unit.is_word), len(units))]


# A gap, and the token whose log-probability there is wanted.
_Question = tuple[Gap, int]


class WordGuesser(MaskedModel):
    """Tells how well a multilingual model expects a word in its place."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device)
        self._answers = Memo(self._answer, size=16_384)
        self.words([_Hidden("A first text shows that the model runs.", 2, 7)])

    def words(self, hidden: Sequence[_Hidden]) -> list[float]:
        """The log-probability of each hidden word, guessed token by token from its start."""
        return self._sums([self._questions(each) for each in hidden])

    def endings(self, hidden: Sequence[_Hidden]) -> list[float]:
        """The log-probability of each word's last token, which carries its gender, number and case."""
        return self._sums([self._questions(each)[-1:] for each in hidden])

    def _sums(self, groups: list[list[_Question]]) -> list[float]:
        answers = iter(self._answers([question for group in groups for question in group]))
        return [sum(next(answers) for _ in group) for group in groups]

    def _questions(self, hidden: _Hidden) -> list[_Question]:
        encoded = self.tokenizer(hidden.text, return_offsets_mapping=True, verbose=False)
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
        places = [at for at, (start, end) in enumerate(offsets) if start < hidden.end and end > hidden.start][:REACH]
        questions = []
        for place in places:
            # The first and last tokens are the model's own markers, and stay.
            before, after = ids[1:place][-REACH:], ids[places[-1] + 1 : -1][:REACH]
            masks = [self.tokenizer.mask_token_id] * (places[-1] + 1 - place)
            questions.append((Gap((ids[0], *before, *masks, *after, ids[-1]), 1 + len(before)), ids[place]))
        return questions

    def _answer(self, questions: list[_Question]) -> list[float]:
        tokens = defaultdict(list)
        for gap, token in questions:
            tokens[gap].append(token)
        answers = {(gap, token): float(row[token]) for gap, row in self.fill(tokens) for token in tokens[gap]}
        return [answers[question] for question in questions]


@cache
def load_word_guesser(name: str, device: str) -> WordGuesser:
    with loading("multilingual model", name, "multilingual_model"):
        return WordGuesser(name, device)
