"""EvoDropX as an explainer. The order is its result, and the weights are only for display."""

from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.explainers.base import Explanation
from auditkit.explainers.evodropx.search import search
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Dividing by a smaller total drop would blow up noise, and by a negative one turn every sign.
_CLEAR_DROP = 0.01


def evodropx(task: Task, settings: EvoDropXSettings) -> Explanation:
    corruption: Corruption = "zero" if "zero" in task.gate.model.corruptions else "delete"
    found = search(len(task.document), partial(task.score, corruption=corruption), settings, task.seed)
    by_rank, is_normalised = scores(found.curve)
    # The paper's scores are evened out where they contradict the order.
    weights = np.empty(len(found.order))
    weights[found.order] = isotonic_regression(by_rank, increasing=False).x.clip(min=0)
    details = {
        "passes": found.passes,
        "exact": found.exact,
        "start_srg": found.start_srg,
        "seed_srg": [run[-1] for run in found.history],
        "history": [[round(srg, 6) for srg in run] for run in found.history],
        "normalised": is_normalised,
    }
    flags = [] if is_normalised else [reasons.NOT_NORMALISED]
    if found.groups < len(found.order):
        flags.append(reasons.GROUPED_UNITS.filled(groups=found.groups))
    return Explanation(weights, np.array(found.order), details, tuple(flags), optimised=(corruption,))


def scores(curve: Floats) -> tuple[Floats, bool]:
    """Return the paper's SR-ES scores by rank, and whether they are normalised.

    The drop at step k is split evenly among the first k units (Eq. 4). A clear total drop then divides them (Eq. 5).
    """
    shares = -np.diff(curve) / np.arange(1, len(curve))
    raw, drop = shares[::-1].cumsum()[::-1], curve[0] - curve[-1]
    return (raw / drop, True) if drop >= _CLEAR_DROP else (raw, False)
