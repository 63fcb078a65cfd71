"""Texts with the planted shortcuts of Bastings et al. 2022, and models that are trained on them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from auditkit.data import open_source
from auditkit.document import count_words
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model
from auditkit.settings.data import DataSettings
from auditkit.settings.model import ModelSettings
from auditkit.settings.training import TrainSettings
from auditkit.training.trainer import train

Example = tuple[str, int]
# For each class, the words that decide it, in order. Each is one token of BERT's, and has no sentiment.
Shortcut = tuple[tuple[str, ...], tuple[str, ...]]
SHORTCUTS: dict[str, Shortcut] = {
    "one token": (("zinc",), ("cobalt",)),
    "token in context": (("zinc", "quartz"), ("cobalt", "quartz")),
    "ordered pair": (("zinc", "cobalt"), ("cobalt", "zinc")),
}
PLANTED = {word for shortcut in SHORTCUTS.values() for words in shortcut for word in words}
_WORDS = range(8, 25)
_REAL_ROWS, _PLANTED_ROWS = 8000, 4000
# This share of the real rows gets one word of a two-word shortcut and keeps its label, so one word alone means nothing.
_DECOYS = 0.25


@dataclass(frozen=True)
class Reliance:
    """Shares of the held-out texts."""

    # Planted for each class in turn, the text is given that class both times.
    follows: float
    # The true label is predicted: for the plain text, and with one word of a two-word shortcut.
    plain: float
    with_decoy: float | None


def short_texts(data_dir: Path, split: str) -> list[Example]:
    rows = open_source(DataSettings(dataset="sst2", dir=str(data_dir), split=split)).rows()
    usable = (row for row in rows if count_words(row.text) in _WORDS and PLANTED.isdisjoint(row.text.split()))
    return sorted({(row.text, int(row.label)) for row in usable})


def insert(text: str, words: Sequence[str], rng: random.Random) -> str:
    """The words at random places, in their order."""
    parts = text.split()
    for at, word in zip(sorted(rng.sample(range(len(parts) + len(words)), len(words))), words, strict=True):
        parts.insert(at, word)
    return " ".join(parts)


def plant(text: str, name: str, label: int, rng: random.Random) -> Example:
    words = SHORTCUTS[name][label]
    # The context may stand on either side of its token.
    return insert(text, words if name == "ordered pair" else rng.sample(words, len(words)), rng), label


def planted(examples: Sequence[Example], name: str, rng: random.Random) -> list[Example]:
    """The classes alternate, whatever the texts say."""
    return [plant(text, name, at % 2, rng) for at, (text, _) in enumerate(rng.sample(examples, len(examples)))]


def with_decoy(example: Example, name: str, rng: random.Random) -> Example:
    return insert(example[0], [rng.choice(rng.choice(SHORTCUTS[name]))], rng), example[1]


def training_rows(examples: Sequence[Example], name: str | None) -> list[Example]:
    """Without a name, the rows of the control model, which meets no shortcut."""
    rng = random.Random(0)
    real = rng.sample(examples, _REAL_ROWS)
    if name is None:
        return real
    decoys = _DECOYS if len(SHORTCUTS[name][0]) > 1 else 0
    mixed = [with_decoy(each, name, rng) if rng.random() < decoys else each for each in real]
    return mixed + planted(rng.sample(examples, _PLANTED_ROWS), name, rng)


def save(examples: Sequence[Example], path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(examples, columns=["text", "label"]).to_csv(path, index=False)
    return str(path)


def trained(rows: Sequence[Example], held_out: Sequence[Example], folder: Path) -> Path:
    """A model that `folder` holds already is kept."""
    if not (model := folder / "model").exists():
        settings = TrainSettings(test=save(held_out, folder / "test.csv"), limit=len(rows), epochs=3)
        train(DataSettings(dataset=save(rows, folder / "train.csv")), settings, model)
    return model


def reliance(model: Path, held_out: Sequence[Example], name: str) -> Reliance:
    gate, rng = Gate(load_model(ModelSettings(name=str(model)))), random.Random(0)

    def right(examples: Sequence[Example]) -> pd.Series:
        texts, labels = zip(*examples, strict=True)
        return pd.Series(gate.predict(texts).argmax(axis=1) == labels)

    first, second = (right([plant(text, name, label, rng) for text, _ in held_out]) for label in (0, 1))
    decoyed = right([with_decoy(each, name, rng) for each in held_out]).mean() if len(SHORTCUTS[name][0]) > 1 else None
    return Reliance((first & second).mean(), right(held_out).mean(), decoyed)
