"""`attack.screening=refit`: guesses from the samples that a built-in explainer shows. Format 1 runs resume with it.

A swap changes only the samples that hold the word. A few of those are run, the rest are shifted by the mean change
in the logit, and the explanation is refitted. Shifts add, so several swaps can be planned without running more.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from auditkit.arrays import Floats, Masks
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.search.expectation import Expectation
from auditkit.attack.state import AttackState
from auditkit.explainers.base import Explanation, Samples
from auditkit.seeds import derive_seed
from auditkit.settings.explainers import Corruption

_PER_WORD = 2
_EPSILON = 1e-7

# What a plan maximises, from the changed text and its guessed explanations.
_Aim = Callable[[Variant, Sequence[Explanation]], float]
# Whether the swaps would be allowed, the aim, and, for ties, how far they move the model.
_Promise = tuple[bool, float, float]


class _Effort(NamedTuple):
    """For each of the search's seeds: the samples on which every candidate is run, and the shortlisted ones."""

    first_rows: int
    second_rows: int
    shortlist: int
    # The share of `attack.finalists` that is explained in full.
    finalists: float


_DRAWN = _Effort(8, 40, 10, 1)
# Samples that a search chose decide the order one by one, so more of them are run, and each keeps its own shift.
# The guess is then close enough for half the finalists.
_CHOSEN = _Effort(15, 48, 8, 0.5)


class _Effect(NamedTuple):
    """One candidate's swap, and how it shifts the logit of the samples and of the whole text."""

    candidate: int
    position: int
    edit: Edit
    shift: float
    whole: float


