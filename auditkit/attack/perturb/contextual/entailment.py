"""Whether one sentence follows from another, by a model of natural language inference."""

from collections.abc import Sequence
from functools import cache

import torch

from auditkit.acceleration import choose_device
from auditkit.arrays import CERTAIN
from auditkit.attack.perturb.contextual.states import SlotEncoder
from auditkit.attack.perturb.networks import Memo, accelerate, fetch, loading

_BATCH = 32
_MAX_TOKENS = 256


class EntailmentModel:
    def __init__(self, name: str, device: str) -> None:
        self._device = choose_device(device)
        self._known = Memo(self._run, size=16_384)
        with loading("entailment model", name, "entailment_model", "attack.synonyms=wordnet"):
            folder = fetch(name)
            from transformers import AutoModelForSequenceClassification, AutoTokenizer

            from auditkit.models.rotary import load_config

            self._tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
            self._model = (
                AutoModelForSequenceClassification.from_pretrained(folder, config=load_config(folder))
                .float()
                .to(self._device)
                .eval()
            )
            labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
            if "entailment" not in labels:
                raise ValueError("none of its labels is 'entailment'")
            self._label = labels["entailment"]
            accelerate(self._model)
            self.encoder = SlotEncoder(self._tokenizer, self._model)
            self.log_odds([("A first text shows that the model runs.", "The model runs.")])

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """That the second text of each pair follows from the first."""
        return self._known(pairs)

    @torch.inference_mode()
    def _run(self, pairs: list[tuple[str, str]]) -> list[float]:
        ordered = sorted(pairs, key=lambda pair: len(pair[0]))
        found: dict[tuple[str, str], float] = {}
        for start in range(0, len(ordered), _BATCH):
            batch = ordered[start : start + _BATCH]
            inputs = self._tokenizer(batch, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
            logits = self._model(**inputs.to(self._device)).logits
            found.update(zip(batch, logits.softmax(-1)[:, self._label].logit(CERTAIN).tolist(), strict=True))
        return [found[pair] for pair in pairs]


@cache
def load_entailment_model(name: str, device: str) -> EntailmentModel:
    return EntailmentModel(name, device)
