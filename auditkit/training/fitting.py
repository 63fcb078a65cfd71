"""The fine-tuning loop. Batches hold texts of like length, since on a CPU padding costs as much as text."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, get_linear_schedule_with_warmup
from transformers.utils import logging

from auditkit.acceleration import choose_device
from auditkit.data import Row
from auditkit.errors import InputError, describe
from auditkit.models.checkpoint import load_tokenizer
from auditkit.models.hub import locate
from auditkit.models.rotary import load_config
from auditkit.models.serving import cut_for
from auditkit.settings.training import TrainSettings

_FEWEST_STEPS, _MOST_EPOCHS = 500, 30
_WARM_UP = 0.1
# Rows are sorted by length within runs of this many batches, so a batch's company changes with each epoch.
_BATCHES_PER_RUN = 16

Encoded = list[dict[str, list[int]]]


@dataclass(frozen=True)
class Schedule:
    epochs: int
    steps: int
    learning_rate: float


class Learner:
    def __init__(self, settings: TrainSettings, classes: Sequence[str]) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.settings, self.device = settings, choose_device(settings.device)
        try:
            base = locate(settings.base).name
            config = load_config(base)
            config.id2label, config.label2id = dict(enumerate(classes)), {name: at for at, name in enumerate(classes)}
            config.problem_type = "single_label_classification"
            self.network = AutoModelForSequenceClassification.from_pretrained(
                base, config=config, ignore_mismatched_sizes=True
            ).to(self.device, torch.float32)
            self.tokenizer = load_tokenizer(base)
        except Exception as error:
            raise InputError(
                f"Cannot load the base model {settings.base!r}. Give --base a hub id that you can reach, or a folder "
                f"written by save_pretrained with its tokenizer. ({describe(error)})"
            ) from error
        # GPT-2 and its kind have no padding token.
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.network.config.pad_token_id = self.tokenizer.pad_token_id
        self._readable = cut_for(self.network, self.tokenizer, self.tokenizer.model_max_length).tokens
        self.max_tokens = min(settings.max_tokens, self._readable)

    def schedule(self, rows: int) -> Schedule:
        settings = self.settings
        batches = math.ceil(rows / settings.batch_size)
        epochs = settings.epochs or min(_MOST_EPOCHS, max(2, math.ceil(_FEWEST_STEPS / batches)))
        by_width = float(f"{5e-4 * min(1, 128 / self.network.config.hidden_size) ** 1.57:.1g}")
        return Schedule(epochs, epochs * batches, settings.learning_rate or by_width)

    def fit(self, rows: Sequence[Row], labels: Sequence[int], advance: Callable[[], None]) -> None:
        plan = self.schedule(len(rows))
        encoded = self._encode(rows, self.max_tokens)
        targets = torch.tensor(labels)
        optimiser = torch.optim.AdamW(self.network.parameters(), plan.learning_rate, fused=True)
        rates = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP * plan.steps), plan.steps)
        generator = np.random.default_rng(torch.initial_seed())
        self.network.train(self.settings.dropout)
        for _ in range(plan.epochs):
            for batch in self._batches(encoded, generator):
                loss = self.network(**self._pad(encoded, batch), labels=targets[batch].to(self.device)).loss
                if not loss.isfinite():
                    raise InputError(f"Training diverged. Give a --learning-rate below {plan.learning_rate:g}.")
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                optimiser.step()
                rates.step()
                optimiser.zero_grad()
                advance()

    @torch.inference_mode()
    def predict(self, rows: Sequence[Row]) -> list[int]:
        """Return each row's most likely class, from as much of its text as the network can read."""
        encoded = self._encode(rows, self._readable)
        predictions = np.zeros(len(rows), dtype=int)
        self.network.eval()
        for batch in self._batches(encoded, np.random.default_rng(0)):
            predictions[batch] = self.network(**self._pad(encoded, batch)).logits.argmax(dim=1).cpu().numpy()
        return predictions.tolist()

    def _encode(self, rows: Sequence[Row], max_tokens: int) -> Encoded:
        fields = [row.fields for row in rows]
        columns = self.tokenizer(fields, truncation=True, max_length=max_tokens)
        return [{name: column[at] for name, column in columns.items()} for at in range(len(rows))]

    def _batches(self, encoded: Encoded, generator: np.random.Generator) -> Iterator[list[int]]:
        size, order = self.settings.batch_size, generator.permutation(len(encoded)).tolist()
        batches = []
        for start in range(0, len(order), size * _BATCHES_PER_RUN):
            run = sorted(order[start : start + size * _BATCHES_PER_RUN], key=lambda at: len(encoded[at]["input_ids"]))
            batches += [run[at : at + size] for at in range(0, len(run), size)]
        return (batches[at] for at in generator.permutation(len(batches)))

    def _pad(self, encoded: Encoded, batch: list[int]) -> Any:
        return self.tokenizer.pad([encoded[at] for at in batch], return_tensors="pt").to(self.device)
