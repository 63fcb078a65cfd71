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
from auditkit.models.gate import Gate
from auditkit.models.hub import locate
from auditkit.models.loading import load_model
from auditkit.models.networks import cut_for
from auditkit.models.rotary import load_config
from auditkit.progress import show_progress
from auditkit.seeds import derive_seed
from auditkit.settings.model import ModelSettings
from auditkit.settings.training import TrainSettings

_FEWEST_STEPS, _MOST_EPOCHS = 500, 30
_WARM_UP = 0.1
# Rows are sorted by length within runs of this many batches, so a batch's company changes with each epoch.
_BATCHES_PER_RUN = 16


@torch.random.fork_rng(devices=[])
def fine_tune(
    settings: TrainSettings, rows: Sequence[Row], classes: list[str], console: Console
) -> tuple[Any, Any, dict[str, Any]]:
    """Train the base model on the rows. Return it, its tokenizer, and the epochs, rate and length that were used."""
    torch.manual_seed(derive_seed(settings.seed, "train"))
    network, tokenizer = _load_base(settings, classes)
    max_tokens = min(settings.max_tokens, cut_for(network, tokenizer, tokenizer.model_max_length).tokens)
    steps = math.ceil(len(rows) / settings.batch_size)
    epochs = settings.epochs or min(_MOST_EPOCHS, max(2, math.ceil(_FEWEST_STEPS / steps)))
    rate = settings.learning_rate or float(f"{5e-4 * min(1, 128 / network.config.hidden_size) ** 1.57:.1g}")

    encoded = tokenizer([row.fields for row in rows], truncation=True, max_length=max_tokens)
    encoded["labels"] = [network.config.label2id[row.label] for row in rows]
    # The tokenizer would otherwise be saved with that cut.
    tokenizer.backend_tokenizer.no_truncation()
    lengths, generator = list(map(len, encoded["input_ids"])), np.random.default_rng(torch.initial_seed())
    batches = [batch for _ in range(epochs) for batch in _batches(lengths, settings.batch_size, generator)]

    optimiser = torch.optim.AdamW(network.parameters(), rate, fused=True)
    rates = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP * len(batches)), len(batches))
    network.train(settings.dropout)
    with show_progress(len(batches), console, "Training") as advance:
        for batch in batches:
            columns = {name: [column[at] for at in batch] for name, column in encoded.items()}
            loss = network(**tokenizer.pad(columns, return_tensors="pt").to(network.device)).loss
            if not loss.isfinite():
                raise InputError(f"Training diverged. Give a --learning-rate below {rate:g}.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            rates.step()
            optimiser.zero_grad()
            advance()
    return network, tokenizer, {"epochs": epochs, "learning_rate": rate, "max_tokens": max_tokens}


def predict(network: Any, tokenizer: Any, rows: Sequence[Row]) -> list[str]:
    """Return each row's most likely class, as an audit of the network finds it."""
    model = load_model(ModelSettings(), (network, tokenizer), pairs=rows[0].pair is not None)
    return [model.classes[scores.argmax()] for scores in Gate(model).predict([row.fields for row in rows])]


def _load_base(settings: TrainSettings, classes: list[str]) -> tuple[Any, Any]:
    """Return the base model on its device, with a new head for these classes, and its tokenizer."""
    device = choose_device(settings.device)
    advice = "Give --base a hub id that you can reach, or a folder written by save_pretrained with its tokenizer."
    with refusing(f"Cannot load the base model {settings.base!r}", advice):
        base = locate(settings.base).name
        config = load_config(base)
        config.id2label = dict(enumerate(classes))
        config.label2id = {name: index for index, name in config.id2label.items()}
        config.problem_type = "single_label_classification"
        network = load_network(base, config, ignore_mismatched_sizes=True)[0].to(device, torch.float32)
        tokenizer = load_tokenizer(base)
    # GPT-2 and its kind have no padding token.
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    network.config.pad_token_id = tokenizer.pad_token_id
    return network, tokenizer


def _batches(lengths: list[int], size: int, generator: np.random.Generator) -> list[list[int]]:
    """Return the indices of rows of these lengths in batches, for one epoch."""
    order, batches = generator.permutation(len(lengths)).tolist(), []
    for start in range(0, len(order), size * _BATCHES_PER_RUN):
        run = sorted(order[start : start + size * _BATCHES_PER_RUN], key=lengths.__getitem__)
        batches += [run[at : at + size] for at in range(0, len(run), size)]
    return [batches[at] for at in generator.permutation(len(batches))]
