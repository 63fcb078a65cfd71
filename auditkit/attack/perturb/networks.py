"""What the networks that check edits share: fetching, faster layers and a memo."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Generic, TypeVar

import torch
from cachetools import LRUCache
from huggingface_hub.utils import are_progress_bars_disabled
from torch import nn

from auditkit.acceleration import linear
from auditkit.errors import InputError, describe
from auditkit.models.hub import fetch as fetch

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Calls a batch function on the keys that it has not seen lately."""

    def __init__(self, compute: Callable[[list[K]], Sequence[V]], size: int) -> None:
        self._compute = compute
        self._known: LRUCache[K, V] = LRUCache(size)

    def __call__(self, keys: Sequence[K]) -> list[V]:
        found = {key: self._known[key] for key in keys if key in self._known}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(missing, self._compute(missing), strict=True))
            self._known.update(found)
        return [found[key] for key in keys]


@contextmanager
def loading(role: str, name: str, setting: str, without: str = "") -> Iterator[None]:
    """Keeps the libraries quiet, and turns whatever they raise into one message. `without` avoids the network."""
    from transformers.utils import logging

    without = without or f"attack.{setting}=none"
    had_bars = not are_progress_bars_disabled()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The {role} {name!r} cannot be loaded ({describe(error)}). "
            f"Give a local copy with --set attack.{setting}=FOLDER, or do without with {without}."
        ) from error
    finally:
        if had_bars:
            logging.enable_progress_bar()


class _Linear(nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight.contiguous(), requires_grad=False), bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return linear(inputs.contiguous(), self.weight, self.bias)


def accelerate(model: nn.Module) -> None:
    """Puts in faster layers that compute the same."""
    from transformers.activations import NewGELUActivation
    from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention
    from transformers.pytorch_utils import Conv1D

    for parent in list(model.modules()):
        children: dict[str, Any] = dict(parent.named_children())
        for name, child in children.items():
            if type(child) is nn.Linear:
                setattr(parent, name, _Linear(child.weight, child.bias))
            elif type(child) is Conv1D:
                setattr(parent, name, _Linear(child.weight.T, child.bias))
            elif type(child) is NewGELUActivation:
                setattr(parent, name, nn.GELU(approximate="tanh"))
            elif type(child) is DisentangledSelfAttention and child.relative_attention:
                child.register_forward_pre_hook(partial(_near_distances, child.pos_ebd_size), with_kwargs=True)


def _near_distances(span: int, layer: Any, inputs: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """DeBERTa scores each token against every distance from -span to span, though a sentence holds only a few."""
    layer.pos_ebd_size = reach = min(span, inputs[0].shape[1])
    return inputs, options | {"rel_embeddings": options["rel_embeddings"][span - reach : span + reach]}
