"""Gradients averaged on the straight path from zero word embeddings (Sundararajan et al., 2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from scipy.special import roots_sh_legendre
from torch import Tensor

from auditkit import reasons
from auditkit.explainers.base import Explanation
from auditkit.explainers.gradients import WhiteBox, differentiate, into_units
from auditkit.explainers.task import Task
from auditkit.settings.explainers import IgSettings

# Below this, an error in a logit is rounding, however small the change that it is compared with.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class IntegratedGradients(WhiteBox):
    settings: IgSettings
    signed: ClassVar[bool] = True

    def explain(self, task: Task) -> Explanation:
        embeddings, incidence = task.gate.embeddings(task.document)
        # The baseline is the zero corruption of every unit, so special tokens keep their embeddings.
        path = embeddings * torch.as_tensor(incidence.any(axis=0), device=embeddings.device)[:, None]
        gradient, change = _integrate(task, embeddings - path, path, self.settings.steps)
        error = abs(float((gradient * path).sum()) - change)
        flag = reasons.NOT_CONVERGED.filled(change=change, error=error)
        weights = into_units((gradient * path).sum(dim=1) if self.signed else gradient.norm(dim=1), incidence)
        return Explanation(
            task.orient(weights) if self.signed else weights,
            details={"completeness_error": error, "logit_change": change},
            flags=(flag,) if error > max(self.settings.tolerance * abs(change), _ROUNDING) else (),
            signed=self.signed,
        )


class PathGradient(IntegratedGradients):
    """The mean gradient's length. Its sum would say nothing, since that is zero in front of a LayerNorm."""

    signed = False


def _integrate(task: Task, baseline: Tensor, path: Tensor, steps: int) -> tuple[Tensor, float]:
    """The mean gradient by Gauss-Legendre quadrature, and the change in the logit from end to end."""
    nodes, weights = roots_sh_legendre(steps)
    rule = torch.tensor(np.array([[0, *nodes, 1], [0, *weights, 0]]), dtype=torch.float32, device=path.device)
    mean, logits = torch.zeros_like(path, dtype=torch.float32), []
    for points, shares in rule[:, :, None, None].split(task.gate.rows_per_batch(len(path)), dim=1):
        values, gradients = differentiate(task, (baseline + points * path).to(path.dtype))
        mean += (shares * gradients).sum(dim=0)
        logits += values.tolist()
    return mean, logits[-1] - logits[0]
