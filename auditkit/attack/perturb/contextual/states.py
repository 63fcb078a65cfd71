"""How alike a network finds a word and its substitute, each read in the same sentence."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from auditkit.attack.perturb.contextual.slots import Slot

_BATCH_TOKENS = 768
# Tokens on each side of the word. Only emoji and other scripts come near it.
_REACH = 48
# In standard deviations. A few dimensions of a hidden state are huge for every word, and would decide any cosine.
_CLIP = 2.0

Ids = tuple[int, ...]


class Likeness(NamedTuple):
    """Cosines between the two words' hidden states, half way up the network and near its top."""

    middle: float
    late: float


class SlotEncoder:
    """Turns slots into a network's inputs and hidden states."""

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer, self._model = tokenizer, model
        self._ids = lru_cache(maxsize=16_384)(self._tokenize)

    def word_ids(self, word: str) -> Ids:
        # With a space before it, a word has the same tokens wherever it stands.
        return self._ids(" " + word)

    def pieces(self, slot: Slot, word: str) -> tuple[Ids, Ids, Ids]:
        return self._ids(slot.before.rstrip())[-_REACH:], self.word_ids(word), self._ids(slot.after)[:_REACH]

    def padded(self, batch: list[Ids]) -> dict[str, torch.Tensor]:
        padded = torch.tensor([ids + (-1,) * (len(batch[0]) - len(ids)) for ids in batch], device=self._model.device)
        mask = padded >= 0
        return {"input_ids": padded.where(mask, self._tokenizer.pad_token_id), "attention_mask": mask.long()}

    def compare(self, swaps: Sequence[tuple[Slot, str]]) -> list[Likeness]:
        pieces = [self.pieces(slot, word) for slot, substitute in swaps for word in (slot.word, substitute)]
        inputs = [tuple(self._tokenizer.build_inputs_with_special_tokens([*a, *b, *c])) for a, b, c in pieces]
        states = {ids: found for batch in batches(inputs) for ids, found in zip(batch, self._run(batch), strict=True)}
        # One special token comes first.
        own = [states[ids][:, 1 + len(a) :][:, : len(b)].mean(1) for ids, (a, b, _) in zip(inputs, pieces, strict=True)]
        cosines = (functional.cosine_similarity(*pair, dim=-1) for pair in zip(own[::2], own[1::2], strict=True))
        return [Likeness(*each.tolist()) for each in cosines]

    def _tokenize(self, text: str) -> Ids:
        return tuple(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    @torch.inference_mode()
    def _run(self, batch: list[Ids]) -> torch.Tensor:
        """By text, depth, token and dimension."""
        layers = self._model.base_model(**self.padded(batch), output_hidden_states=True).hidden_states
        chosen = torch.stack([layers[round((len(layers) - 1) * depth)] for depth in (0.5, 0.78)], dim=1)
        return functional.layer_norm(chosen, chosen.shape[-1:]).clamp(-_CLIP, _CLIP).cpu()


def batches(inputs: Sequence[Ids]) -> Iterator[list[Ids]]:
    """The distinct inputs, in batches of about one length, each with its longest first."""
    waiting = sorted(set(inputs), key=lambda ids: (-len(ids), ids))
    while waiting:
        size = max(1, _BATCH_TOKENS // len(waiting[0]))
        batch = [ids for ids in waiting[:size] if len(ids) >= 0.75 * len(waiting[0])]
        yield batch
        waiting = waiting[len(batch) :]
