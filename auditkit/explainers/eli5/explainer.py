"""eli5's TextExplainer as XAIFooler's authors set it up: a balanced logistic regression on the samples' words.

It does not call the library, which is too slow for an attack. For the same samples and labels, the weights are within
1e-4 of the library's.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.errors import Skip
from auditkit.explainers.base import Explanation
from auditkit.explainers.eli5.sampling import Neighbourhood, draw_labels, feature_of, sample
from auditkit.explainers.task import Task
from auditkit.settings.explainers import LimeSettings


@dataclass(frozen=True)
class Eli5:
    settings: LimeSettings

    def explain(self, task: Task) -> Explanation:
        if not any(unit.is_word and feature_of(unit.text) for unit in task.units):
            raise Skip(reasons.ELI5_NO_WORDS)
        model = task.gate.model
        near = sample(task.document, self.settings.samples, 2 if model.multi_label else len(model.classes), task.seed)
        if not near.counts.any():
            raise Skip(reasons.ELI5_NO_SAMPLES)
        outputs = task.gate.corrupted(task.document, near.masks, "delete")
        if task.mode == "regression":
            return Explanation(_ridge_weights(near, task.scores_of(outputs)))
        return Explanation(task.orient(_logistic_weights(near, *task.as_choice(outputs))))


def _logistic_weights(near: Neighbourhood, outputs: Floats, target: int) -> Floats:
    """Return each unit's coefficient for the target times its word's count, given the samples' probabilities."""
    labels = draw_labels(outputs, near.randomness)
    # eli5 has a row for each drawn label. One row for each sample and class, weighted by its draws, gives the same fit.
    mass = (labels[:, :, None] == np.arange(outputs.shape[1])).sum(axis=1) * near.similarity[:, None]
    totals = mass.sum(axis=0)
    drawn = np.flatnonzero(totals).tolist()
    if len(drawn) < 2:
        raise Skip(reasons.ELI5_ONE_CLASS)
    if target not in drawn:
        raise Skip(reasons.ELI5_CLASS_ABSENT)
    rows, classes = np.nonzero(mass)
    balanced = mass[rows, classes] * totals.sum() / (len(drawn) * totals[classes])
    coefficients = LogisticRegression(max_iter=300).fit(near.counts[rows], classes, balanced).coef_
    if len(drawn) == 2:
        coefficients = np.concatenate([-coefficients, coefficients])
    return near.spread @ coefficients[drawn.index(target)]


def _ridge_weights(near: Neighbourhood, scores: Floats) -> Floats:
    """Return each unit's coefficient in LIME's ridge regression on the samples' scores, since eli5 has none."""
    present = near.counts / near.spread.max(axis=0)
    ridge = Ridge().fit(present, scores, sample_weight=near.similarity)
    return (near.spread > 0) @ ridge.coef_
