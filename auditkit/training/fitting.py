"""The fine-tuning loop. Batches hold texts of like length, since on a CPU padding costs as much as text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from rich.console import Console
from transformers import get_linear_schedule_with_warmup

from auditkit.acceleration import choose_device
from auditkit.data import Row
from auditkit.errors import InputError, refusing
from auditkit.models.checkpoint import load_network, load_tokenizer
from auditkit.models.hub import locate
from auditkit.models.networks import cut_for
from auditkit.models.rotary import load_config
from auditkit.progress import show_progress
from auditkit.settings.training import TrainSettings
from auditkit.training.examples import Examples

_FEWEST_STEPS, _MOST_EPOCHS = 500, 30
_WARM_UP = 0.1
# Rows are sorted by length within runs of this many batches, so a batch's company changes with each epoch.
_BATCHES_PER_RUN = 16


class Learner:
    """The base model with a new head, and the epochs, learning rate and text length with which it is trained."""

    def __init__(self, settings: TrainSettings, examples: Examples) -> None:
        self._settings, self._examples, device = settings, examples, choose_device(settings.device)
        advice = "Give --base a hub id that you can reach, or a folder written by save_pretrained with its tokenizer."
        with refusing(f"Cannot load the base model {settings.base!r}", advice):
            base = locate(settings.base).name
            config = load_config(base)
            config.id2label = dict(enumerate(examples.classes))
            config.label2id = {name: index for index, name in config.id2label.items()}
            config.problem_type = "single_label_classification"
            self.network = load_network(base, config, ignore_mismatched_sizes=True)[0].to(device, torch.float32)
            self.tokenizer = load_tokenizer(base)
        # GPT-2 and its kind have no padding token.
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.network.config.pad_token_id = self.tokenizer.pad_token_id
        self._readable = cut_for(self.network, self.tokenizer, self.tokenizer.model_max_length).tokens
        self.max_tokens = min(settings.max_tokens, self._readable)
        steps = math.ceil(len(examples.train) / settings.batch_size)
        self.epochs = settings.epochs or min(_MOST_EPOCHS, max(2, math.ceil(_FEWEST_STEPS / steps)))
        by_width = float(f"{5e-4 * min(1, 128 / config.hidden_size) ** 1.57:.1g}")
        self.learning_rate = settings.learning_rate or by_width

    def fit(self, console: Console) -> None:
        """Train on the training rows, in an order that follows from torch's seed. Progress goes to the console."""
        rows = self._examples.train
        encoded = self._encode(rows, self.max_tokens)
        targets = torch.tensor([self.network.config.label2id[row.label] for row in rows])
        generator = np.random.default_rng(torch.initial_seed())
        batches = [batch for _ in range(self.epochs) for batch in self._batches(encoded, generator)]
        optimiser = torch.optim.AdamW(self.network.parameters(), self.learning_rate, fused=True)
        rates = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP * len(batches)), len(batches))
        self.network.train(self._settings.dropout)
        with show_progress(len(batches), console, "Training") as advance:
            for batch in batches:
                loss = self.network(**self._pad(encoded, batch), labels=targets[batch].to(self.network.device)).loss
                if not loss.isfinite():
                    raise InputError(f"Training diverged. Give a --learning-rate below {self.learning_rate:g}.")
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                optimiser.step()
                rates.step()
                optimiser.zero_grad()
                advance()

    @torch.inference_mode()
    def predict(self, rows: Sequence[Row]) -> list[str]:
        """Return each row's most likely class, from as much of its text as the network can read."""
        encoded = self._encode(rows, self._readable)
        predictions = np.zeros(len(rows), dtype=int)
        self.network.eval()
        for batch in self._batches(encoded, np.random.default_rng(0)):
            predictions[batch] = self.network(**self._pad(encoded, batch)).logits.argmax(dim=1).cpu().numpy()
        return [self._examples.classes[index] for index in predictions]

    def _encode(self, rows: Sequence[Row], max_tokens: int) -> Any:
        columns = self.tokenizer([row.fields for row in rows], truncation=True, max_length=max_tokens)
        return [{name: column[at] for name, column in columns.items()} for at in range(len(rows))]

    def _batches(self, encoded: Any, generator: np.random.Generator) -> list[list[int]]:
        """Return the rows' indices in batches, for one epoch."""
        size, order = self._settings.batch_size, generator.permutation(len(encoded)).tolist()
        batches = []
        for start in range(0, len(order), size * _BATCHES_PER_RUN):
            run = sorted(order[start : start + size * _BATCHES_PER_RUN], key=lambda at: len(encoded[at]["input_ids"]))
            batches += [run[at : at + size] for at in range(0, len(run), size)]
        return [batches[at] for at in generator.permutation(len(batches))]

    def _pad(self, encoded: Any, batch: list[int]) -> Any:
        return self.tokenizer.pad([encoded[at] for at in batch], return_tensors="pt").to(self.network.device)
