"""Rankings under seeds that the search never used, without the steadiness that an explainer gets for free.

Two things would look steady and say nothing: ties, which always fall in text order, and a sampler whose own seed is
fixed.
"""

from functools import cached_property

import numpy as np

from auditkit.arrays import Floats, Ints
from auditkit.attack.padding import explain_padded, samples_at_random
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entry
from auditkit.attack.state import AttackState
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explanation
from auditkit.explainers.occlusion import Occlusion
from auditkit.explainers.task import Task
from auditkit.metrics.noise import FreshCheck, fresh_check, one_pair_check
from auditkit.seeds import derive_seed

# Weights are tied if they differ by less than this share of the largest. A model's float32 answers are coarser.
_TIED_WEIGHTS, _TIED_EFFECTS = 1e-9, 1e-6


class FreshSeeds:
    def __init__(self, state: AttackState) -> None:
        self._state = state
        self._one_pair = state.settings.fresh_seeds == 1
        # The original's. With one pair of seeds, the search's own explanation is the second that the noise needs.
        self._tasks = [state.fresh_tasks[0], state.task] if self._one_pair else state.fresh_tasks

    def check(self, found: Variant) -> FreshCheck[list[Entry]]:
        """The noise is that of the original's own words, whichever of them an edit merged."""
        check = self._check(found)
        return check._replace(noise=self._check(self._state.original).noise) if found.edits else check

    def _check(self, found: Variant) -> FreshCheck[list[Entry]]:
        state = self._state
        originals = [state.comparable(found, ranking) for ranking in self.rankings]
        if self._one_pair:
            first, again = originals
            copy = self._copy(found, state.fresh_tasks[1], 2) if found.edits else again
            return one_pair_check(first, again, copy, state.rbo)
        if not found.edits:
            return fresh_check(originals, originals, state.rbo)
        copies = [self._copy(found, task, padding) for padding, task in enumerate(self._tasks, 1)]
        return fresh_check(originals, copies, state.rbo)

    @cached_property
    def rankings(self) -> list[list[Entry]]:
        """The original's, one for each seed."""
        return [self._rank(self._state.original, *each) for each in zip(self._tasks, self._originals, strict=True)]

    def _copy(self, variant: Variant, task: Task, padding: int) -> list[Entry]:
        state, edited = self._state, task.on(variant.ranked.document)
        explanation = (
            explain_padded(state.explainer, edited, padding) if self.has_fixed_draws else self._explain(edited)
        )
        return state.comparable(variant, self._rank(variant, task, explanation))

    def _rank(self, variant: Variant, task: Task, explanation: Explanation) -> list[Entry]:
        return self._state.ranker.rank(variant, explanation, self._untied(explanation, task, variant))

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
        return [self._explain(task) for task in self._tasks]

    @cached_property
    def _padded(self) -> list[Explanation]:
        state, first = self._state, self._by_seed[0].weights
        ignores_seed = all(np.array_equal(each.weights, first) for each in self._by_seed)
        if not (ignores_seed and samples_at_random(state.explainer, *self._tasks[:2])):
            return []
        return [explain_padded(state.explainer, task, number + 1) for number, task in enumerate(self._tasks)]

    def _explain(self, task: Task) -> Explanation:
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        return explain(self._state.explainer, task)

    def _untied(self, explanation: Explanation, task: Task, variant: Variant) -> list[int] | None:
        """The shown positions, with tied words in random order unless the model ties them too."""
        if explanation.explicit_order is not None or self._state.ranker.as_paper:
            return None
        features = self._state.ranker.features(variant)
        groups = _tied_groups(np.abs(explanation.weights), explanation.shown)
        for group in groups:
            if len({features[position] for position in group}) > 1:
                effects = Occlusion().explain(task.on(variant.ranked.document)).weights
                if np.ptp(effects[group]) > _TIED_EFFECTS * np.abs(effects).max():
                    # By the original's word, so that an edit alone does not draw the order anew.
                    group.sort(key=lambda position: derive_seed(task.seed, "ties", features[position]))
        return [position for group in groups for position in group]


def _tied_groups(sizes: Floats, shown: Ints) -> list[list[int]]:
    """The shown positions by falling size, with equal ones together in text order."""
    steps = np.flatnonzero(-np.diff(sizes[shown]) > _TIED_WEIGHTS * sizes.max())
    return [sorted(group.tolist()) for group in np.split(shown, steps + 1)]
