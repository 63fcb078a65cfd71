"""Which words a masked language model expects in an English word's place."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch.nn import functional

from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.masked import REACH, Gap, MaskedModel
from auditkit.attack.perturb.networks import Ids, Network, loading


class Guesses(NamedTuple):
    """Log-probabilities over the vocabulary for a masked word."""

    # Having just read the sentence with the word in it (as in ConCat).
    prompted: torch.Tensor
    # From the surroundings alone.
    blind: torch.Tensor


class Guesser(MaskedModel):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device)
        self._embeddings = self.model.get_input_embeddings().weight.detach().cpu()
        self._centre = self._embeddings.mean(0)
        self.guess([Slot("A first ", "text", " shows that the model runs.")])

    def is_one_token(self, word: str) -> bool:
        ids = self.word_ids(word)
        return len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id

    def cosine(self, first: str, second: str) -> float:
        """The cosine of the two words' embeddings, without a context."""
        a, b = (self._embeddings[list(self.word_ids(word))].mean(0) - self._centre for word in (first, second))
        return float(functional.cosine_similarity(a, b, dim=0))

    def guess(self, slots: Sequence[Slot]) -> list[Guesses]:
        wrap, mask = self.tokenizer.build_inputs_with_special_tokens, self.tokenizer.mask_token_id
        gaps = []
        for slot in slots:
            before, word, after = tokens_of(self, slot)
            masked = [*before, mask, *after]
            for ids in (wrap([*before, *word, *after], masked), wrap(masked)):
                gaps.append(Gap(tuple(ids), ids.index(mask)))
        found = dict(self.fill(gaps))
        return [Guesses(found[prompted], found[blind]) for prompted, blind in zip(gaps[::2], gaps[1::2], strict=True)]


def tokens_of(network: Network, slot: Slot) -> tuple[Ids, Ids, Ids]:
    """The tokens before the slot's word, its own, and those after it."""
    return network.ids(slot.before.rstrip())[-REACH:], network.word_ids(slot.word), network.ids(slot.after)[:REACH]


@cache
def load_guesser(name: str, device: str) -> Guesser:
    with loading("masked model", name, "masked_model", "attack.synonyms=wordnet"):
        return Guesser(name, device)
