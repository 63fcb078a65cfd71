"""Sentence encoders, and the similarity of two texts under one."""

import math
import os
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from auditkit.acceleration import choose_device
from auditkit.arrays import Floats
from auditkit.attack.perturb.networks import Memo, accelerate, loading
from auditkit.errors import InputError, describe
from auditkit.models.hub import fetch

_USE = "https://tfhub.dev/google/universal-sentence-encoder/4"
_BATCH = 32


class _Network(Protocol):
    def embed(self, texts: list[str]) -> list[Floats]: ...

    def fits(self, text: str) -> bool: ...


class Encoder:
    def __init__(self, name: str, device: str) -> None:
        with loading("sentence encoder", name, "encoder"):
            self._network: _Network = _TfHub(name) if _is_tfhub(name) else _SentenceTransformer(name, device)
            self._embed = Memo(self._network.embed, size=4096)
            self._embed(["A first text shows that the model runs."])

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Texts beyond the encoder's context are cut alike; their cosine is the mean over the pieces."""
        pieces = [self._cut(*pair) for pair in pairs]
        texts = [text for cut in pieces for pair in cut for text in pair]
        vectors = dict(zip(texts, self._embed(texts), strict=True))
        return [float(np.mean([_cosine(vectors[a], vectors[b]) for a, b in cut])) for cut in pieces]

    def _cut(self, first: str, second: str) -> list[tuple[str, str]]:
        if self._network.fits(first) and self._network.fits(second):
            return [(first, second)]
        if min(len(first), len(second)) < 2:
            return [(first, second)]
        return [pair for halves in zip(_halves(first), _halves(second), strict=True) for pair in self._cut(*halves)]


def _halves(text: str) -> list[str]:
    """Cut by words where it has them, so that a swap leaves the other half as it was."""
    words = text.split()
    parts, glue = (words, " ") if len(words) > 1 else (list(text), "")
    return [glue.join(parts[a:b]) for a, b in pairwise([0, len(parts) // 2, len(parts)])]


def _cosine(first: Floats, second: Floats) -> float:
    lengths = float(np.linalg.norm(first) * np.linalg.norm(second))
    return float(np.clip(first @ second / lengths, -1, 1)) if lengths else 0.0


def _is_tfhub(name: str) -> bool:
    return name == "use" or "://" in name or (Path(name).expanduser() / "saved_model.pb").is_file()


class _SentenceTransformer:
    def __init__(self, name: str, device: str) -> None:
        chosen, folder = choose_device(device), fetch(name, "modules.json")
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(folder, device=str(chosen)).float().eval()
        self._model.tokenizer.split_special_tokens = True
        accelerate(self._model)

    def embed(self, texts: list[str]) -> list[Floats]:
        with torch.inference_mode():
            return list(self._model.encode(texts, batch_size=_BATCH, show_progress_bar=False).astype(np.float64))

    def fits(self, text: str) -> bool:
        return len(self._model.tokenizer(text, verbose=False)["input_ids"]) <= (self._model.max_seq_length or math.inf)


class _TfHub:
    def __init__(self, name: str) -> None:
        # TensorFlow would otherwise take all of a card's memory, and leave none to the audited model.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        try:
            import tensorflow_hub
        except ImportError as error:
            raise InputError(
                f"The sentence encoder {name!r} needs TensorFlow Hub: pip install tensorflow tensorflow-hub "
                f"'setuptools<81' ({describe(error)})."
            ) from error
        handle = _USE if name == "use" else name if "://" in name else str(Path(name).expanduser())
        self._model = tensorflow_hub.load(handle)

    def embed(self, texts: list[str]) -> list[Floats]:
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [vector for batch in batches for vector in np.asarray(self._model(batch), dtype=np.float64)]

    def fits(self, text: str) -> bool:
        return True
