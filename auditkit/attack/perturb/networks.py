"""Loads the networks that propose and check edits, and feeds them in batches."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

import torch
from cachetools import LRUCache
from huggingface_hub.utils import are_progress_bars_disabled
from torch import nn

from auditkit.acceleration import choose_device, linear
from auditkit.errors import InputError, describe
from auditkit.models.hub import fetch

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Ids = tuple[int, ...]

# A processor gains nothing from a larger batch. A card does, and still has room for logits of 200 kB a token.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 4096
# The shortest input of a processor's batch, as a share of the longest, since it pays for the padding.
_CPU_MIN_FILL = 0.75


class Network:
    """A transformers model and its tokenizer, from a hub id or a folder.

    `auto_class` names the loader, such as "AutoModelForMaskedLM", and `kind` says the same in words for a message.
    """

    def __init__(self, name: str, device: str, auto_class: str, kind: str) -> None:
        self.device = choose_device(device)
        folder = fetch(name)
        # The import takes seconds, and a wrong name should not wait for it.
        import transformers

        from auditkit.models.rotary import load_config

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        model = getattr(transformers, auto_class).from_pretrained(folder, config=load_config(folder))
        # The library would give any other checkpoint a new head with random weights.
        if type(model).__name__ not in (model.config.architectures or []):
            raise ValueError(f"it was not saved as a {kind}")
        self.model = model.float().to(self.device).eval()
        accelerate(self.model)
        self.ids = lru_cache(maxsize=16_384)(self._tokenize)

    def word_ids(self, word: str) -> Ids:
        """The tokens of a word after a space, which are the same wherever it stands."""
        return self.ids(" " + word)

    def batches(self, inputs: Iterable[K], length: Callable[[K], int]) -> Iterator[list[K]]:
        """The distinct inputs in batches that suit the device, each with its longest first."""
        on_cpu = self.device.type == "cpu"
        most_tokens = _CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS
        waiting = sorted(dict.fromkeys(inputs), key=length, reverse=True)
        while waiting:
            width = length(waiting[0])
            batch = waiting[: max(1, most_tokens // width)]
            if on_cpu:
                batch = [each for each in batch if length(each) >= _CPU_MIN_FILL * width]
            yield batch
            waiting = waiting[len(batch) :]

    def padded(self, batch: Sequence[Ids]) -> dict[str, torch.Tensor]:
        """The model's arguments for a batch of token ids, padded on the right."""
        width = max(map(len, batch))
        rows = torch.tensor([ids + (-1,) * (width - len(ids)) for ids in batch], device=self.device)
        is_token = rows >= 0
        return {"input_ids": rows.where(is_token, self.tokenizer.pad_token_id), "attention_mask": is_token.long()}

    def _tokenize(self, text: str) -> Ids:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


class Memo(Generic[K, V]):
    """Wraps a function from a list of keys to their values, and calls it only for keys that it has not seen lately."""

    def __init__(self, compute: Callable[[list[K]], Sequence[V]], size: int) -> None:
        self._compute = compute
        self._known: LRUCache[K, V] = LRUCache(size)

    def __call__(self, keys: Sequence[K]) -> list[V]:
        found = {key: self._known[key] for key in keys if key in self._known}
        missing = [key for key in dict.fromkeys(keys) if key not in found]
        if missing:
            found.update(zip(missing, self._compute(missing), strict=True))
            self._known.update(found)
        return [found[key] for key in keys]


@contextmanager
def loading(role: str, name: str, setting: str, without: str = "") -> Iterator[None]:
    """Keeps the libraries quiet while a network loads, and turns what they raise into one message.

    `setting` is the key that names the network, and `without` the assignment that avoids it, if that is not `none`.
    """
    from transformers.utils import logging

    had_bars = not are_progress_bars_disabled()
    verbosity = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        without = without or f"attack.{setting}=none"
        raise InputError(
            f"The {role} {name!r} cannot be loaded ({describe(error)}). "
            f"Give a local copy with --set attack.{setting}=FOLDER, or do without with {without}."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def accelerate(model: nn.Module) -> None:
    """Changes the model's layers in place, so that they give the same answers sooner."""
    from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention

    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.forward = partial(_multiply, layer.weight, layer.bias)  # type: ignore[method-assign]
        elif isinstance(layer, DisentangledSelfAttention) and layer.relative_attention:
            layer.register_forward_pre_hook(partial(_near_distances, layer.pos_ebd_size), with_kwargs=True)


def _multiply(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    return linear(inputs.contiguous(), weight, bias)


def _near_distances(span: int, layer: Any, inputs: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Leaves DeBERTa only the distances that occur in the input. It would score each token against all 2 * span."""
    reach = min(span, inputs[0].shape[1])
    layer.pos_ebd_size = reach
    near = options["rel_embeddings"][span - reach : span + reach]
    return inputs, options | {"rel_embeddings": near}
