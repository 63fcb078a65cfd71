"""Explainers that take the gradient of the target's logit at the word embeddings."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import roots_sh_legendre
from torch import Tensor

from auditkit import reasons
from auditkit.acceleration import within_memory
from auditkit.arrays import Floats, Masks
from auditkit.document import Document
from auditkit.errors import InputError, refusing
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.settings.explainers import IgSettings

# Below this, an error in a logit is rounding, however small the change that it is compared with.
_ROUNDING = 1e-4


class GradientXInput:
    times_input = True

    def check_model(self, gate: Gate) -> None:
        """The gate refuses a model that does not show its word embeddings. Any other is tried on a short text."""
        if gate.white_box.has_integer_layers:
            raise InputError("Its quantised layers pass no gradient on.")
        document = gate.model.fit(Document.of("A warm, funny film"))
        with refusing("Its gradient cannot be taken"):
            _, gradient = _differentiate(Task(document, gate, 0), gate.white_box.embeddings(document)[0][None])
        if not gradient.isfinite().all():
            raise InputError("Its gradient is NaN or infinite. Is it in half precision?")

    def explain(self, task: Task) -> Explanation:
        embeddings, incidence = task.gate.white_box.embeddings(task.document)
        _, (gradient,) = _differentiate(task, embeddings[None])
        return self._weigh(task, gradient, embeddings, incidence)

    def _weigh(self, task: Task, gradient: Tensor, inputs: Tensor, incidence: Masks) -> Explanation:
        if self.times_input:
            return Explanation(task.orient(into_units((gradient * inputs).sum(dim=1), incidence)))
        # A length has no sign to turn: in every mode, the longer the more influential.
        return Explanation(into_units(gradient.norm(dim=1), incidence), signed=False)


class Gradient(GradientXInput):
    times_input = False


@dataclass(frozen=True)
class IntegratedGradients(GradientXInput):
    """Averages the gradient on the path from zero embeddings (Sundararajan et al., 2017)."""

    settings: IgSettings

    def explain(self, task: Task) -> Explanation:
        embeddings, incidence = task.gate.white_box.embeddings(task.document)
        # The baseline is the zero corruption of every unit, so special tokens keep their embeddings.
        path = embeddings * torch.as_tensor(incidence.any(axis=0), device=embeddings.device)[:, None]
        gradient, change = _integrate(task, embeddings - path, path, self.settings.steps)
        error = abs(float((gradient * path).sum()) - change)
        is_rough = error > max(self.settings.tolerance * abs(change), _ROUNDING)
        flags = (reasons.NOT_CONVERGED.filled(change=change, error=error),) if is_rough else ()
        details = {"completeness_error": error, "logit_change": change}
        return replace(self._weigh(task, gradient, path, incidence), details=details, flags=flags)


class PathGradient(IntegratedGradients):
    """The mean gradient's length. Its sum would say nothing, since that is zero in front of a LayerNorm."""

    times_input = False


def _integrate(task: Task, baseline: Tensor, path: Tensor, steps: int) -> tuple[Tensor, float]:
    """Return the mean gradient by Gauss-Legendre quadrature, and the change in the logit from end to end."""
    nodes, weights = roots_sh_legendre(steps)
    rule = torch.tensor(np.array([[0, *nodes, 1], [0, *weights, 0]]), dtype=torch.float32, device=path.device)
    mean, logits = torch.zeros_like(path, dtype=torch.float32), []
    for points, shares in rule[:, :, None, None].split(task.gate.rows_per_batch(len(path)), dim=1):
        values, gradients = _differentiate(task, (baseline + points * path).to(path.dtype))
        mean += (shares * gradients).sum(dim=0)
        logits += values.tolist()
    return mean, logits[-1] - logits[0]


def _differentiate(task: Task, batch: Tensor) -> tuple[Tensor, Tensor]:
    """Return the target's logit for each row of word embeddings, and its gradient there. The parameters get none."""
    model, tokens = task.gate.white_box, batch.shape[1]
    rows = min(len(batch), task.gate.rows_per_batch(tokens), max(1, model.gradient_tokens // tokens))
    parts = within_memory(lambda: [_backward(task, part) for part in batch.split(rows)], rows)
    if parts is None:
        model.gradient_tokens = rows // 2 * tokens
        return _differentiate(task, batch)
    logits, gradients = zip(*parts, strict=True)
    return torch.cat(logits), torch.cat(gradients)


def _backward(task: Task, batch: Tensor) -> tuple[Tensor, Tensor]:
    with torch.inference_mode(False), torch.enable_grad():
        # The first copy leaves the caller's inference mode; the second is for networks that add to it in place.
        leaf = batch.clone().requires_grad_()
        logits = task.gate.logits_from(task.document, leaf.clone())[:, task.target]
        (gradients,) = torch.autograd.grad(logits.sum(), leaf)
    return logits.detach().float(), gradients.float()


def into_units(scores: Tensor, incidence: Masks) -> Floats:
    """Each unit sums its tokens' scores. A token that overlaps several units is shared among them."""
    return (incidence / np.maximum(incidence.sum(axis=0), 1)) @ scores.cpu().double().numpy()
