"""How alike two words are to a model of natural language inference.

A masked model finds words alike that fit the same places, opposites too. This kind of model has learnt to part them.
"""

from collections.abc import Sequence
from functools import cache

import torch
from torch.nn import functional

from auditkit.arrays import CERTAIN
from auditkit.attack.perturb.contextual.guesses import tokens_of
from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.networks import Ids, Memo, Network, loading

# The layers whose hidden states are compared, as shares of the network's depth.
_DEPTHS = {"middle": 0.5, "late": 0.78}
# In standard deviations. A few dimensions of a hidden state are huge for every word, and would decide any cosine.
_CLIP = 2.0


class EntailmentModel(Network):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device, "AutoModelForSequenceClassification", "classifier")
        labels = {label.lower(): index for index, label in self.model.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError("none of its labels is 'entailment'")
        self._label = labels["entailment"]
        # For pairs of words, the log-odds that the second follows from the first.
        self.log_odds = Memo(self._judge, size=16_384)
        self.log_odds([("big", "large")])

    def likenesses(self, swaps: Sequence[tuple[Slot, str]]) -> list[dict[str, float]]:
        """For each slot and substitute, the cosines of the two words' hidden states in that sentence, by depth."""
        slots = [each for slot, substitute in swaps for each in (slot, slot._replace(word=substitute))]
        inputs, spans = [], []
        for slot in slots:
            before, word, after = tokens_of(self, slot)
            inputs.append(tuple(self.tokenizer.build_inputs_with_special_tokens([*before, *word, *after])))
            # One special token comes first.
            spans.append(slice(1 + len(before), 1 + len(before) + len(word)))
        states: dict[Ids, torch.Tensor] = {}
        for batch in self.batches(inputs, len):
            states.update(zip(batch, self._states(batch), strict=True))
        words = [states[ids][:, span].mean(1) for ids, span in zip(inputs, spans, strict=True)]
        cosines = (functional.cosine_similarity(*pair, dim=-1) for pair in zip(words[::2], words[1::2], strict=True))
        return [dict(zip(_DEPTHS, each.tolist(), strict=True)) for each in cosines]

    @torch.inference_mode()
    def _states(self, batch: list[Ids]) -> torch.Tensor:
        """The hidden states by text, depth, token and dimension."""
        layers = self.model.base_model(**self.padded(batch), output_hidden_states=True).hidden_states
        chosen = torch.stack([layers[round((len(layers) - 1) * depth)] for depth in _DEPTHS.values()], dim=1)
        return functional.layer_norm(chosen, chosen.shape[-1:]).clamp(-_CLIP, _CLIP).cpu()

    @torch.inference_mode()
    def _judge(self, pairs: list[tuple[str, str]]) -> list[float]:
        inputs = self.tokenizer(pairs, padding=True, return_tensors="pt").to(self.device)
        return self.model(**inputs).logits.softmax(-1)[:, self._label].logit(CERTAIN).tolist()


@cache
def load_entailment_model(name: str, device: str) -> EntailmentModel:
    with loading("entailment model", name, "entailment_model", "attack.synonyms=wordnet"):
        return EntailmentModel(name, device)
