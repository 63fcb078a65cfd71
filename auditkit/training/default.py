"""The classifier that a named data set gets when the user names none: a small BERT, trained once and cached."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import constants
from rich.console import Console

from auditkit.data.named import DATASETS
from auditkit.errors import InputError, refusing
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.training.trainer import TRAINING_FILE, Training, train

# Long reviews are learnt in one epoch. The short texts of the other sets allow more rows or more epochs in less time.
_REVIEWS = TrainSettings(max_tokens=256, epochs=1, dropout=False)
RECIPES = {
    "imdb": _REVIEWS,
    "amazon": _REVIEWS,
    "sst2": TrainSettings(limit=40_000, epochs=1, dropout=False),
    "s2d": TrainSettings(),
    "gb": TrainSettings(),
    "hate": TrainSettings(limit=8_000),
}
# They give the accuracy to within about two points.
_TEST_ROWS = 2000


@dataclass(frozen=True)
class DefaultClassifier:
    dataset: str
    # Where its rows are read from.
    data: DataSettings
    # What `model.name` takes. Its name holds a hash of the data and the recipe, so later runs get the same weights.
    folder: Path

    @property
    def name(self) -> str:
        return f"a small BERT fine-tuned on {self.dataset}"

    def prepare(self, console: Console) -> str:
        """Train it unless the cache has it, and return the notice that tells a report's reader which model this is.

        Progress goes to the console. Of several processes that start together, one trains and the others wait.
        """
        record = self.folder / TRAINING_FILE
        if not record.is_file():
            advice = "Set HF_ASSETS_CACHE to a folder that you can write to, or name a model with --model."
            with refusing("Cannot keep the default classifier in the cache", advice, OSError):
                self._train(console)
        training = Training.model_validate_json(record.read_bytes())
        return (
            f"No model was named, so this audits {self.name}. Its accuracy is {training.accuracy:.1%} on "
            f"{training.test_rows:,} texts that it was not trained on. Name your own with --model."
        )

    def _train(self, console: Console) -> None:
        lock = FileLock(self.folder.with_suffix(".lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            console.out(f"Waiting for another run, which is training the classifier for {self.dataset}.")
            held = lock.acquire()
        with held:
            if (self.folder / TRAINING_FILE).is_file():
                return
            kept = f"This takes a few minutes, once. It is kept in {self.folder}."
            console.out(f"Training a small BERT on {self.dataset}. {kept}")
            # Only a clean-up of the cache leaves a folder without that file.
            shutil.rmtree(self.folder, ignore_errors=True)
            train(self.data, RECIPES[self.dataset], self.folder, console, _TEST_ROWS)


def default_classifier(data: DataSettings, model: str | None = None) -> DefaultClassifier | None:
    """Return the classifier for a named data set, which may not be trained yet, or None for any other data.

    It learns the set's own texts and labels, whichever split and columns are audited. `model` is the run's
    `model.name`: the result is also None if that is another model than this one.
    """
    name = next((name for name in RECIPES if data.dataset in {name, DATASETS[name].hub_id}), None)
    if name is None or data.config:
        return None
    cache = Path(constants.HF_ASSETS_CACHE).expanduser() / "auditkit" / "classifiers" / name
    if model is not None and Path(model).parent != cache:
        return None
    own = DataSettings(dataset=data.dataset, dir=data.dir, encoding=data.encoding)
    key = hashlib.sha256(_identity(name, own) + RECIPES[name].model_dump_json().encode()).hexdigest()
    folder = cache / key[:16]
    return DefaultClassifier(name, own, folder) if model is None or Path(model) == folder else None


def _identity(name: str, data: DataSettings) -> bytes:
    """Return what stands for the rows without reading them: the hub's id, or the hash of the local copy's files."""
    entry = DATASETS[name]
    copies = data.dir or os.environ.get("AUDITKIT_DATA")
    if not copies or data.dataset != name:
        return repr((entry.hub_id, entry.hub_options)).encode()
    folder = Path(copies).expanduser() / name
    training_files = sorted(folder.glob("train.*"))
    if not training_files:
        public = entry.default_model or "HUB_ID"
        raise InputError(
            f"The default classifier for {name} is trained on {folder / 'train.csv'}, which is missing. Put a copy "
            f"there, read the data from the hub with --dataset {entry.hub_id}, or name a model: --model {public}"
        )
    digest = hashlib.sha256(str(data.encoding).encode())
    for path in [*training_files, *sorted(folder.glob(f"{entry.split}.*"))]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()