class Refitter:
    """The candidates of one round. Each differs from `current` by one change."""

    def __init__(self, state: AttackState, current: Variant, candidates: Sequence[Variant]) -> None:
        self._state, self._current, self._candidates = state, current, candidates
        self._task = state.task.on(current.ranked.document)
        evaluation = state.evaluate(current)
        assert evaluation is not None
        self._samples = [each.samples for each in evaluation.explanations if each.samples]
        self._effort = _DRAWN if all(each.drawn for each in self._samples) else _CHOSEN
        self._changed = [_replaced(current.ranked, each.ranked) for each in candidates]
        self._deviations = np.zeros((len(candidates), len(self._samples[0].scores) if self._samples else 0))
        self._generator_seed = derive_seed(state.task.seed, "screen")

    def proposals(self, count: int) -> Iterator[list[list[int]]]:
        """So many plans, then others should those fail. A plan lists the candidates whose changes to make together."""
        if not self._samples or any(len(changed) != 1 for changed in self._changed):
            ranked = [[index] for index in sorted(range(len(self._candidates)), key=self._movement, reverse=True)]
            yield from (ranked[:count], ranked[count : 2 * count])
            return
        state, drawn = self._state, self._samples[0].drawn
        count = ceil(count * self._effort.finalists)
        expectation = Expectation(state, self._samples[0], self._generator_seed)
        rough = [self._effect(index, self._effort.first_rows) for index in range(len(self._candidates))]
        first, singles = self._plans(rough, expectation.damage, count)
        yield first
        if drawn and state.settings.require_drop and not self._current.edits:
            # As a rule those plans moved only the lower ranks, so aim at the top's closest pair.
            second, _ = self._plans(rough, self._overtaking, count)
            yield [plan for plan in second if plan not in first]
        yield [plan for plan in singles if plan not in first]

    def _plans(self, rough: list[_Effect], aim: _Aim, count: int) -> tuple[list[list[int]], list[list[int]]]:
        """The best sets of swaps, and the best single ones."""
        room = self._state.budget - len(self._current.edits)
        promise = partial(self._promise, aim=aim)

        def ranked(effects: list[_Effect]) -> list[_Effect]:
            return sorted(effects, key=lambda effect: promise([effect]), reverse=True)

        shortlist = _spread(ranked(rough), len(self._samples) * max(self._effort.shortlist, 2 * room))
        effects = ranked([self._effect(each.candidate, self._effort.second_rows) for each in shortlist])
        plans = sorted(
            (_grow(each, effects, room, promise) for each in effects[: 2 * count]), key=promise, reverse=True
        )
        distinct = {frozenset(plan): [each.candidate for each in plan] for plan in plans}
        return list(distinct.values())[:count], [[each.candidate] for each in effects[:count]]

    def _promise(self, plan: list[_Effect], aim: _Aim) -> _Promise:
        variant = self._current.with_all(effect.edit for effect in plan)
        if variant is None:
            return False, -np.inf, 0.0
        positions, shifts = [each.position for each in plan], np.array([each.shift for each in plan])
        values = [self._link(each.scores) + ~each.masks[:, positions] @ shifts for each in self._samples]
        values[0] += self._deviations[[each.candidate for each in plan]].sum(axis=0)
        refits = [each.refit(self._unlink(moved)) for each, moved in zip(self._samples, values, strict=True)]
        allowed = self._state.keeps_top(variant, self._state.ranker.rank(variant, refits[0]))
        return allowed and self._keeps_prediction(plan), aim(variant, refits), float(np.abs(shifts).sum())

    def _overtaking(self, variant: Variant, refits: Sequence[Explanation]) -> float:
        """The most by which an unchanged word would pass a top word that it stood below; negative if none would."""
        state = self._state
        swapped, features = variant.ranked.changed, state.ranker.features(state.original)
        places = [place for place in map(features.index, state.base.ranking) if place not in swapped]
        weights = np.abs(refits[0].weights[places]) if state.ranker.as_paper else refits[0].weights[places]
        best_below = np.maximum.accumulate(weights[::-1])[::-1][1:]
        return float((best_below - weights[:-1])[: state.k].max(initial=-np.inf))

    def _keeps_prediction(self, plan: list[_Effect]) -> bool:
        task = self._state.task
        moved = self._link(self._task.output[[task.target]]) + sum(each.whole for each in plan)
        value = float((moved if task.mode == "regression" else expit(moved))[0])
        return len(plan) == 1 or abs(value - task.output[task.target]) <= self._state.leeway

    def _effect(self, index: int, rows: int) -> _Effect:
        samples: Samples = self._samples[0]
        rows *= len(self._samples)
        (position,) = self._changed[index]
        holding = np.flatnonzero(~samples.masks[:, position])
        if samples.drawn:
            # One order for all: the second stage's samples include the first's, which are cached.
            shuffled = np.random.default_rng(self._generator_seed).permutation(len(samples.masks))
            run = shuffled[np.isin(shuffled, holding)][:rows]
        else:
            run = holding[:rows]
        shifts = self._shifts(index, samples.masks[run], samples.corruption) if len(run) else np.zeros(1)
        if not samples.drawn:
            self._deviations[index, run] = shifts - shifts.mean()
        (edit,) = set(self._candidates[index].edits) - set(self._current.edits)
        return _Effect(index, position, edit, float(shifts.mean()), self._whole_shift(index))

    def _movement(self, index: int) -> float:
        """Without samples to refit, the best guess is the change that moves the model most."""
        if not self._changed[index]:
            return abs(self._whole_shift(index))
        masks = np.random.default_rng(self._generator_seed).random((_DRAWN.first_rows, len(self._task.document))) < 0.3
        masks[:, self._changed[index]] = False
        return float(np.abs(self._shifts(index, masks, "delete")).mean())

    def _shifts(self, index: int, masks: Masks, corruption: Corruption) -> Floats:
        after = self._task.on(self._candidates[index].ranked.document).score(masks, corruption)
        return self._link(after) - self._link(self._task.score(masks, corruption))

    def _whole_shift(self, index: int) -> float:
        outputs = self._task.predict([self._task.document.fields, self._candidates[index].document.fields])
        before, after = self._link(outputs[:, self._task.target])
        return float(after - before)

    def _link(self, scores: Floats) -> Floats:
        """The scale on which a word's effect is most nearly the same in every sample."""
        return scores if self._task.mode == "regression" else logit(np.abs(scores).clip(_EPSILON, 1 - _EPSILON))

    def _unlink(self, values: Floats) -> Floats:
        return values if self._task.mode == "regression" else self._task.orient(expit(values))


def _replaced(current: Variant, candidate: Variant) -> list[int]:
    """The positions of the units that the candidate replaced; none if it moved any."""
    if current.sources != candidate.sources:
        return []
    return [at for at, word in enumerate(candidate.document.words) if word != current.document.units[at].text]


def _grow(
    first: _Effect, effects: list[_Effect], room: int, promise: Callable[[list[_Effect]], _Promise]
) -> list[_Effect]:
    """Add the swap that promises most, for as long as one promises more."""
    plan, so_far = [first], promise([first])
    while len(plan) < room:
        free = [
            each
            for each in effects
            if all(each.position != had.position and each.edit.substitute != had.edit.substitute for had in plan)
        ]
        best = max(((promise([*plan, each]), each) for each in free), default=None)
        if best is None or best[0] <= so_far:
            break
        so_far, plan = best[0], [*plan, best[1]]
    return plan


def _spread(effects: list[_Effect], count: int) -> list[_Effect]:
    """The first so many, with few for any one word, since a plan can use only one."""
    seen: Counter[int] = Counter()
    kept = []
    for effect in effects:
        seen[effect.position] += 1
        if seen[effect.position] <= _PER_WORD:
            kept.append(effect)
    return kept[:count]
