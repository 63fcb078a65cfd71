"""The floor and the ceiling between which a document's SRG stands."""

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
