"""eli5's bag-of-words sampler and vectoriser, on units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from auditkit.arrays import Floats, Ints, Masks
from auditkit.document import Document

# eli5 turns each sample's probabilities into this many drawn labels.
LABELS_PER_SAMPLE = 10
# eli5 keeps this share of the samples out of the fit. They cannot change a weight, so they are never drawn.
_HELD_OUT = 0.3
# Two characters or more, except in scripts without case, where one may be a whole word.
_TERM = regex.compile(r"\w\w+|\p{Lo}")


@dataclass(frozen=True)
class Neighbourhood:
    """The samples around one document."""

    masks: Masks
    similarity: Floats
    # Samples by features: the occurrences that are left.
    counts: Floats
    # Samples by labels by classes: the random numbers that choose the labels.
    randomness: Floats
    # Units by features: the feature's count in the text where the unit is that feature, and 0 elsewhere.
    spread: Floats


def feature_of(word: str) -> str | None:
    lowered = word.lower()
    return lowered if any(term not in ENGLISH_STOP_WORDS for term in _TERM.findall(lowered)) else None


def sample(document: Document, samples: int, classes: int, seed: int) -> Neighbourhood:
    """Draws over the sorted vocabulary, as eli5 does. So a swap deals other masks to the words that it passes there."""
    generator, size = np.random.default_rng(seed), samples - int(np.ceil(_HELD_OUT * samples))
    words = [unit.text if unit.is_word else None for unit in document.units]
    occurrences = _group(words)
    features = _group([word and feature_of(word) for word in words])
    deleted, similarity = _delete(occurrences.shape[1], size, generator)
    masks = deleted @ occurrences.T > 0
    randomness = 1 / generator.standard_exponential((size, LABELS_PER_SAMPLE, classes))
    return Neighbourhood(masks, similarity, ~masks @ features, randomness, features * features.sum(axis=0))


def draw_labels(probabilities: Floats, randomness: Floats) -> Ints:
    """Samples by labels. The Gumbel-max trick lets a small change in the probabilities change few labels."""
    return (probabilities[:, None, :] * randomness).argmax(axis=2)


def _group(keys: Sequence[str | None]) -> Floats:
    """Positions by distinct keys, in sorted order."""
    columns = {key: column for column, key in enumerate(sorted(set(filter(None, keys))))}
    return np.equal.outer([columns.get(key or "", -1) for key in keys], range(len(columns))).astype(float)


def _delete(words: int, samples: int, generator: np.random.Generator) -> tuple[Masks, Floats]:
    """From one word to all are deleted, each number equally often. The similarity is the cosine of the word sets."""
    removed = generator.integers(1, words, samples, endpoint=True)
    left = words - removed
    similarity = left / np.sqrt((words + 1e-6) * (left + 1e-6))
    return generator.permuted(np.arange(words) < removed[:, None], axis=1), similarity
