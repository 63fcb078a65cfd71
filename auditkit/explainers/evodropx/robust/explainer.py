"""`evodropx-robust` as an explainer."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from auditkit import reasons
from auditkit.arrays import CERTAIN, Floats, Ints, Masks
from auditkit.explainers.base import Explanation
from auditkit.explainers.evodropx.robust.probes import Model
from auditkit.explainers.evodropx.robust.search import search
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Deletion comes first: every model allows it, and a unit alone is then a short input that no other edit changes.
_CORRUPTIONS: tuple[Corruption, ...] = ("delete", "mask", "zero")
# The share of a weight that is its rank's, which parts the units that the fit would tie.
_BY_RANK = 0.1


@dataclass(frozen=True)
class RobustEvoDropX:
    settings: EvoDropXSettings

    def explain(self, task: Task) -> Explanation:
        corruptions = tuple(each for each in _CORRUPTIONS if each in task.gate.model.corruptions)
        units = len(task.document)
        found = search(units, _model(task, corruptions), self.settings.budget(units), self.settings.clear_gain)
        return Explanation(
            agreeing_weights(found.effects, found.order),
            details={"passes": found.passes, "moves": found.moves},
            flags=(reasons.GROUPED_UNITS.filled(groups=found.groups),) if found.groups < units else (),
            optimised=corruptions,
        )


def _model(task: Task, corruptions: tuple[Corruption, ...]) -> Model:
    """A confident model's probability hardly moves for any one word, so the levels are log-odds."""
    sign = -1 if task.mode == "counterfactual" else 1

    def levels(corruption: Corruption, masks: Masks) -> Floats:
        outputs = task.gate.corrupted(task.document, masks, corruption)[:, task.target]
        return outputs if task.mode == "regression" else sign * logit(np.clip(outputs, CERTAIN, 1 - CERTAIN))

    def distance(levels: Floats) -> Floats:
        return -np.abs(levels - task.output[0])

    asks = [partial(levels, each) for each in corruptions]
    boundary, signed = task.document.boundary, task.mode != "regression"
    second_field = None if boundary is None else sum(unit.start < boundary for unit in task.units)
    return Model(asks, expit if signed else distance, signed, second_field)


def agreeing_weights(effects: Floats, order: Ints) -> Floats:
    """Weights near the effects that fall along the order. They are the effects themselves if no unit was moved."""
    weights, in_order = np.empty(len(order)), effects[order]
    fitted = isotonic_regression(in_order, increasing=False).x
    weights[order] = (1 - _BY_RANK) * fitted + _BY_RANK * np.sort(effects)[::-1]
    if not np.array_equal(np.argsort(-weights, kind="stable"), order):
        # Units with equal effects were moved among each other, and equal weights would be read in text order.
        weights[order] += np.linspace(1e-6, -1e-6, len(order)) * (np.abs(weights).max() or 1.0)
    return weights
