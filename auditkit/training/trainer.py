"""From a labelled data set to a model folder that an audit opens."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console

from auditkit.errors import refusing
from auditkit.records.folder import check_unused
from auditkit.seeds import derive_seed
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.training.examples import Examples, load_examples
from auditkit.values import Value

TRAINING_FILE = "training.json"


class Training(Value):
    """`training.json`: how the model was made, and how it did on rows that it never saw."""

    dataset: str
    settings: dict[str, Any]
    classes: list[str]
    train_origin: str
    train_rows: int
    test_origin: str
    test_rows: int
    epochs: int
    learning_rate: float
    max_tokens: int
    macro_f1: float
    accuracy: float
    # What always answering the training rows' commonest class would score.
    majority_accuracy: float
    notices: list[str]


def train(
    data: DataSettings,
    settings: TrainSettings,
    folder: Path,
    console: Console | None = None,
    test_rows: int | None = None,
) -> Training:
    """Fine-tune a classifier on the data, write it into a new folder, and return how it did on so many test rows.

    The folder appears only once it is whole, so an interruption leaves nothing to take for a model.
    """
    check_unused(folder)
    examples = load_examples(data, settings)
    examples = replace(examples, test=examples.test[:test_rows])
    with refusing(f"Cannot write to {folder}", kind=OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".training-", dir=folder.parent)
    with scratch:
        draft = Path(scratch.name, "model")
        training = _fit(examples, str(data.dataset), settings, draft, console or Console(quiet=True))
        (draft / TRAINING_FILE).write_text(training.model_dump_json(indent=2) + "\n", encoding="utf-8")
        check_unused(folder)
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return training


def _fit(examples: Examples, dataset: str, settings: TrainSettings, folder: Path, console: Console) -> Training:
    import torch
    from sklearn.metrics import accuracy_score, f1_score

    from auditkit.training.fitting import Learner

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(derive_seed(settings.seed, "train"))
        learner = Learner(settings, examples)
        learner.fit(console)
    truth, predictions = [row.label for row in examples.test], learner.predict(examples.test)
    learner.network.save_pretrained(folder)
    # The tokenizer would otherwise be saved with the cut that was made for training.
    learner.tokenizer.backend_tokenizer.no_truncation()
    learner.tokenizer.save_pretrained(folder)
    commonest = Counter(row.label for row in examples.train).most_common(1)[0][0]
    return Training(
        dataset=dataset,
        settings=settings.model_dump(),
        classes=examples.classes,
        train_origin=examples.train_origin,
        train_rows=len(examples.train),
        test_origin=examples.test_origin,
        test_rows=len(truth),
        epochs=learner.epochs,
        learning_rate=learner.learning_rate,
        max_tokens=learner.max_tokens,
        macro_f1=f1_score(truth, predictions, average="macro", zero_division=0),
        accuracy=accuracy_score(truth, predictions),
        majority_accuracy=truth.count(commonest) / len(truth),
        notices=examples.notices,
    )
