"""A network of our own to work with: a copy of the caller's, on the device and in the precision that were asked for."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from auditkit.acceleration import choose_device
from auditkit.errors import InputError
from auditkit.settings.model import ModelSettings


def private_copy(network: Any) -> Any:
    """Return a copy that shares the weights' memory. Moving, casting or hooking it leaves the original as it is."""
    shared: dict[int, Any] = {}
    for module in network.modules():
        hooks = (*module._forward_hooks.values(), *module._forward_pre_hooks.values())
        tensors = (each for each in (*vars(module).values(), *module._buffers.values()) if isinstance(each, Tensor))
        shared |= {id(each): each for each in (*hooks, *tensors)}
    for parameter in network.parameters():
        # Moving a module points its parameters at new data, so the copy needs parameters of its own.
        is_plain = type(parameter) is nn.Parameter
        shared[id(parameter)] = nn.Parameter(parameter.data, requires_grad=False) if is_plain else parameter
    return deepcopy(network, shared)


def borrow(network: Any, settings: ModelSettings) -> Any:
    """A private copy in evaluation mode. It keeps the caller's device and precision unless the settings name others."""
    # torch.compile's wrapper would hide the layers from hooks.
    own = private_copy(getattr(network, "_orig_mod", network)).eval()
    changes: dict[str, Any] = {}
    if settings.device != "auto" and choose_device(settings.device) != next(own.parameters()).device:
        changes["device"] = choose_device(settings.device)
    if settings.precision != "float32":
        changes["dtype"] = getattr(torch, settings.precision)
    if changes and is_quantised(own):
        raise InputError("A quantised network cannot be moved or cast. Leave model.device and model.precision unset.")
    return own.to(**changes) if changes else own


def is_quantised(network: Any) -> bool:
    own_parameters = any(type(each) is not nn.Parameter for each in network.parameters())
    return getattr(network, "is_quantized", False) or own_parameters or has_integer_layers(network)


def has_integer_layers(network: Any) -> bool:
    """torch's own quantised layers. They pass no gradient on, and take their scale from the whole batch."""
    return any(type(each).__module__.startswith("torch.ao.nn.quantized") for each in network.modules())
