"""Whether a substitute fits its place, and the words around it still agree with it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile

from auditkit.attack.perturb.edit import Edit, unit_of
from auditkit.attack.perturb.languages import zipf
from auditkit.attack.perturb.masked import REACH, MaskedModel, Slot, field_of
from auditkit.attack.perturb.networks import Ids, Memo
from auditkit.document import Document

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

# An input with masks, and the token whose log-probability at the first of them is wanted.
_Question = tuple[Ids, int]


class AgreementModel(MaskedModel):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device)
        self._answers = Memo(self._answer)
        self._chances([Slot("A first ", "text", " shows that the model runs.")], whole=True)

    def misfits(self, document: Document, edits: Iterable[Edit], language: str) -> set[Edit]:
        """The edits whose substitute is unlikely in its place, or makes a neighbour unlikely: "der Handlung"."""
        slots = {edit: _slots(document, edit) for edit in edits}
        refused: set[Edit] = set()
        # The word first, and then one neighbour at a time: an edit that has failed costs nothing more.
        for rank in range(1 + _AGREE_BEFORE + _AGREE_AFTER):
            asked = [edit for edit in slots if edit not in refused and rank < len(slots[edit])]
            chances = self._chances([slot for edit in asked for slot in slots[edit][rank]], whole=rank == 0)
            for edit, old, new in zip(asked, chances[::2], chances[1::2], strict=True):
                if old - new > _allowed_fall(edit, rank, old, language):
                    refused.add(edit)
        return refused

    def _chances(self, slots: Sequence[Slot], whole: bool) -> list[float]:
        """The log-probability of each whole word, or of its last token, which carries its gender, number and case."""
        groups = [self._questions(slot)[0 if whole else -1 :] for slot in slots]
        answers = iter(self._answers(list(chain(*groups))))
        return [sum(next(answers) for _ in group) for group in groups]

    def _questions(self, slot: Slot) -> list[_Question]:
        """One for each token of the word, which is masked from that token on."""
        encoded = self.tokenizer("".join(slot), return_offsets_mapping=True, verbose=False)
        ids, offsets = encoded["input_ids"], encoded["offset_mapping"]
        first, last = len(slot.before), len(slot.before + slot.word)
        places = [at for at, (start, end) in enumerate(offsets) if start < last and end > first][:REACH]
        questions = []
        for place in places:
            # The first and last tokens are the model's own markers, and stay.
            before, after = ids[1:place][-REACH:], ids[places[-1] + 1 : -1][:REACH]
            masks = [self.tokenizer.mask_token_id] * (places[-1] + 1 - place)
            questions.append(((ids[0], *before, *masks, *after, ids[-1]), ids[place]))
        return questions

    def _answer(self, questions: list[_Question]) -> list[float]:
        tokens = defaultdict(list)
        for ids, token in questions:
            tokens[ids].append(token)
        answers = {(ids, token): float(row[token]) for ids, row in self.read(tokens) for token in tokens[ids]}
        return [answers[question] for question in questions]


def _allowed_fall(edit: Edit, rank: int, chance: float, language: str) -> float:
    """How many nats the log-probability of the word (rank 0) or of a neighbour may fall from `chance`."""
    if rank > 0:
        return _MAX_NEIGHBOUR_FALL * (1 if rank == 1 or chance >= _EXPECTED else 2)
    # A rarer word is less likely in any sentence, and so no worse a fit in this one.
    rarity = zipf(edit.original, language) - zipf(edit.substitute, language)
    return _MAX_WORD_FALL + math.log(10) * min(_MAX_RARITY, max(0, rarity))


def _slots(document: Document, edit: Edit) -> list[tuple[Slot, Slot]]:
    """The word's slot before and after the edit, then those of its neighbours up to the next punctuation."""
    position = unit_of(document, edit)
    field = document.positions_in(*field_of(document, document.units[position]))
    before, after = range(field.start, position)[::-1], range(position + 1, field.stop)
    first, last = position - len(before[:_CONTEXT]), position + len(after[:_CONTEXT])
    hidden = [position]
    for side in (before[:_AGREE_BEFORE], after[:_AGREE_AFTER]):
        hidden += takewhile(lambda at: document.units[at].is_word, side)

    def slot(wording: Document, at: int) -> Slot:
        text, units = wording.text, wording.units
        return Slot(text[units[first].start : units[at].start], units[at].text, text[units[at].end : units[last].end])

    edited = document.replace(position, edit.substitute)
    return [(slot(document, at), slot(edited, at)) for at in hidden]
