"""eli5's TextExplainer as XAIFooler's authors set it up: a balanced logistic regression on the samples' words.

It does not call the library, which is too slow for an attack. For the same samples and labels, the weights are within
1e-4 of the library's.
"""

from collections.abc import Sequence

import numpy as np
import regex
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression, Ridge

from auditkit import reasons
from auditkit.arrays import Floats, Ints
from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.settings.explainers import LimeSettings

# eli5 turns each sample's probabilities into this many drawn labels.
_LABELS_PER_SAMPLE = 10
# eli5 keeps this share of the samples out of the fit. They cannot change a weight, so they are never drawn.
_HELD_OUT = 0.3
# Two characters or more, except in scripts without case, where one may be a whole word.
_TERM = regex.compile(r"\w\w+|\p{Lo}")


def eli5(task: Task, settings: LimeSettings) -> Explanation:
    if not any(unit.is_word and feature_of(unit.text) for unit in task.units):
        raise Skip(reasons.ELI5_NO_WORDS)
    classes = 2 if task.gate.model.multi_label else len(task.gate.model.classes)
    near = Neighbourhood(task.document, settings.samples, classes, task.seed)
    if not near.counts.any():
        raise Skip(reasons.ELI5_NO_SAMPLES)
    outputs = task.gate.corrupted(task.document, near.masks, "delete")
    if task.mode != "regression":
        return Explanation(task.orient(near.logistic_weights(*task.as_choice(outputs))))
    # eli5 has no regression, so this is LIME's.
    present = near.counts / near.spread.max(axis=0)
    ridge = Ridge().fit(present, task.scores_of(outputs), sample_weight=near.similarity)
    return Explanation((near.spread > 0) @ ridge.coef_)


class Neighbourhood:
    """Samples around a document. Each lacks from one to all of its distinct words, each number equally often.

    As in eli5, the draws run over the sorted words. So a swap deals other masks to the words that it passes there.
    """

    def __init__(self, document: Document, samples: int, classes: int, seed: int) -> None:
        generator, size = np.random.default_rng(seed), samples - int(np.ceil(_HELD_OUT * samples))
        words = [unit.text if unit.is_word else None for unit in document.units]
        occurrences = _one_hot(words)
        features = _one_hot([word and feature_of(word) for word in words])
        distinct = occurrences.shape[1]
        removed = generator.integers(1, distinct, size, endpoint=True)
        deleted = generator.permuted(np.arange(distinct) < removed[:, None], axis=1)
        self.masks = deleted @ occurrences.T > 0
        # The cosine of each sample's set of words with the text's.
        left = distinct - removed
        self.similarity = left / np.sqrt((distinct + 1e-6) * (left + 1e-6))
        # Samples by features: the occurrences that are left.
        self.counts = ~self.masks @ features
        # Units by features: the feature's count in the text where the unit is that feature, and 0 elsewhere.
        self.spread = features * features.sum(axis=0)
        self._randomness = 1 / generator.standard_exponential((size, _LABELS_PER_SAMPLE, classes))

    def labels(self, outputs: Floats) -> Ints:
        """Draw a row of labels for each sample. By the Gumbel-max trick, a small change in the outputs moves few."""
        return (outputs[:, None, :] * self._randomness).argmax(axis=2)

    def logistic_weights(self, outputs: Floats, target: int) -> Floats:
        """Return each unit's coefficient for the target times its word's count, given the samples' probabilities."""
        # eli5 has a row for each drawn label. One for each sample and class, weighted by its draws, gives the same fit.
        draws = (self.labels(outputs)[:, :, None] == np.arange(outputs.shape[1])).sum(axis=1)
        mass = draws * self.similarity[:, None]
        totals = mass.sum(axis=0)
        drawn = np.flatnonzero(totals).tolist()
        if len(drawn) < 2:
            raise Skip(reasons.ELI5_ONE_CLASS)
        if target not in drawn:
            raise Skip(reasons.ELI5_CLASS_ABSENT)
        rows, classes = np.nonzero(mass)
        balanced = mass[rows, classes] * totals.sum() / (len(drawn) * totals[classes])
        coefficients = LogisticRegression(max_iter=300).fit(self.counts[rows], classes, balanced).coef_
        if len(drawn) == 2:
            coefficients = np.concatenate([-coefficients, coefficients])
        return self.spread @ coefficients[drawn.index(target)]


def feature_of(word: str) -> str | None:
    """Return the word as eli5 counts it, or None for a stop word or a single letter."""
    lowered = word.lower()
    return lowered if any(term not in ENGLISH_STOP_WORDS for term in _TERM.findall(lowered)) else None


def _one_hot(keys: Sequence[str | None]) -> Floats:
    """Return a row for each key, and a column for each distinct one in sorted order. The row of None is all 0."""
    columns = {key: column for column, key in enumerate(sorted(set(filter(None, keys))))}
    return np.equal.outer([columns.get(key or "", -1) for key in keys], range(len(columns))).astype(float)
