"""The final pair explained again, without the search's luck or the steadiness that an explainer gets for free.

Two things would look steady and say nothing: ties, which always fall in text order, and a sampler whose own seed is
fixed.
"""

from itertools import permutations
from statistics import fmean
from typing import Any

import numpy as np

from auditkit.attack.padding import explain_padded, samples_at_random
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Entry, words_of
from auditkit.attack.state import AttackState
from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explanation
from auditkit.explainers.baselines import Occlusion
from auditkit.explainers.task import Task
from auditkit.metrics.intervals import average
from auditkit.metrics.shifts import absolute_change
from auditkit.records.schema import RankingPair
from auditkit.seeds import derive_seed

# Weights are tied if they differ by less than this share of the largest. A model's float32 answers are coarser.
_TIED_WEIGHTS, _TIED_EFFECTS = 1e-9, 1e-6


class FreshSeeds:
    """Explains the original under two seeds or more, and compares copies with that."""

    def __init__(self, state: AttackState) -> None:
        self._state = state
        count = state.settings.fresh_seeds
        self._fresh = [state.task.seeded(derive_seed(state.task.seed, "fresh", n)) for n in range(max(2, count))]
        # With one fresh seed, the audited explanation is the second that the noise needs.
        self._tasks = [self._fresh[0], state.task] if count == 1 else self._fresh
        explanations = [self._explain(state.original, task) for task in self._tasks]
        padded = self._padded_originals(explanations)
        # Whether the explainer ignores its seed, and still answers differently once its draws are shifted.
        self.has_fixed_draws = any(_differ(explanations[0], each) for each in padded)
        if self.has_fixed_draws:
            explanations = padded
        self.rankings = [self._rank(state.original, *each) for each in zip(self._tasks, explanations, strict=True)]
        self.noise = fmean(state.rbo(*pair) for pair in permutations(self.rankings, 2))

    def check(self, found: Variant) -> dict[str, Any]:
        """Returns the record's fields that compare the original with this copy under the new seeds."""
        state = self._state
        originals = [state.comparable(found, ranking) for ranking in self.rankings]
        if state.settings.fresh_seeds == 1:
            copy = self._copy(found, self._task_for_one_copy(), 2) if found.edits else originals[1]
            pairs, same_seed = [(originals[0], copy)], []
        else:
            numbered = enumerate(self._tasks, 1)
            copies = [self._copy(found, task, number) for number, task in numbered] if found.edits else originals
            pairs = [(originals[i], copies[j]) for i, j in permutations(range(len(copies)), 2)]
            same_seed = list(zip(originals, copies, strict=True))
        before, after = min(pairs, key=lambda pair: state.rbo(*pair))
        return {
            "fresh_rbo": average(state.rbo(*pair) for pair in pairs),
            "paired_rbo": average(state.rbo(*pair) for pair in same_seed),
            "paired_abs": average(absolute_change(*pair, state.k) for pair in same_seed),
            "least_alike": RankingPair(before=words_of(before), after=words_of(after), rbo=state.rbo(before, after)),
        }

    def _task_for_one_copy(self) -> Task:
        """A search that had only one copy to take has selected no noise, so that copy's explanation can stand."""
        state = self._state
        choices = [text for text in state.evaluations if not state.backed.get(text)]
        return state.task if len(choices) == 1 and state.settings.search_seeds == 1 else self._fresh[1]

    def _copy(self, variant: Variant, task: Task, padding: int) -> list[Entry]:
        state = self._state
        if self.has_fixed_draws:
            explanation = explain_padded(state.explainer, task.on(variant.ranked.document), padding)
        else:
            explanation = self._explain(variant, task)
        return state.comparable(variant, self._rank(variant, task, explanation))

    def _explain(self, variant: Variant, task: Task) -> Explanation:
        state = self._state
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        known = state.evaluate(variant) if task is state.task else None
        return known.explanation if known else explain(state.explainer, task.on(variant.ranked.document))

    def _padded_originals(self, explanations: list[Explanation]) -> list[Explanation]:
        """For a sampler that gave the same answer under every seed, an answer with other draws for each."""
        explainer = self._state.explainer
        ignores_seed = all(np.array_equal(each.weights, explanations[0].weights) for each in explanations)
        if not (ignores_seed and samples_at_random(explainer, *self._tasks[:2])):
            return []
        return [explain_padded(explainer, task, number) for number, task in enumerate(self._tasks, 1)]

    def _rank(self, variant: Variant, task: Task, explanation: Explanation) -> list[Entry]:
        """The ranking, with tied words in random order unless the model ties them too."""
        ranker = self._state.ranker
        if explanation.explicit_order is not None or ranker.as_paper:
            return ranker.rank(variant, explanation)
        features, groups = ranker.features(variant), _tied_groups(explanation)
        ties = [group for group in groups if len({features[position] for position in group}) > 1]
        if ties:
            effects = Occlusion().explain(task.on(variant.ranked.document)).weights
            for group in ties:
                # Equal pulls in opposite directions move a probability unequally, so each sign is judged alone.
                opposes = explanation.weights[group] < 0
                sides = [side for side in (effects[group][opposes], effects[group][~opposes]) if len(side)]
                if max(map(np.ptp, sides)) > _TIED_EFFECTS * np.abs(effects).max():
                    # By the original's word, so that an edit alone does not draw the order anew.
                    group.sort(key=lambda position: derive_seed(task.seed, "ties", features[position]))
        return ranker.rank(variant, explanation, [position for group in groups for position in group])


def _differ(first: Explanation, second: Explanation) -> bool:
    return bool(np.abs(second.weights - first.weights).max() > _TIED_EFFECTS * np.abs(first.weights).max())


def _tied_groups(explanation: Explanation) -> list[list[int]]:
    """The shown positions by falling size, with equal ones together in text order."""
    sizes, shown = np.abs(explanation.weights), explanation.shown
    steps = np.flatnonzero(-np.diff(sizes[shown]) > _TIED_WEIGHTS * sizes.max())
    return [sorted(group.tolist()) for group in np.split(shown, steps + 1)]
