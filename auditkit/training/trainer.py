"""From a labelled data set to a model folder that an audit opens."""

import tempfile
from pathlib import Path
from statistics import mode
from typing import Any

from rich.console import Console

from auditkit.errors import refusing
from auditkit.records.folder import check_unused
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.training.examples import Examples, load_examples

TRAINING_FILE = "training.json"


class Training(Examples):
    """`training.json`: how the model was made, and how it did on rows that it never saw."""

    dataset: str
    settings: dict[str, Any]
    epochs: int
    learning_rate: float
    max_tokens: int
    macro_f1: float
    accuracy: float
    # What always answering the training rows' commonest class would score.
    majority_accuracy: float


def train(
    data: DataSettings, settings: TrainSettings, folder: Path, console: Console, test_rows: int | None = None
) -> Training:
    """Fine-tune a classifier on the data, write it into a new folder, and return how it did on so many test rows.

    The folder appears only once it is whole, so an interruption leaves nothing to take for a model.
    """
    check_unused(folder)
    examples, seen, unseen = load_examples(data, settings, test_rows)
    with refusing(f"Cannot write to {folder}", kind=OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".training-", dir=folder.parent)
    with scratch:
        from sklearn.metrics import accuracy_score, f1_score

        from auditkit.training.fitting import fine_tune, predict

        network, tokenizer, schedule = fine_tune(settings, seen, examples.classes, console)
        predictions = predict(network, tokenizer, unseen)
        truth, commonest = [row.label for row in unseen], mode(row.label for row in seen)
        training = Training(
            **examples.model_dump(),
            **schedule,
            dataset=str(data.dataset),
            settings=settings.model_dump(),
            macro_f1=f1_score(truth, predictions, average="macro", zero_division=0),
            accuracy=accuracy_score(truth, predictions),
            majority_accuracy=truth.count(commonest) / len(truth),
        )
        draft = Path(scratch.name, "model")
        network.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / TRAINING_FILE).write_text(training.model_dump_json(indent=2) + "\n", encoding="utf-8")
        check_unused(folder)
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return training
