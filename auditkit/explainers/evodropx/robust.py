"""`evodropx-robust`: one order for all the corruptions that a model allows. It draws nothing at random.

It starts from the order of the units' own effects, and makes only the moves that clearly raise the mean SRG.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression

from auditkit import reasons
from auditkit.arrays import Floats, Ints, Masks
from auditkit.explainers.base import Explanation
from auditkit.explainers.evodropx.surrogate import NOISE, Answers, Surrogate
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Deletion comes first: every model allows it, and a unit alone is then a short input that no other edit changes.
_CORRUPTIONS: tuple[Corruption, ...] = ("delete", "mask", "zero")
# Their weights in a unit's effect alone, and the share of its effect in context.
_SHARES, _IN_CONTEXT = (1, 3, 1), 0.1
# Further corruptions are probed only while this leaves the search a part of the budget.
_PROBES_SHARE = 0.6
# A model's answers vary in their last places with the batch, which must not order units that do the same.
_DECIMALS = 5
# The surrogate's time grows with the cube of its answers and with the square of what it orders, so both are bounded.
_MOST_ANSWERS, _MOST_MOVED = 600, 40
_FEWEST_ROUNDS, _MOST_PER_ROUND = 5, 60
# Readers look at the top of an order, so the price of a change falls by this factor with each rank, as in RBO.
_PERSISTENCE = 0.7
# The least gain for which any unit is moved, as a share of the score's range.
_LEAST_GAIN = 0.001
# A set that only a swap of neighbours would use is worth this much of one on the order's own curves.
_NEXT_DOOR = 0.7
# The share of a weight that is its rank's, which parts the units that the fit would tie.
_BY_RANK = 0.1


def robust(task: Task, settings: EvoDropXSettings) -> Explanation:
    corruptions = tuple(each for each in _CORRUPTIONS if each in task.gate.model.corruptions)
    groups = units = len(task.document)
    budget = settings.budget(units)
    second_field = sum(unit.start < (task.document.boundary or 0) for unit in task.units)
    # The least is the whole text, the empty ones, each unit alone, and a pair's two fields.
    if budget < 1 + len(corruptions) + units + 2 * bool(second_field):
        groups, second_field = budget // 4, 0
    group_of = np.arange(units) * groups // units
    answers = Answers(task, corruptions, group_of, budget)
    effects = _own_effects(answers, second_field)
    order, moves = np.argsort(-effects, kind="stable"), 0
    if groups <= _MOST_MOVED:
        order, moves = _improve(answers, order, settings.clear_gain)
    elif answers.left >= 2 * _MOST_MOVED:
        # In a long text, units that are next to each other in the start order move together.
        ranks = np.argsort(order)
        run_of = ranks * _MOST_MOVED // groups
        runs = Answers(task, corruptions, run_of[group_of], answers.left)
        run_order, moves = _improve(runs, np.arange(_MOST_MOVED), settings.clear_gain)
        order = np.lexsort((ranks, np.argsort(run_order)[run_of]))
        answers.passes += runs.passes
    # A group's units share its effect and its place.
    effects = (effects / np.bincount(group_of))[group_of]
    order = np.argsort(np.argsort(order)[group_of], kind="stable")
    flags = (reasons.GROUPED_UNITS.filled(groups=groups),) if groups < units else ()
    details = {"passes": answers.passes, "moves": moves}
    return Explanation(agreeing_weights(effects, order), details=details, flags=flags, optimised=corruptions)


def _own_effects(answers: Answers, second_field: int) -> Floats:
    """Return each unit's effect: mostly what it does alone, which no other edit can change.

    What the text loses when the unit is deleted counts a little, and so orders the words that need their context.
    `second_field` is the position at which a pair's second field starts. The other field stays beside a unit alone.
    """
    units, itself = answers.groups, np.eye(answers.groups, dtype=bool)
    in_second = np.arange(units) >= second_field
    own_field = in_second[:, None] == in_second

    def alone(corruption: int) -> Floats:
        return answers.ask(own_field & ~itself, corruption) - answers.ask(own_field, corruption)

    probes = [alone(0)]
    lost = answers.whole - answers.ask(itself, 0) if units <= answers.left else None
    for corruption in range(1, len(answers.corruptions)):
        if answers.passes + units + 2 <= _PROBES_SHARE * answers.budget:
            probes.append(alone(corruption))
    effects = np.average(probes, axis=0, weights=_SHARES[: len(probes)])
    if answers.task.mode == "regression":
        # A regressor's score is the distance from its output for the whole text, so the context is half of it.
        effects = np.abs(effects) if lost is None else (np.abs(effects) + np.abs(lost)) / 2
    elif lost is not None:
        effects = (1 - _IN_CONTEXT) * effects + _IN_CONTEXT * lost
    largest = np.abs(effects).max()
    return (effects / largest).round(_DECIMALS) * largest if largest else effects


def _improve(answers: Answers, start: Ints, clear_gain: float) -> tuple[Ints, int]:
    """Return a better order and its number of moves. Each round climbs on the guesses, then asks about the doubtful."""
    answers.budget = min(answers.budget, _MOST_ANSWERS)
    rounds = max(_FEWEST_ROUNDS, -(-answers.left // _MOST_PER_ROUND))
    order, moves = start, 0
    for remaining in range(rounds, -1, -1):
        surrogate = Surrogate(answers)
        if surrogate.extent == 0 or len(start) == 1:
            break
        order, made = _climb(partial(_value, surrogate, answers, start, clear_gain), order)
        moves += made
        if remaining:
            _ask_about(order, surrogate, answers, answers.left // remaining)
    return order, moves


def _value(surrogate: Surrogate, answers: Answers, start: Ints, clear_gain: float, sets: Masks) -> Floats:
    """Return what each set adds to the objective as a prefix of an order.

    The objective is the mean SRG as a share of the scores' range, plus `clear_gain` times the RBO with `start`.
    """
    kept, corrupted = (answers.score(surrogate.guess(each)) for each in (~sets, sets))
    gain = (kept - corrupted).mean(axis=1) / sets.shape[1] / surrogate.extent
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
        low, middle, high = (answers.score(guess + way * margin) for way in (-1, 0, 1))
        # Where the score is saturated, the doubt in the level still breaks the tie.
        best = int(np.argmax(worth * (np.abs(high - middle) + np.abs(middle - low) + 1e-3 * margin + 1e-12)))
        chosen[best] = True
        worth[(masks == masks[best]).all(axis=1) & (corruptions == corruptions[best])] = 0
        # That answer will also settle a part of the other guesses.
        learnt[step] = (doubt[best] - learnt[:, best] @ learnt) / np.sqrt(variance[best] + NOISE)
        variance -= learnt[step] ** 2
    for corruption in range(kinds):
        answers.ask(masks[chosen & (corruptions == corruption)], corruption)


def agreeing_weights(effects: Floats, order: Ints) -> Floats:
    """Return weights near the effects that fall along the order. If no unit was moved, they are the effects."""
    weights, in_order = np.empty(len(order)), effects[order]
    fitted = isotonic_regression(in_order, increasing=False).x
    weights[order] = (1 - _BY_RANK) * fitted + _BY_RANK * np.sort(effects)[::-1]
    if not np.array_equal(np.argsort(-weights, kind="stable"), order):
        # Units with equal effects were moved among each other, and equal weights would be read in text order.
        weights[order] += np.linspace(1e-6, -1e-6, len(order)) * (np.abs(weights).max() or 1.0)
    return weights
