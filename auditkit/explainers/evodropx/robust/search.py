"""From the order of the units' own effects, make the moves that clearly raise the mean SRG over all corruptions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from auditkit.arrays import Floats, Ints, Masks
from auditkit.explainers.evodropx.robust.probes import Answers, Model, own_effects
from auditkit.explainers.evodropx.robust.surrogate import NOISE, Surrogate
from auditkit.metrics.curves import curve_masks

# The surrogate's time grows with the cube of its answers and with the square of what it orders, so both are bounded.
_MOST_ANSWERS, _MOST_MOVED = 600, 40
_FEWEST_ROUNDS, _MOST_PER_ROUND = 5, 60
# Readers look at the top of an order, so the price of a change falls by this factor with each rank, as in RBO.
_PERSISTENCE = 0.7
# The least gain for which any unit is moved, as a share of the score's range.
_LEAST_GAIN = 0.001
# A set that only a swap of neighbours would use is worth this much of one on the order's own curves.
_NEXT_DOOR = 0.7


class Found(NamedTuple):
    order: Ints
    # By position, on the model's scale of levels.
    effects: Floats
    passes: int
    moves: int
    # Fewer than the units where the budget forced neighbours to move together.
    groups: int


def search(units: int, model: Model, budget: int, clear_gain: float) -> Found:
    """Return the best order found within the budget of passes. Nothing is drawn at random."""
    # The least is the whole text, the empty ones, each unit alone, and a pair's two fields.
    if units + 1 + len(model.levels) + 2 * bool(model.second_field) > budget:
        group_of = np.arange(units) * (budget // 4) // units
        found = search(budget // 4, _grouped(model, group_of), budget, clear_gain)
        effects = (found.effects / np.bincount(group_of))[group_of]
        return found._replace(order=np.argsort(np.argsort(found.order)[group_of], kind="stable"), effects=effects)
    answers = Answers(units, model, budget)
    effects = own_effects(answers)
    start = np.argsort(-effects, kind="stable")
    if units <= _MOST_MOVED:
        order, moves = _improve(answers, start, clear_gain)
        return Found(order, effects, answers.passes, moves, units)
    if answers.left < 2 * _MOST_MOVED:
        return Found(start, effects, answers.passes, 0, units)
    # In a long text, units that are next to each other in the start order move together.
    ranks = np.argsort(start)
    run_of = ranks * _MOST_MOVED // units
    runs = Answers(_MOST_MOVED, _grouped(model, run_of), answers.left)
    order, moves = _improve(runs, np.arange(_MOST_MOVED), clear_gain)
    return Found(np.lexsort((ranks, np.argsort(order)[run_of])), effects, answers.passes + runs.passes, moves, units)


def _grouped(model: Model, group_of: Ints) -> Model:
    def of_groups(levels: Callable[[Masks], Floats]) -> Callable[[Masks], Floats]:
        return lambda masks: levels(masks[:, group_of])

    return Model([*map(of_groups, model.levels)], model.score, model.signed)


def _improve(answers: Answers, start: Ints, clear_gain: float) -> tuple[Ints, int]:
    """In turns: find the best order on the guesses, and ask the model about the guesses that it rests on."""
    answers.budget = min(answers.budget, _MOST_ANSWERS)
    rounds = max(_FEWEST_ROUNDS, -(-answers.left // _MOST_PER_ROUND))
    order, moves = start, 0
    for remaining in range(rounds, -1, -1):
        masks, corruptions, levels = answers.table()
        surrogate = Surrogate(masks, corruptions, levels)
        extent = float(np.ptp(answers.model.score(levels)))
        if extent == 0 or len(start) == 1:
            break
        order, made = _climb(partial(_value, surrogate, answers.model, start, extent, clear_gain), order)
        moves += made
        if remaining:
            _ask_about(order, surrogate, answers, answers.left // remaining)
    return order, moves


def _value(surrogate: Surrogate, model: Model, start: Ints, extent: float, clear_gain: float, sets: Masks) -> Floats:
    """Return what each set adds to the objective as a prefix of an order.

    The objective is the mean SRG as a share of the score's `extent`, plus `clear_gain` times the RBO with `start`.
    """
    kept, corrupted = (model.score(surrogate.guess(each)) for each in (~sets, sets))
    gain = (kept - corrupted).mean(axis=1) / sets.shape[1] / extent
    depth = sets.sum(axis=1)
    overlap = (sets & curve_masks(start, depth)).sum(axis=1) / np.maximum(depth, 1)
    return gain + clear_gain * (1 - _PERSISTENCE) * _PERSISTENCE ** (depth - 1.0) * overlap


def _climb(value: Callable[[Masks], Floats], order: Ints) -> tuple[Ints, int]:
    """Make the best move of EvoDropX's grammar until none gains enough. Return the order and the number of moves."""
    size, moves = len(order), 0
    later = np.arange(size) > np.arange(size)[:, None]
    while True:
        prefixes = curve_masks(order)
        now = value(prefixes)
        # By rank and by length: the prefix with that rank's unit taken out, or put in.
        toggled = value((prefixes ^ np.eye(size, dtype=bool)[order, None]).reshape(-1, size)).reshape(size, size + 1)
        down = np.cumsum(later * (toggled[:, 1:] - now[:-1]), axis=1)
        up = np.cumsum((later.T * (toggled[:, :-1] - now[1:]))[:, ::-1], axis=1)[:, ::-1]
        source, target = divmod(int(np.argmax(down + up)), size)
        if (down + up)[source, target] <= _LEAST_GAIN:
            return order, moves
        order, moves = np.insert(np.delete(order, source), target, order[source]), moves + 1


def _ask_about(order: Ints, surrogate: Surrogate, answers: Answers, passes: int) -> None:
    """Ask about the sets on or next to the order's curves whose score is most in doubt."""
    prefixes, kinds = curve_masks(order), len(answers.known)
    sets = np.concatenate([prefixes[1:-1], prefixes[:-2] | np.eye(len(order), dtype=bool)[order[1:]]])
    sets = np.concatenate([sets, ~sets])
    masks, corruptions = np.tile(sets, (kinds, 1)), np.repeat(np.arange(kinds), len(sets))
    worth = np.tile(np.repeat([1, _NEXT_DOOR], len(order) - 1), 2 * kinds)
    worth *= [mask.tobytes() not in answers.known[at] for mask, at in zip(masks, corruptions, strict=True)]
    guess, doubt = surrogate.guess(sets).T.ravel(), surrogate.doubt(masks, corruptions)
    variance, learnt, chosen = np.diag(doubt).copy(), np.zeros((passes, len(masks))), np.zeros(len(masks), dtype=bool)
    for step in range(passes):
        if not worth.any():
            break
        margin = 1.5 * surrogate.spread * np.sqrt(np.maximum(variance, 0))
        low, middle, high = (answers.model.score(guess + way * margin) for way in (-1, 0, 1))
        # Where the score is saturated, the doubt in the level still breaks the tie.
        best = int(np.argmax(worth * (np.abs(high - middle) + np.abs(middle - low) + 1e-3 * margin + 1e-12)))
        chosen[best] = True
        worth[(masks == masks[best]).all(axis=1) & (corruptions == corruptions[best])] = 0
        # That answer will also settle a part of the other guesses.
        learnt[step] = (doubt[best] - learnt[:, best] @ learnt) / np.sqrt(variance[best] + NOISE)
        variance -= learnt[step] ** 2
    for corruption in range(kinds):
        answers.ask(masks[chosen & (corruptions == corruption)], corruption)
