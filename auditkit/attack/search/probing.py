"""Guesses at what edits would do to any explanation, from the model and the explanation's weights alone.

The top words are deleted in a balanced pattern, with and without an edit. The differences show how the edit shifts
each top word's effect on the model. Shifts add, so sets of edits can be planned without asking more. The guesses
only choose what is explained in full, and no explainer has to help.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import hadamard

from auditkit.arrays import Floats, Masks
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import words_of
from auditkit.attack.state import AttackState
from auditkit.metrics.similarity import rbo_credits
from auditkit.seeds import derive_seed

# Eight rows tell seven words' effects apart. 1 keeps a word.
_PATTERN = hadamard(8)[:, 1:]
# The pattern is run in one context for every candidate, and in this many for the shortlisted ones.
_CONTEXTS = 4
# A guessed weight is taken to be off by this share of a top word's, which rewards narrowing a margin too.
_DOUBT, _DRAWS = 0.15, 64

Plan = list[int]


class _Guess(NamedTuple):
    """What one candidate's edit does to each word's weight and to the whole text's score, and which words it is in."""

    weights: Floats
    whole: float
    edited: list[int]


class Prober:
    """The candidates of one round. Each differs from `current` by one step."""

    def __init__(self, state: AttackState, current: Variant, candidates: Sequence[Variant]) -> None:
        self._state, self._current, self._candidates = state, current, candidates
        evaluation = state.evaluate(current)
        assert evaluation is not None
        features = state.ranker.features(current)
        # A word that is not shown has a weight of 0, and may still rise.
        ranking = list(dict.fromkeys([*words_of(evaluation.ranking), *features]))
        self._rank = {word: rank for rank, word in enumerate(ranking)}
        self._unit_ranks = {
            at: self._rank.get(word, -1)
            for word, own in zip(features, current.ranked.sources, strict=True)
            for at in own
        }
        weights = np.mean([each.weights for each in evaluation.explanations], axis=0)
        largest = {features[at]: weights[at] for at in np.argsort(np.abs(weights))}
        best = np.array([largest[word] for word in ranking])
        self._weights = best
        self._top = min(len(self._weights), _PATTERN.shape[1])
        base = {word: rank for rank, word in enumerate(words_of(state.base.ranking))}
        ranks = [min(base.get(word, rank), len(best) - 1) for rank, word in enumerate(ranking)]
        self._base_ranks = np.array(ranks)
        self._generator = np.random.default_rng(derive_seed(state.task.seed, "probe"))
        doubt = _DOUBT * np.abs(self._weights[: self._top]).mean()
        self._errors = doubt * self._generator.standard_normal((_DRAWS, len(best)))
        self._guesses: dict[int, _Guess] = {}

    def ranked(self) -> list[int]:
        """All candidates, the most promising first, and each word's best before any word's second."""
        self._guesses = {index: self._guess(index, 1) for index in range(len(self._candidates))}
        order = sorted(self._guesses, key=lambda index: self._promise([index])[1:], reverse=True)
        seen: dict[tuple[int, ...], int] = {}
        turns = {}
        for index in order:
            place = tuple(self._candidates[index].touched)
            turns[index] = seen[place] = seen.get(place, 0) + 1
        return sorted(order, key=lambda index: (turns[index], not self._is_unforeseeable(index)))

    def proposals(self, shortlist: list[int], count: int) -> Iterator[list[Plan]]:
        """So many plans, then others should those fail. A plan lists the candidates whose edits to make together."""
        self._guesses = {index: self._guess(index, _CONTEXTS) for index in shortlist}
        room = self._state.budget - len(self._current.edits)
        singles = sorted(shortlist, key=lambda index: self._promise([index]), reverse=True)
        grown = sorted(
            (self._grow([index], singles, room) for index in singles[: 2 * count]), key=self._promise, reverse=True
        )
        plans = list({frozenset(plan): plan for plan in grown}.values())[:count]
        # A substitute that the model lifts into the top words is often rejected, so it goes alone.
        rising = [[index] for index in singles if not self._promise([index])[0]]
        if rising and not self._current.edits and rising[0] not in plans:
            plans = [*plans[: max(1, count - 1)], max(rising, key=lambda plan: self._promise(plan)[1])]
        unforeseeable = [index for index in singles if self._is_unforeseeable(index)][:count]
        plans += [self._grow([index], singles, room) for index in unforeseeable]
        yield plans
        if not self._current.edits:
            # The guesses know the model, not the explainer. So before giving up, show it every shortlisted edit.
            left = [index for index in singles if all(index not in plan for plan in plans)]
            while left:
                plan = self._filled(left, room)
                left = [index for index in left if index not in plan]
                yield [plan]

    def _is_unforeseeable(self, index: int) -> bool:
        """Another number of units can upset an explainer by itself. For a noisy one that is only another draw."""
        return len(self._candidates[index].document) != len(self._current.document) and not self._state.is_noisy

    def _grow(self, plan: Plan, others: list[int], room: int) -> Plan:
        """Add the edit that promises most, for as long as one promises more."""
        while len(plan) < room:
            longer = max(([*plan, each] for each in others if self._fits(each, plan)), key=self._promise, default=plan)
            if self._promise(longer) <= self._promise(plan):
                break
            plan = longer
        return plan

    def _filled(self, left: list[int], room: int) -> Plan:
        plan = left[:1]
        for index in left[1:]:
            if len(plan) < room and self._fits(index, plan) and self._promise([*plan, index])[0]:
                plan.append(index)
        return plan

    def _fits(self, index: int, plan: Plan) -> bool:
        new, *others = (set(self._candidates[each].touched) - set(self._current.touched) for each in (index, *plan))
        return index not in plan and all(new.isdisjoint(other) for other in others)

    def _promise(self, plan: Plan) -> tuple[bool, float, float]:
        """Whether the edits are likely to be allowed, the RBO that they would cost, and for ties their size."""
        guesses, state = [self._guesses[index] for index in plan], self._state
        shift = np.sum([each.weights for each in guesses], axis=0)
        weights = np.abs(self._weights + shift)
        ranks = np.argsort(np.argsort(-(weights + self._errors), kind="stable"))
        damage = 1 - self._credits[np.maximum(self._base_ranks, ranks)].sum(axis=1).mean()
        rises = any(
            (weights > weights[rank]).sum() < state.k <= rank
            for each in guesses
            for rank in each.edited
            if weights[rank] > abs(self._weights[rank])
        )
        moves = len(plan) > 1 and abs(self._moved + sum(each.whole for each in guesses)) > state.leeway
        return not (rises or moves), round(float(damage), 6), float(np.abs(shift).sum())

    def _guess(self, index: int, contexts: int) -> _Guess:
        candidate, task = self._candidates[index], self._state.task
        touched = candidate.holders(sorted(set(candidate.touched) - set(self._current.touched)))
        # The edit must be there to have an effect, so each context is taken as drawn or as its complement.
        blocks = [block for pair in self._blocks[:contexts] for block in [min(pair, key=lambda b: b[0, touched].sum())]]
        masks = np.concatenate(blocks)
        copies = self._current.ranked, candidate.ranked
        before, after = (task.on(each.document).score(each.masks_from(masks)) for each in copies)
        shift = np.zeros(len(self._weights))
        edited = sorted({self._unit_ranks.get(at, -1) for at in touched} - {-1})
        shift[edited] = (after - before).mean()
        shift[: self._top] = self._effects(after - before)
        whole = task.on(candidate.document).output[task.target] - task.output[task.target] - self._moved
        return _Guess(self._scale * shift, float(whole), edited)

    def _effects(self, scores: Floats) -> Floats:
        """Each top word's mean effect, from the scores of whole blocks."""
        return 2 * scores.reshape(-1, len(_PATTERN)).mean(axis=0) @ _PATTERN[:, : self._top] / len(_PATTERN)

    @cached_property
    def _blocks(self) -> list[tuple[Masks, Masks]]:
        """Masks of the original's units: the pattern, with a random half of the other words deleted or the rest."""
        ranks = np.array([self._unit_ranks.get(at, -1) for at in range(len(self._state.task.units))])
        is_top = (ranks >= 0) & (ranks < self._top)
        pattern = _PATTERN[:, ranks.clip(0, self._top - 1)] < 0
        halves = self._generator.random((_CONTEXTS, len(ranks))) < 0.5
        return [(np.where(is_top, pattern, half), np.where(is_top, pattern, ~half)) for half in halves]

    @cached_property
    def _scale(self) -> float:
        """From effects on the model's score to the explainer's weights."""
        current = self._current.ranked
        masks = current.masks_from(np.concatenate(self._blocks[0]))
        effects = np.linalg.norm(self._effects(self._state.task.on(current.document).score(masks)))
        return float(np.linalg.norm(self._weights[: self._top]) / effects) if effects else 1.0

    @cached_property
    def _moved(self) -> float:
        task = self._state.task
        return float(task.on(self._current.document).output[task.target] - task.output[task.target])

    @cached_property
    def _credits(self) -> Floats:
        return rbo_credits(len(self._weights), self._state.p)
