"""Texts of four fields on which the contextual substitutes were not tuned."""

import random
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from auditkit.data import open_source
from auditkit.document import count_words
from auditkit.settings.data import DataSettings

LABELS = Path(__file__).parents[1] / "scripts" / "substitute_labels.csv"
SPLITS = {"imdb": "short", "amazon": "test", "s2d": "test", "gb": "test"}
# The local copy of amazon has one split, so its later rows stand in for a training split.
_AMAZON_TUNING = 1600


def unseen_texts(data_dir: Path, dataset: str, words: Sequence[int]) -> list[str]:
    """All with a length in that range, in one random order."""
    labelled = pd.read_csv(LABELS).groupby("file")["row"]
    tuned = {text.strip() for file, rows in labelled for text in pd.read_csv(data_dir / str(file))["text"][rows]}
    source = open_source(DataSettings(dataset=dataset, split=SPLITS[dataset], dir=str(data_dir)))
    texts = sorted({row.text.strip() for row in source.rows() if dataset != "amazon" or row.index < _AMAZON_TUNING})
    random.Random(0).shuffle(texts)
    return [text for text in texts if text not in tuned and words[0] <= count_words(text) <= words[1]]
