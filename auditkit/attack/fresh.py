"""Rankings under seeds that the search never used, without the steadiness that an explainer gets for free.

Two things would look steady and say nothing: ties, which always fall in text order, and a sampler whose own seed is
fixed.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from auditkit.arrays import Floats, Ints
from auditkit.attack.padding import explain_padded, samples_at_random
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.state import AttackState
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explanation
from auditkit.explainers.occlusion import Occlusion
from auditkit.explainers.task import Task
from auditkit.seeds import derive_seed

# Weights are tied if they differ by less than this share of the largest. A model's float32 answers are coarser.
_TIED_WEIGHTS, _TIED_EFFECTS = 1e-9, 1e-6


class FreshSeeds:
    def __init__(self, state: AttackState) -> None:
        self._state, self._thorough = state, state.settings.noise_check == "full"

    def rankings(self, variant: Variant) -> list[list[str]]:
        """One for each seed."""
        state, rankings = self._state, []
        for number, task in enumerate(state.fresh_tasks):
            if not variant.edits:
                explanation = self._originals[number]
            elif self.has_fixed_draws:
                explanation = explain_padded(state.explainer, task.on(variant.ranked.document), number + 1)
            else:
                explanation = self._explain(task.on(variant.ranked.document))
            rankings.append(state.ranker.rank(variant, self._untied(explanation, task, variant)))
        return rankings

    @cached_property
    def has_fixed_draws(self) -> bool:
        """Whether the explainer ignores its seed, and still answers differently once its draws are shifted."""
        first = self._by_seed[0].weights
        return any(np.abs(each.weights - first).max() > _TIED_EFFECTS * np.abs(first).max() for each in self._padded)

    @property
    def _originals(self) -> list[Explanation]:
        return self._padded if self.has_fixed_draws else self._by_seed

    @cached_property
    def _by_seed(self) -> list[Explanation]:
        return [self._explain(task) for task in self._state.fresh_tasks]

    @cached_property
    def _padded(self) -> list[Explanation]:
        state, first = self._state, self._by_seed[0].weights
        ignores_seed = all(np.array_equal(each.weights, first) for each in self._by_seed)
        if not (self._thorough and ignores_seed and samples_at_random(state.explainer, *state.fresh_tasks[:2])):
            return []
        return [explain_padded(state.explainer, task, number + 1) for number, task in enumerate(state.fresh_tasks)]

    def _explain(self, task: Task) -> Explanation:
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        return explain(self._state.explainer, task)

    def _untied(self, explanation: Explanation, task: Task, variant: Variant) -> Explanation:
        """Tied words are put in random order, unless the model ties them too."""
        if not self._thorough or explanation.explicit_order is not None or self._state.ranker.as_paper:
            return explanation
        features, groups = self._state.ranker.features(variant), _tied_groups(explanation.weights)
        for group in groups:
            if len({features[position] for position in group}) > 1:
                effects = Occlusion().explain(task.on(variant.ranked.document)).weights
                if np.ptp(effects[group]) > _TIED_EFFECTS * np.abs(effects).max():
                    # By the original's word, so that an edit alone does not draw the order anew.
                    group.sort(key=lambda position: derive_seed(task.seed, "ties", features[position]))
        order: Ints = np.array([position for group in groups for position in group])
        return replace(explanation, explicit_order=order)


def _tied_groups(weights: Floats) -> list[list[int]]:
    """The positions by falling weight, with equal ones together in text order."""
    order = np.argsort(-weights, kind="stable")
    steps = np.flatnonzero(-np.diff(weights[order]) > _TIED_WEIGHTS * np.abs(weights).max())
    return [sorted(group.tolist()) for group in np.split(order, steps + 1)]
