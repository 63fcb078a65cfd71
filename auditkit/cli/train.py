"""`auditkit train`."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from auditkit.cli import options
from auditkit.errors import InputError
from auditkit.wording import count


def train(
    dataset: options.Dataset = None,
    split: Annotated[str | None, Option(metavar="NAME", help="The split to train on. Default: train.")] = None,
    test: Annotated[
        str | None,
        Option(metavar="SPLIT|FILE", help="The held-out rows. Default: the test split, else a fifth of each class."),
    ] = None,
    data_dir: options.DataDir = None,
    text_column: options.TextColumn = None,
    label_column: Annotated[str | None, Option(metavar="NAME", help="Default: found if obvious.")] = None,
    base: Annotated[
        str | None, Option(metavar="HUB_ID|FOLDER", help="The pretrained model. Default: a two-layer BERT, for a CPU.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder. Default: reports/models/DATASET.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="The most rows to train and test on. Default: 10,000.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Default: 2, or enough for 500 steps, up to 30.")] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Default: 32.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="Default: by the model's width.")] = None,
    max_tokens: Annotated[int | None, Option(metavar="N", help="Where training cuts texts. Default: 128.")] = None,
    seed: options.Seed = None,
    device: Annotated[str | None, Option(metavar="NAME", help="Default: CUDA or MPS if present, else cpu.")] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="data.KEY=VALUE", help="How the data is read. May be repeated.")
    ] = None,
) -> None:
    """Fine-tune a classifier on labelled data, and print its F1 on held-out rows."""
    given = dict(locals())

    from rich.console import Console

    from auditkit.settings.resolve import parse_assignments, resolve
    from auditkit.settings.training import TrainSettings
    from auditkit.training.trainer import train as train_model

    for key in parse_assignments(assignments or []):
        if not key.startswith("data."):
            raise InputError(f"train takes only data.KEY with --set, not {key!r}. See `auditkit train --help`.")
    settings = TrainSettings.from_options(given)
    data = resolve(options.choices(given)).data
    folder = out or Path("reports", "models", re.sub(r"[^\w-]+", "-", Path(data.dataset or "").stem) or "model")
    training = train_model(data, settings, folder, Console(stderr=True))
    lines = [
        *training.notices,
        f"Trained for {count(training.epochs, 'epoch')} on {training.train_rows:,} rows of {training.train_origin}.",
        f"Tested on {training.test_rows:,} rows of {training.test_origin}.",
        f"Macro-F1 {training.macro_f1:.3f}, accuracy {training.accuracy:.3f} over {len(training.classes)} classes. "
        f"Always answering the commonest class has accuracy {training.majority_accuracy:.3f}.",
        f"Audit it with --model {shlex.quote(str(folder))}",
    ]
    for line in lines:
        options.say(line)
