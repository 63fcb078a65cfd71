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
from auditkit.metrics.similarity import absolute_change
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
        # Whether the explainer ignores its seed, and still answers differently once its draws are shifted.
        self.has_fixed_draws = False
        explanations = [self._explain(state.original, task) for task in self._tasks]
        first = explanations[0].weights
        ignores_seed = all(np.array_equal(each.weights, first) for each in explanations)
        if ignores_seed and samples_at_random(state.explainer, *self._tasks[:2]):
            padded = [explain_padded(state.explainer, task, number) for number, task in enumerate(self._tasks, 1)]
            if max(np.abs(each.weights - first).max() for each in padded) > _TIED_EFFECTS * np.abs(first).max():
                self.has_fixed_draws, explanations = True, padded
        self.rankings = [self._rank(state.original, *each) for each in zip(self._tasks, explanations, strict=True)]
        self.noise = fmean(state.rbo(*pair) for pair in permutations(self.rankings, 2))

    def check(self, found: Variant) -> dict[str, Any]:
        """Return the record's fields that compare this copy with the original."""
        state = self._state
        originals = state.comparable(found, *self.rankings)
        if state.settings.fresh_seeds == 1:
            # A search that had only one copy to take has selected no noise, so that copy's explanation can stand.
            choices = [text for text in state.evaluations if not state.backed.get(text)]
            task = state.task if len(choices) == 1 and state.settings.search_seeds == 1 else self._fresh[1]
            copy = self._ranking(found, task, 2) if found.edits else originals[1]
            pairs, same_seed = [(originals[0], copy)], []
        else:
            numbered = enumerate(self._tasks, 1)
            copies = [self._ranking(found, task, number) for number, task in numbered] if found.edits else originals
            pairs = [(originals[i], copies[j]) for i, j in permutations(range(len(copies)), 2)]
            same_seed = list(zip(originals, copies, strict=True))
        before, after = min(pairs, key=lambda pair: state.rbo(*pair))
        return {
            "fresh_rbo": average(state.rbo(*pair) for pair in pairs),
            "paired_rbo": average(state.rbo(*pair) for pair in same_seed),
            "paired_abs": average(absolute_change(*pair, state.k) for pair in same_seed),
            "least_alike": RankingPair(before=words_of(before), after=words_of(after), rbo=state.rbo(before, after)),
        }

    def _ranking(self, copy: Variant, task: Task, padding: int) -> list[Entry]:
        """Return the copy's ranking under the task's seed, in the words of both texts."""
        if self.has_fixed_draws:
            explanation = explain_padded(self._state.explainer, task.on(copy.ranked.document), padding)
        else:
            explanation = self._explain(copy, task)
        return self._state.comparable(copy, self._rank(copy, task, explanation))[0]

    def _explain(self, variant: Variant, task: Task) -> Explanation:
        state = self._state
        if not task.gate.model.deterministic:
            # The cache would hide the model's own noise, which a user meets too.
            task.gate.forget()
        known = state.evaluate(variant) if task is state.task else None
        return known.explanation if known else explain(state.explainer, task.on(variant.ranked.document))

    def _rank(self, variant: Variant, task: Task, explanation: Explanation) -> list[Entry]:
        """Return the explanation's ranking, with tied words in random order unless the model ties them too."""
        ranker = self._state.ranker
        if explanation.explicit_order is not None or ranker.as_paper:
            return ranker.rank(variant, explanation)
        # The shown positions by falling size, with equal ones together in text order.
        sizes, shown = np.abs(explanation.weights), explanation.shown
        steps = np.flatnonzero(-np.diff(sizes[shown]) > _TIED_WEIGHTS * sizes.max())
        groups = [sorted(group.tolist()) for group in np.split(shown, steps + 1)]
        features = ranker.features(variant)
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
