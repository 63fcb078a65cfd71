"""Loads the networks that propose and check edits, and feeds them in batches."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

import torch
from cachetools import LRUCache
from huggingface_hub.utils import are_progress_bars_disabled
from torch import nn

from auditkit.acceleration import choose_device, linear
from auditkit.errors import refusing
from auditkit.models.hub import fetch

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
Ids = tuple[int, ...]

# A processor gains nothing from a larger batch. A card does, and still has room for logits of 200 kB a token.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 4096
# The shortest input of a processor's batch, as a share of the longest, since it pays for the padding.
_CPU_MIN_FILL = 0.75


@lru_cache(maxsize=8)
def load(kind: type, name: str, device: str, setting: str, without: str = "") -> Any:
    """Builds `kind(name, device)` once a process, keeps the libraries quiet, and turns their errors into one message.

    `setting` is the key that names the network, and `without` the assignment that avoids it, if that is not `none`.
    """
    from transformers.utils import logging

    had_bars, verbosity = not are_progress_bars_disabled(), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    role = "sentence encoder" if setting == "encoder" else setting.replace("_", " ")
    without = without or f"attack.{setting}=none"
    advice = f"Give a local copy with --set attack.{setting}=FOLDER, or do without with {without}."
    try:
        with refusing(f"The {role} {name!r} cannot be loaded", advice):
            return kind(name, device)
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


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
        self.model = accelerated(model.float().to(self.device).eval())
        self.ids = lru_cache(maxsize=16_384)(self._tokenize)

    def word_ids(self, word: str) -> Ids:
        """The tokens of a word after a space, which are the same wherever it stands."""
        return self.ids(" " + word)

    def read(self, inputs: Iterable[Ids]) -> Iterator[tuple[Ids, torch.Tensor]]:
        """Yields each distinct input with its row of `forward`'s answer. Inputs of like length share a batch."""
        on_cpu = self.device.type == "cpu"
        most_tokens = _CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS
        waiting = sorted(dict.fromkeys(inputs), key=len, reverse=True)
        while waiting:
            width = len(waiting[0])
            batch = waiting[: max(1, most_tokens // width)]
            if on_cpu:
                batch = [ids for ids in batch if len(ids) >= _CPU_MIN_FILL * width]
            waiting = waiting[len(batch) :]
            rows = torch.tensor([ids + (-1,) * (width - len(ids)) for ids in batch], device=self.device)
            with torch.inference_mode():
                answer = self.forward(rows.clamp(min=0), (rows >= 0).long())
            yield from zip(batch, answer.cpu(), strict=True)

    def forward(self, ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """Runs the model on a batch that is padded on the right, and gives a row for each input."""
        raise NotImplementedError

    def _tokenize(self, text: str) -> Ids:
        return tuple(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


class Memo(Generic[K, V]):
    """Wraps a function from a list of keys to their values, and calls it only for keys that it has not seen lately."""

    def __init__(self, compute: Callable[[list[K]], Sequence[V]], size: int = 16_384) -> None:
        self._compute = compute
        self._known: LRUCache[K, V] = LRUCache(size)

    def __call__(self, keys: Sequence[K]) -> list[V]:
        found = {key: self._known[key] for key in keys if key in self._known}
        missing = [key for key in dict.fromkeys(keys) if key not in found]
        if missing:
            found.update(zip(missing, self._compute(missing), strict=True))
            self._known.update(found)
        return [found[key] for key in keys]


def accelerated(model: Any) -> Any:
    """Gives the model back with the quickest exact product in each of its linear layers."""
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.forward = partial(linear, weight=layer.weight, bias=layer.bias)  # type: ignore[method-assign]
    return model
