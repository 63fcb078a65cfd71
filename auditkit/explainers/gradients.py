"""The gradient of the target's logit at the word embeddings."""

import numpy as np
import torch
from torch import Tensor

from auditkit.acceleration import is_out_of_memory
from auditkit.arrays import Floats, Masks
from auditkit.document import Document
from auditkit.errors import InputError, RunStopped, describe
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.models.copying import has_integer_layers
from auditkit.models.gate import Gate


class WhiteBox:
    def check_model(self, gate: Gate) -> None:
        """The gate refuses a model that does not show its word embeddings. Any other is tried on a short text."""
        if has_integer_layers(gate.white_box.network):
            raise InputError("Its quantised layers pass no gradient on.")
        document = gate.model.fit(Document.of("A warm, funny film"))
        try:
            _, gradient = differentiate(Task(document, gate, 0), gate.embeddings(document)[0][None])
        except RunStopped:
            raise
        except Exception as error:
            raise InputError(f"Its gradient cannot be taken ({describe(error)}).") from error
        if not gradient.isfinite().all():
            raise InputError("Its gradient is NaN or infinite. Is it in half precision?")


class Gradient(WhiteBox):
    def explain(self, task: Task) -> Explanation:
        embeddings, incidence = task.gate.embeddings(task.document)
        _, (gradient,) = differentiate(task, embeddings[None])
        # A length has no sign to turn: in every mode, the longer the more influential.
        return Explanation(into_units(gradient.norm(dim=1), incidence), signed=False)


class GradientXInput(WhiteBox):
    def explain(self, task: Task) -> Explanation:
        embeddings, incidence = task.gate.embeddings(task.document)
        _, (gradient,) = differentiate(task, embeddings[None])
        return Explanation(task.orient(into_units((gradient * embeddings).sum(dim=1), incidence)))


def differentiate(task: Task, batch: Tensor) -> tuple[Tensor, Tensor]:
    """The target's logit for each row of word embeddings, and its gradient there. The parameters get none."""
    model, tokens = task.gate.white_box, batch.shape[1]
    rows = min(task.gate.rows_per_batch(tokens), max(1, model.gradient_tokens // tokens))
    try:
        logits, gradients = zip(*(_backward(task, part) for part in batch.split(rows)), strict=True)
        return torch.cat(logits), torch.cat(gradients)
    except RuntimeError as error:
        if min(rows, len(batch)) == 1 or not is_out_of_memory(error):
            raise
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    model.gradient_tokens = min(rows, len(batch)) // 2 * tokens
    return differentiate(task, batch)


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
