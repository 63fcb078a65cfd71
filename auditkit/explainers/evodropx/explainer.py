"""EvoDropX as an explainer."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.explainers.base import Explanation
from auditkit.explainers.evodropx.scores import has_clear_drop, scores
from auditkit.explainers.evodropx.search import SearchResult, search
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption, EvoDropXSettings


@dataclass(frozen=True)
class EvoDropX:
    settings: EvoDropXSettings

    def explain(self, task: Task) -> Explanation:
        corruption: Corruption = "zero" if "zero" in task.gate.model.corruptions else "delete"
        found = search(len(task.document), partial(task.score, corruption=corruption), self.settings, task.seed)
        details = {
            "passes": found.passes,
            "exact": found.exact,
            "start_srg": found.start_srg,
            "seed_srg": [run[-1] for run in found.history],
            "history": [[round(srg, 6) for srg in run] for run in found.history],
            "normalised": has_clear_drop(found.curve),
        }
        return Explanation(_weights(found), np.array(found.order), details, _flags(found), optimised=corruption)


def _weights(found: SearchResult) -> Floats:
    """Return the paper's scores by position, evened out where they contradict the order, which is all it claims."""
    weights = np.empty(len(found.order))
    weights[found.order] = isotonic_regression(scores(found.curve), increasing=False).x.clip(min=0)
    return weights


def _flags(found: SearchResult) -> tuple[str, ...]:
    flags = []
    if not has_clear_drop(found.curve):
        flags.append(reasons.NOT_NORMALISED)
    if found.groups < len(found.order):
        flags.append(reasons.GROUPED_UNITS.filled(groups=found.groups))
    return tuple(flags)
