"""What a masked language model expects in a word's place."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from auditkit.acceleration import choose_device
from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.contextual.states import Ids, SlotEncoder, batches
from auditkit.attack.perturb.networks import accelerate, fetch, loading


class Guesses(NamedTuple):
    """Log-probabilities over the vocabulary for a masked word."""

    # Having just read the sentence with the word in it (as in ConCat).
    prompted: torch.Tensor
    # From the surroundings alone.
    blind: torch.Tensor


class MaskedModel:
    def __init__(self, name: str, device: str) -> None:
        self._device = choose_device(device)
        with loading("masked model", name, "masked_model", "attack.synonyms=wordnet"):
            folder = fetch(name)
            from transformers import AutoModelForMaskedLM, AutoTokenizer
            from transformers.utils import logging

            from auditkit.models.rotary import load_config

            self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
            # Most checkpoints hold a pooling layer too, and the library warns that it goes unused.
            verbosity = logging.get_verbosity()
            logging.set_verbosity_error()
            try:
                model = AutoModelForMaskedLM.from_pretrained(folder, config=load_config(folder))
            finally:
                logging.set_verbosity(verbosity)
            if type(model).__name__ not in (model.config.architectures or []):
                raise ValueError("it was not saved as a masked language model")
            self._model = model.float().to(self._device).eval()
            self._embeddings = model.get_input_embeddings().weight.detach()
            self._centre = self._embeddings.mean(0)
            accelerate(self._model)
            self.encoder = SlotEncoder(self._tokenizer, self._model)
            self.guess([Slot("A first ", "text", " shows that the model runs.")])

    def token(self, word: str) -> int | None:
        """None for a word that the model knows only in pieces."""
        ids = self.encoder.word_ids(word)
        return ids[0] if len(ids) == 1 and ids[0] != self._tokenizer.unk_token_id else None

    def word(self, token: int) -> str:
        return self._tokenizer.decode([token]).strip()

    def cosine(self, first: str, second: str) -> float:
        """Of the two words' embeddings, without a context."""
        a, b = (self._embeddings[list(self.encoder.word_ids(word))].mean(0) - self._centre for word in (first, second))
        return float(functional.cosine_similarity(a, b, dim=0))

    def guess(self, slots: Sequence[Slot]) -> list[Guesses]:
        wrap, mask = self._tokenizer.build_inputs_with_special_tokens, self._tokenizer.mask_token_id
        inputs = []
        for slot in slots:
            before, word, after = self.encoder.pieces(slot, slot.word)
            masked = [*before, mask, *after]
            inputs += [tuple(wrap([*before, *word, *after], masked)), tuple(wrap(masked))]
        found: dict[Ids, torch.Tensor] = {}
        for batch in batches(inputs):
            found.update(zip(batch, self._predict(batch), strict=True))
        return [Guesses(found[a], found[b]) for a, b in zip(inputs[::2], inputs[1::2], strict=True)]

    @torch.inference_mode()
    def _predict(self, batch: list[Ids]) -> torch.Tensor:
        inputs = self.encoder.padded(batch)
        is_mask = inputs["input_ids"] == self._tokenizer.mask_token_id

        def keep_masks(_module: Any, _inputs: Any, output: Any) -> None:
            # The output layer costs as much as half of the network, and only the mask needs it.
            output["last_hidden_state"] = output["last_hidden_state"][is_mask][:, None]

        with self._model.base_model.register_forward_hook(keep_masks):
            return self._model(**inputs).logits[:, 0].log_softmax(-1).cpu()


@cache
def load_masked_model(name: str, device: str) -> MaskedModel:
    return MaskedModel(name, device)
