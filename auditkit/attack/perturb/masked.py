"""What a masked language model expects in a word's place, and the text that it reads there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import regex
import torch

from auditkit.attack.perturb.networks import Ids, Network
from auditkit.document import Document, Unit

# On each side. A bound keeps the cost of a text without full stops linear in its length.
_WORDS, _CHARACTERS = 12, 150
# The tokens that are read on each side of a word. Only emoji and rare scripts come near it.
REACH = 48
# A full stop after one or two letters with a capital is taken for an abbreviation's: "Dr. Lee".
_BREAK = regex.compile(r"(?<=(?<!\b(?:\p{Lu}\p{Ll}?|Mrs))[.!?…][\"'”’)]?)(?:\s|(?=\p{Lu}\p{Ll}))|\n\s*\n|</?\w+ ?/?>")

# Two rows of log-probabilities over the vocabulary. The first is "prompted": the model has just read the sentence with
# the word in it, as in ConCat. The second is "blind": it knows only the surroundings.
Guesses = tuple[torch.Tensor, torch.Tensor]


class Slot(NamedTuple):
    """A word, and the text on each side of it."""

    before: str
    word: str
    after: str

    def tokens(self, network: Network) -> tuple[Ids, Ids, Ids]:
        """The network's tokens before the word, the word's own, and those after it."""
        return network.ids(self.before.rstrip())[-REACH:], network.word_ids(self.word), network.ids(self.after)[:REACH]


def field_of(document: Document, unit: Unit) -> tuple[int, int]:
    """The start and the end of the field that holds the unit."""
    return next((start, end) for start, end in document.extents if unit.start <= end)


def slot_at(document: Document, unit: Unit) -> Slot:
    """The unit in lower case, with the rest of its sentence."""
    first, last = field_of(document, unit)
    before = _BREAK.split(document.text[first : unit.start][-_CHARACTERS:])[-1]
    after = _BREAK.split(document.text[unit.end : last][:_CHARACTERS])[0]
    before = " ".join(before.split()[-_WORDS:]) + " " * (before[-1:].isspace() and not before.isspace())
    after = " " * after[:1].isspace() + " ".join(after.split()[:_WORDS])
    if (before + after).isupper():
        before, after = before.lower(), after.lower()
    return Slot(before, unit.text.lower(), after.rstrip())


class MaskedModel(Network):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device, "AutoModelForMaskedLM", "masked language model")
        self._embeddings = self.model.get_input_embeddings().weight.detach()
        self._centre = self._embeddings.mean(0)
        self.guess([Slot("A first ", "text", " shows that the model runs.")])

    def guess(self, slots: Sequence[Slot]) -> list[Guesses]:
        """For each slot, what the model expects once the word is masked."""
        wrap = self.tokenizer.build_inputs_with_special_tokens
        inputs = []
        for slot in slots:
            before, word, after = slot.tokens(self)
            masked = [*before, self.tokenizer.mask_token_id, *after]
            inputs += [tuple(wrap([*before, *word, *after], masked)), tuple(wrap(masked))]
        rows = dict(self.read(inputs))
        return [(rows[prompted], rows[blind]) for prompted, blind in zip(inputs[::2], inputs[1::2], strict=True)]

    def is_one_token(self, word: str) -> bool:
        ids = self.word_ids(word)
        return len(ids) == 1 and ids[0] != self.tokenizer.unk_token_id

    def cosine(self, first: str, second: str) -> float:
        """The cosine of the two words' embeddings, without a context."""
        a, b = (self._embeddings[list(self.word_ids(word))].mean(0) - self._centre for word in (first, second))
        return float(torch.cosine_similarity(a, b, dim=0))

    def forward(self, ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The log-probability of every token of the vocabulary at each input's first mask."""
        places = (ids == self.tokenizer.mask_token_id).int().argmax(1)

        def keep_masks(_module: Any, _inputs: Any, output: Any) -> None:
            # The output layer costs about as much as the rest of the network, and only the mask needs it.
            output["last_hidden_state"] = output["last_hidden_state"].take_along_dim(places[:, None, None], dim=1)

        with self.model.base_model.register_forward_hook(keep_masks):
            return self.model(input_ids=ids, attention_mask=attention_mask).logits[:, 0].log_softmax(-1)
