"""Sentence encoders, and the similarity of two texts under one."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from auditkit.acceleration import choose_device
from auditkit.arrays import Floats
from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.networks import Memo, accelerated
from auditkit.errors import refusing
from auditkit.models.hub import fetch

_USE = "https://tfhub.dev/google/universal-sentence-encoder/4"
_BATCH = 32
_SWAP = re.compile(r"\[(\w+)>(\w+)\]")
# The share of harmless rewordings that δ lets through, and of misleading word pairs that the word threshold stops.
_SHARE = 0.95


class Encoder:
    """A sentence-transformers model, or TensorFlow Hub's for `use`, a URL or a SavedModel."""

    def __init__(self, name: str, device: str) -> None:
        self._is_tfhub = name == "use" or "://" in name or (Path(name).expanduser() / "saved_model.pb").is_file()
        self._model = _load_tfhub(name) if self._is_tfhub else _load_sentence_transformer(name, device)
        self._vectors = Memo(self._embed, size=4096)
        self._vectors(["A first text shows that the model runs."])

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The cosine of each pair. Texts beyond the encoder's context are cut alike, and get their pieces' mean."""
        pieces = [self._cut(*pair) for pair in pairs]
        texts = [text for cut in pieces for pair in cut for text in pair]
        vectors = dict(zip(texts, self._vectors(texts), strict=True))
        return [float(np.mean([vectors[a] @ vectors[b] for a, b in cut]).clip(-1, 1)) for cut in pieces]

    def calibrate(self) -> tuple[float, float]:
        """The lowest cosine for two texts and for two words. The same labelled pairs set them for every encoder."""
        harmless = [(_SWAP.sub(r"\1", line), _SWAP.sub(r"\2", line)) for line in read_lines("harmless-texts.txt")]
        misleading = re.findall(r"(\w+)>(\w+)", " ".join(read_lines("misleading-pairs.txt")))
        text = np.quantile(self.cosines(harmless), 1 - _SHARE)
        word = np.quantile(self.cosines(misleading), _SHARE)
        return round(float(text), 2), round(float(word), 2)

    def _embed(self, texts: list[str]) -> list[Floats]:
        """Vectors of length 1."""
        if self._is_tfhub:
            vectors = np.concatenate([self._model(texts[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)])
        else:
            vectors = self._model.encode(texts, batch_size=_BATCH, show_progress_bar=False)
        return list(normalize(vectors.astype(np.float64)))

    def _cut(self, first: str, second: str) -> list[tuple[str, str]]:
        """Halves both texts until each piece fits the encoder's context."""
        if self._is_tfhub or min(len(first), len(second)) < 2 or (self._fits(first) and self._fits(second)):
            return [(first, second)]
        return [pair for halves in zip(_halves(first), _halves(second), strict=True) for pair in self._cut(*halves)]

    def _fits(self, text: str) -> bool:
        return len(self._model.tokenizer(text, verbose=False)["input_ids"]) <= (self._model.max_seq_length or math.inf)


def _halves(text: str) -> tuple[str, str]:
    """Cuts between words if it can, so that a swap leaves the other half as it was."""
    words = text.split()
    parts, glue = (words, " ") if len(words) > 1 else (list(text), "")
    return glue.join(parts[: len(parts) // 2]), glue.join(parts[len(parts) // 2 :])


def _load_sentence_transformer(name: str, device: str) -> Any:
    chosen, folder = choose_device(device), fetch(name, "modules.json")
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folder, device=str(chosen)).float().eval()
    model.tokenizer.split_special_tokens = True
    return accelerated(model)


def _load_tfhub(name: str) -> Any:
    # TensorFlow would otherwise take all of a card's memory, and leave none to the audited model.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    advice = "Install it: pip install tensorflow tensorflow-hub 'setuptools<81'"
    with refusing(f"The sentence encoder {name!r} needs TensorFlow Hub", advice, ImportError):
        import tensorflow_hub
    return tensorflow_hub.load(_USE if name == "use" else os.path.expanduser(name))  # noqa: PTH111  (it may be a URL)
