"""AttnLRP (Achtibat et al., 2024) as gradient times input, with its rules hooked onto one network for one pass."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from auditkit.errors import InputError
from auditkit.explainers.base import Explanation
from auditkit.explainers.gradients import GradientXInput
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate

# The uniform rule halves the relevance at each of attention's two products. Queries and keys pass through both.
_DIVISORS = {"query": 4, "key": 4, "value": 2, "q_lin": 4, "k_lin": 4, "v_lin": 2}
# An activation is found by the linear layers before and after it, since it may be a bare function call.
# DistilBERT's head needs no entry: a ReLU's derivative is already its output over its input.
_ACTIVATIONS = {
    "BertForSequenceClassification": [("intermediate.dense", "output.dense"), ("bert.pooler.dense", "classifier")],
    "RobertaForSequenceClassification": [("intermediate.dense", "output.dense"), ("dense", "out_proj")],
    "DistilBertForSequenceClassification": [("lin1", "lin2")],
}


class AttnLRP(GradientXInput):
    def check_model(self, gate: Gate) -> None:
        kind = type(gate.white_box.network).__name__
        if kind not in _ACTIVATIONS:
            raise InputError(
                f"Its rules are written for BERT, RoBERTa and DistilBERT classifiers, and {gate.model.name} is a "
                f"{kind}. Try gradient-x-input or ig-x-input."
            )

    def explain(self, task: Task) -> Explanation:
        with lrp_rules(task.gate.white_box.network):
            return super().explain(task)


@contextmanager
def lrp_rules(network: nn.Module) -> Iterator[None]:
    """Within this, the network gives the same logits and other gradients."""
    modules = dict(network.named_modules())
    with ExitStack() as hooks:
        for name, module in modules.items():
            if isinstance(module, nn.LayerNorm):
                hooks.enter_context(module.register_forward_hook(_constant_deviation))
            if divisor := _DIVISORS.get(name.rpartition(".")[2]):
                hooks.enter_context(module.register_forward_hook(partial(_divide, divisor)))
            prefix = f"{name}." if name else ""
            for before, after in _ACTIVATIONS[type(network).__name__]:
                if prefix + before in modules and prefix + after in modules:
                    rule = _IdentityRule()
                    hooks.enter_context(modules[prefix + before].register_forward_hook(rule.remember))
                    hooks.enter_context(modules[prefix + after].register_forward_pre_hook(rule.apply))
        yield


class _IdentityRule:
    """An activation's derivative becomes its output over its input."""

    def remember(self, _module: nn.Module, _inputs: Any, output: Tensor) -> None:
        self._input = output

    def apply(self, _module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        (activated,) = inputs
        ratio = torch.where(self._input == 0, 0, activated / self._input).detach()
        return _with_gradient_of(self._input * ratio, activated)


def _constant_deviation(norm: nn.LayerNorm, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    variance, mean = torch.var_mean(inputs[0].float(), dim=-1, correction=0, keepdim=True)
    return _with_gradient_of((inputs[0] - mean) * (variance.detach() + norm.eps).rsqrt() * norm.weight, output)


def _divide(divisor: int, _module: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
    return _with_gradient_of(output / divisor, output)


def _with_gradient_of(stand_in: Tensor, value: Tensor) -> Tensor:
    """A tensor that equals `value`, and whose gradient flows through `stand_in`."""
    return value.detach() + (stand_in - stand_in.detach()).to(value.dtype)
