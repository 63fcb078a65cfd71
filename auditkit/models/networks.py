"""What a Hugging Face network takes and how much it reads, and a copy of the caller's that we may work with."""

from collections.abc import Mapping
from copy import deepcopy
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from auditkit.acceleration import choose_device
from auditkit.errors import InputError
from auditkit.models.cutting import NO_LIMIT, Cut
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
    """Return a private copy in evaluation mode, on the caller's device and in its precision unless others are set."""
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
    """Return whether it has torch's quantised layers, which pass no gradient and take their scale from the batch."""
    return any(type(each).__module__.startswith("torch.ao.nn.quantized") for each in network.modules())


def is_classifier(network: Any) -> bool:
    return any("ForSequenceClassification" in kind.__name__ for kind in type(_without_peft(network)).__mro__)


def check_classifier(network: Any) -> None:
    if not is_classifier(network):
        raise InputError(f"{type(network).__name__} is no sequence classifier: it has no classification head.")


def takes(network: Any, argument: str) -> bool:
    """A subclass or a patch may hand its arguments on unnamed, so the classes above it are asked too."""
    kinds = type(_without_peft(network)).__mro__
    return any(argument in signature(vars(kind)["forward"]).parameters for kind in kinds if "forward" in vars(kind))


def has_segments(network: Any, tokenizer: Any, options: Mapping[str, Any]) -> bool:
    """Return whether the network gets segment ids when its tokenizer is called with these options."""
    asked = options.get("return_token_type_ids")
    given = "token_type_ids" in tokenizer.model_input_names if asked is None else asked
    return given and takes(network, "token_type_ids") and getattr(network.config, "type_vocab_size", 2) > 1


def cut_for(network: Any, tokenizer: Any, limit: float | None, strategy: str = "longest_first") -> Cut:
    """Return the cut at the wrapper's limit, or at the network's own if that is lower."""
    positions = getattr(network.config, "max_position_embeddings", None) or -1
    # RoBERTa spends its first positions on padding.
    body = getattr(_without_peft(network), "base_model", None)
    reserved = getattr(getattr(body, "embeddings", None), "padding_idx", None)
    if reserved is not None:
        positions -= reserved + 1
    # PEFT's prompt tuning puts tokens of its own before the text.
    positions -= getattr(getattr(network, "active_peft_config", None), "num_virtual_tokens", 0)
    tokens = min(int(limit or NO_LIMIT), positions if positions > 0 else NO_LIMIT)
    return Cut(tokens, tokenizer.truncation_side == "left", strategy)


def _without_peft(network: Any) -> Any:
    return network.get_base_model() if hasattr(network, "get_base_model") else network
