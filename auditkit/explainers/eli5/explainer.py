"""The explainer, and its guess at what other scores would give."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from auditkit import reasons
from auditkit.arrays import Floats, Ints
from auditkit.errors import Skip
from auditkit.explainers.base import Explanation, Samples
from auditkit.explainers.eli5.sampling import Neighbourhood, draw_labels, feature_of, sample
from auditkit.explainers.eli5.surrogate import adjust, balanced_mass, fit
from auditkit.explainers.lime import RidgeRefit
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
        scores = task.scores_of(outputs)
        refit = _ridge(near) if task.mode == "regression" else _logistic(task, near, *task.as_choice(outputs))
        explanation = Explanation(refit.weights) if isinstance(refit, _Logistic) else refit(scores)
        return replace(explanation, samples=Samples(near.masks, scores, "delete", refit, drawn=True))


@dataclass(frozen=True)
class _Logistic:
    """The fitted surrogate. A refit redraws the labels with the same randomness, and moves only the target's row."""

    near: Neighbourhood
    outputs: Floats
    design: Floats
    # The classes that were drawn, and a row of coefficients for each.
    seen: Ints
    coefficients: Floats
    target: int
    # What the target's probability is multiplied by to give the task's score.
    sign: float

    @cached_property
    def weights(self) -> Floats:
        return self._weigh(self._contrast[0])

    def __call__(self, scores: Floats) -> Explanation:
        own = np.clip(self.sign * scores, 0, 1)
        outputs = self._shares * (1 - own)[:, None]
        outputs[:, self.target] = own
        # A softmax's penalised coefficients sum to zero over the classes, so the others give up part of a change.
        kept = 1 if len(self.seen) == 2 else 1 - 1 / len(self.seen)
        return Explanation(self.weights + kept * self._weigh(self._adjusted(outputs) - self._unchanged))

    def _weigh(self, coefficients: Floats) -> Floats:
        return self.sign * (self.near.spread @ coefficients[:-1])

    def _adjusted(self, outputs: Floats) -> Floats:
        mass = _mass(self.near, outputs)
        return adjust(self.design, *self._contrast, mass[self.target], mass.sum(axis=0))

    @cached_property
    def _contrast(self) -> tuple[Floats, Floats]:
        """The target's coefficients as eli5 reports them, and the joint logit of the other classes per sample."""
        (own,), others = self.coefficients[self.seen == self.target], self.coefficients[self.seen != self.target]
        if len(others) == 1:
            return own - others[0], np.zeros(len(self.design))
        return own, logsumexp(others @ self.design.T, axis=0)

    @cached_property
    def _unchanged(self) -> Floats:
        return self._adjusted(self.outputs)

    @cached_property
    def _shares(self) -> Floats:
        """How the other classes divide what the target leaves."""
        others = self.outputs + 1e-12
        others[:, self.target] = 0
        return others / others.sum(axis=1, keepdims=True)


def _logistic(task: Task, near: Neighbourhood, outputs: Floats, target: int) -> _Logistic:
    mass = _mass(near, outputs)
    seen = np.flatnonzero(mass.any(axis=1))
    if len(seen) < 2:
        raise Skip(reasons.ELI5_ONE_CLASS)
    if target not in seen:
        raise Skip(reasons.ELI5_CLASS_ABSENT)
    design = np.column_stack([near.counts, np.ones(len(outputs))])
    sign = -1.0 if task.mode == "counterfactual" else 1.0
    return _Logistic(near, outputs, design, seen, fit(design, mass[seen]), target, sign)


def _mass(near: Neighbourhood, outputs: Floats) -> Floats:
    return balanced_mass(draw_labels(outputs, near.randomness), near.similarity, outputs.shape[1])


def _ridge(near: Neighbourhood) -> RidgeRefit:
    """eli5 has no regression, so its samples and features get LIME's surrogate. The empty column serves stop words."""
    present = np.column_stack([near.counts / near.spread.max(axis=0), np.zeros(len(near.counts))])
    return RidgeRefit(present, near.similarity, np.where(near.spread.any(axis=1), near.spread.argmax(axis=1), -1))
