"""What a masked language model expects in a word's place, and how alike it finds two words there."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from auditkit.acceleration import choose_device
from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.networks import accelerate, fetch, loading

_BATCH_TOKENS = 512
# Tokens on each side of the word. Only emoji and other scripts come near it.
_REACH = 48
# In standard deviations. A few dimensions of a hidden state are huge for every word, and would decide any cosine.
_CLIP = 2.0

Ids = tuple[int, ...]


class Guesses(NamedTuple):
    """Log-probabilities over the vocabulary for a masked word."""

    # Having just read the sentence with the word in it (as in ConCat).
    prompted: torch.Tensor
    # From the surroundings alone.
    blind: torch.Tensor


class Likeness(NamedTuple):
    """Cosines between the hidden states of the sentence with the word and with its substitute."""

    early: float
    middle: float
    late: float
    # Of the other token that changes most.
    surroundings: float


class MaskedModel:
    def __init__(self, name: str, device: str) -> None:
        self._device = choose_device(device)
        self._encode = lru_cache(maxsize=16_384)(self._tokenize)
        with loading("masked model", name, "masked_model", "attack.synonyms=wordnet"):
            folder = fetch(name)
            from transformers import AutoModelForMaskedLM, AutoTokenizer
            from transformers.utils import logging

            self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
            # Most checkpoints hold a pooling layer too, and the library warns that it goes unused.
            verbosity = logging.get_verbosity()
            logging.set_verbosity_error()
            try:
                model = AutoModelForMaskedLM.from_pretrained(folder)
            finally:
                logging.set_verbosity(verbosity)
            if type(model).__name__ not in (model.config.architectures or []):
                raise ValueError("it was not saved as a masked language model")
            self._model = model.float().to(self._device).eval()
            self._embeddings = model.get_input_embeddings().weight.detach()
            self._centre = self._embeddings.mean(0)
            accelerate(self._model)
            self.guess([Slot("A first ", "text", " shows that the model runs.")])

    def token(self, word: str) -> int | None:
        """None for a word that the model knows only in pieces."""
        ids = self._encode(" " + word)
        return ids[0] if len(ids) == 1 and ids[0] != self._tokenizer.unk_token_id else None

    def word(self, token: int) -> str:
        return self._tokenizer.decode([token]).strip()

    def cosine(self, first: str, second: str) -> float:
        """Of the two words' embeddings, without a context."""
        a, b = (self._embeddings[list(self._encode(" " + word))].mean(0) - self._centre for word in (first, second))
        return float(functional.cosine_similarity(a, b, dim=0))

    def guess(self, slots: Sequence[Slot]) -> list[Guesses]:
        wrap, mask = self._tokenizer.build_inputs_with_special_tokens, self._tokenizer.mask_token_id
        inputs = []
        for slot in slots:
            before, word, after = self._pieces(slot, slot.word)
            masked = [*before, mask, *after]
            inputs += [tuple(wrap([*before, *word, *after], masked)), tuple(wrap(masked))]
        found = {}
        for batch in _batches(inputs):
            found.update(zip(batch, self._predict(batch), strict=True))
        return [Guesses(found[a], found[b]) for a, b in zip(inputs[::2], inputs[1::2], strict=True)]

    def compare(self, swaps: Sequence[tuple[Slot, str]]) -> list[Likeness]:
        pieces = [self._pieces(slot, word) for slot, substitute in swaps for word in (slot.word, substitute)]
        inputs = [tuple(self._tokenizer.build_inputs_with_special_tokens([*a, *b, *c])) for a, b, c in pieces]
        states = {}
        for batch in _batches(inputs):
            states.update(zip(batch, self._states(batch), strict=True))
        parts = [_split(states[ids], len(a), len(b), len(c)) for ids, (a, b, c) in zip(inputs, pieces, strict=True)]
        return [_likeness(*old, *new) for old, new in zip(parts[::2], parts[1::2], strict=True)]

    def _tokenize(self, text: str) -> Ids:
        return tuple(self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def _pieces(self, slot: Slot, word: str) -> tuple[Ids, Ids, Ids]:
        # With a space before it a word has the same token wherever it stands.
        return self._encode(slot.before.rstrip())[-_REACH:], self._encode(" " + word), self._encode(slot.after)[:_REACH]

    def _padded(self, batch: list[Ids]) -> dict[str, torch.Tensor]:
        padded = torch.tensor([ids + (-1,) * (len(batch[0]) - len(ids)) for ids in batch], device=self._device)
        mask = padded >= 0
        return {"input_ids": padded.where(mask, self._tokenizer.pad_token_id), "attention_mask": mask.long()}

    @torch.inference_mode()
    def _predict(self, batch: list[Ids]) -> torch.Tensor:
        inputs = self._padded(batch)
        is_mask = inputs["input_ids"] == self._tokenizer.mask_token_id

        def keep_masks(_module: Any, _inputs: Any, output: Any) -> None:
            # The output layer costs as much as half of the network, and only the mask needs it.
            output["last_hidden_state"] = output["last_hidden_state"][is_mask][:, None]

        with self._model.base_model.register_forward_hook(keep_masks):
            return self._model(**inputs).logits[:, 0].log_softmax(-1).cpu()

    @torch.inference_mode()
    def _states(self, batch: list[Ids]) -> torch.Tensor:
        """By text, depth, token and dimension."""
        layers = self._model.base_model(**self._padded(batch), output_hidden_states=True).hidden_states
        chosen = torch.stack([layers[round((len(layers) - 1) * depth)] for depth in (0.25, 0.58, 0.92)], dim=1)
        return functional.layer_norm(chosen, chosen.shape[-1:]).clamp(-_CLIP, _CLIP).cpu()


@cache
def load_masked_model(name: str, device: str) -> MaskedModel:
    return MaskedModel(name, device)


def _batches(inputs: Sequence[Ids]) -> Iterator[list[Ids]]:
    """The distinct inputs, longest first, so that little is padding."""
    waiting = sorted(set(inputs), key=lambda ids: (-len(ids), ids))
    while waiting:
        size = max(1, _BATCH_TOKENS // len(waiting[0]))
        batch = [ids for ids in waiting[:size] if len(ids) >= 0.85 * len(waiting[0])]
        yield batch
        waiting = waiting[len(batch) :]


def _split(states: torch.Tensor, before: int, word: int, after: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The word's mean state, and the states of the other tokens, among them the special one at each end."""
    start, end = 1 + before, 1 + before + word
    return states[:, start:end].mean(1), torch.cat([states[:, :start], states[:, end : end + after + 1]], dim=1)


def _likeness(word: torch.Tensor, rest: torch.Tensor, new_word: torch.Tensor, new_rest: torch.Tensor) -> Likeness:
    early, middle, late = functional.cosine_similarity(word, new_word, dim=-1).tolist()
    return Likeness(early, middle, late, float(functional.cosine_similarity(rest[-1], new_rest[-1], dim=-1).min()))
