"""What a document allows any explainer: the floor and the ceiling of its SRG, and each unit's own effect."""

from functools import partial

import numpy as np

from auditkit.explainers.evodropx.search import search
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks
from auditkit.records.schema import Bounds
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Up to here the ceiling is the exact optimum, whatever the budget.
_EXACT_UNITS = 10
_RANDOM_ORDERS = 2


def bounds(task: Task, corruption: Corruption, passes: int) -> Bounds:
    """Depends on no explainer, so that adding one to a run changes no other's record."""
    size, score = len(task.document), partial(task.score, corruption=corruption)
    generator = np.random.default_rng(task.seed)
    orders = [generator.permutation(size) for _ in range(_RANDOM_ORDERS)]
    # Each order is paired with its reverse, so that the mean curve favours no unit.
    curves = score(np.concatenate([curve_masks(order[::way]) for order in orders for way in (1, -1)]))
    mean = curves.reshape(-1, size + 1).mean(axis=0)
    budget = max(passes, 2**size if size <= _EXACT_UNITS else 0)
    best = search(size, score, EvoDropXSettings(base_passes=budget), task.seed)
    return Bounds(floor=0.0, floor_curve=mean.round(6).tolist(), ceiling=best.srg, exact=best.exact)


def unit_effects(task: Task, corruption: Corruption) -> list[float]:
    """The mean of what a unit takes from the whole text when it goes, and adds to the empty text when it is alone.

    The first is 0 for a word that others make redundant, and the second for one that needs its context. The search
    for the ceiling has already asked for these inputs, so they come from the cache.
    """
    size = len(task.document)
    masks = np.eye(size + 1, size, k=-1, dtype=bool)
    without, alone = task.score(masks, corruption), task.score(~masks, corruption)
    taken, added = without[0] - without[1:], alone[1:] - alone[0]
    # A regressor's score is the size of the change, which does not saturate, and to which `added` has no sign.
    effects = taken if task.mode == "regression" else (taken + added) / 2
    return [float(f"{effect:.4g}") for effect in effects]
