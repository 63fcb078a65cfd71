"""How alike two words are to a model of natural language inference.

A masked model finds words alike that fit the same places, opposites too. This kind of model has learnt to part them.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from auditkit.arrays import CERTAIN
from auditkit.attack.perturb.contextual.pool import Candidate
from auditkit.attack.perturb.masked import Slot
from auditkit.attack.perturb.networks import Memo, Network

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
        for layer in self.model.modules():
            if self.model.config.model_type == "deberta-v2" and hasattr(layer, "pos_ebd_size"):
                layer.register_forward_pre_hook(partial(_near_distances, layer.pos_ebd_size), with_kwargs=True)
        # For pairs of words, the log-odds that the second follows from the first.
        self.log_odds = Memo(self._judge)
        self.log_odds([("big", "large")])

    def examine(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Adds to their evidence how alike the two words are in the sentence, and whether each entails the other."""
        swapped = [each.slot._replace(word=each.substitute) for each in candidates]
        states = self._states([each.slot for each in candidates] + swapped)
        entails = self.log_odds([(each.slot.word, each.substitute) for each in candidates])
        is_entailed = self.log_odds([(each.substitute, each.slot.word) for each in candidates])
        examined = []
        for i, each in enumerate(candidates):
            cosines = torch.cosine_similarity(states[each.slot], states[swapped[i]], dim=-1).tolist()
            found = dict(zip(_DEPTHS, cosines, strict=True), entails=entails[i], is_entailed=is_entailed[i])
            examined.append(each._replace(evidence=each.evidence | found))
        return examined

    def _states(self, slots: list[Slot]) -> dict[Slot, torch.Tensor]:
        """The mean hidden state of each slot's word, at each depth."""
        inputs, spans = {}, {}
        for slot in slots:
            before, word, after = slot.tokens(self)
            inputs[slot] = tuple(self.tokenizer.build_inputs_with_special_tokens([*before, *word, *after]))
            # One special token comes first.
            spans[slot] = slice(1 + len(before), 1 + len(before) + len(word))
        rows = dict(self.read(inputs.values()))
        return {slot: rows[ids][:, spans[slot]].mean(1) for slot, ids in inputs.items()}

    def forward(self, ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The hidden states by input, depth, token and dimension."""
        layers = self.model.base_model(ids, attention_mask=attention_mask, output_hidden_states=True).hidden_states
        chosen = torch.stack([layers[round((len(layers) - 1) * depth)] for depth in _DEPTHS.values()], dim=1)
        return functional.layer_norm(chosen, chosen.shape[-1:]).clamp(-_CLIP, _CLIP)

    @torch.inference_mode()
    def _judge(self, pairs: list[tuple[str, str]]) -> list[float]:
        inputs = self.tokenizer(pairs, padding=True, return_tensors="pt").to(self.device)
        return self.model(**inputs).logits.softmax(-1)[:, self._label].logit(CERTAIN).tolist()


def _near_distances(span: int, layer: Any, inputs: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Leaves DeBERTa only the distances that occur in the input. It would score each token against all 2 * span."""
    reach = min(span, inputs[0].shape[1])
    layer.pos_ebd_size = reach
    return inputs, options | {"rel_embeddings": options["rel_embeddings"][span - reach : span + reach]}
