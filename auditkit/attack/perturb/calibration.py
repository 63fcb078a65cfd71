"""Thresholds for an encoder. Cosines mean different things under each, so all are set by the same labelled pairs."""

import re
from typing import NamedTuple

import numpy as np

from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.encoders import Encoder

_SWAP = re.compile(r"\[(\w+)>(\w+)\]")
# The share of harmless rewordings that δ lets through, and of misleading word pairs that the word threshold stops.
_SHARE = 0.95


class Thresholds(NamedTuple):
    text: float
    word: float


# What `calibrate` gives for these encoders.
CALIBRATED = {
    "sentence-transformers/distiluse-base-multilingual-cased-v1": Thresholds(0.88, 0.87),
}


def calibrate(encoder: Encoder) -> Thresholds:
    harmless = [(_SWAP.sub(r"\1", line), _SWAP.sub(r"\2", line)) for line in read_lines("harmless-texts.txt")]
    misleading = [pair for line in read_lines("misleading-pairs.txt") for pair in re.findall(r"(\w+)>(\w+)", line)]
    return Thresholds(
        text=round(float(np.quantile(encoder.cosines(harmless), 1 - _SHARE)), 2),
        word=round(float(np.quantile(encoder.cosines(misleading), _SHARE)), 2),
    )
