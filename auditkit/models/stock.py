"""A network's own forward pass, in which its word embeddings can be edited."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from inspect import signature
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from auditkit.errors import InputError
from auditkit.models.copying import private_copy

# From the embeddings of the input's first so many tokens, rows by tokens by dimensions, to those in their place.
Edit = Callable[[Tensor], Tensor]
_Hook = Callable[[nn.Module, tuple[Tensor, ...], Tensor], Tensor | None]


class _Layout(NamedTuple):
    """How one look-up arranges the input. XLNet transposes it, and T5's and BART's decoders read it one place later."""

    transposed: bool
    shift: int


class Padding(NamedTuple):
    # The id that fills the shorter rows.
    token: int
    # 1 for the rows' own tokens, and 0 for the filling.
    attended: Tensor


def classifier_in(network: Any) -> Any:
    """The network itself, or the one inside PEFT's wrapper."""
    return network.get_base_model() if hasattr(network, "get_base_model") else network


def can_open(network: Any, tokenizer: Any) -> bool:
    """Whether auditkit can run the network itself, and not only through its wrapper."""
    return isinstance(network, nn.Module) and _is_classifier(network) and getattr(tokenizer, "is_fast", False)


def check_classifier(network: Any) -> None:
    if not _is_classifier(network):
        raise InputError(f"{type(network).__name__} is no sequence classifier: it has no classification head.")


def _is_classifier(network: Any) -> bool:
    return any("ForSequenceClassification" in kind.__name__ for kind in type(classifier_in(network)).__mro__)


def takes(network: Any, argument: str) -> bool:
    """A subclass or a patch may hand its arguments on unnamed, so the classes above it are asked too."""
    kinds = type(classifier_in(network)).__mro__
    return any(argument in signature(vars(kind)["forward"]).parameters for kind in kinds if "forward" in vars(kind))


class StockPass:
    def __init__(self, network: Any, has_segments: bool) -> None:
        self._network = self._for_short = network
        config = network.config
        if hasattr(config, "reference_compile"):
            # ModernBERT would compile its embedding layer on a GPU, and compiled code misses later hooks.
            config.reference_compile = False
        self._longest_short = 0
        if getattr(config, "attention_type", None) == "block_sparse":
            # BigBird changes to full attention for good once it meets a short input, so long ones get their own copy.
            self._network = private_copy(network)
            self._longest_short = (5 + 2 * config.num_random_blocks) * config.block_size
        self._has_segments, self._has_mask = has_segments, takes(network, "attention_mask")
        self._options = {"use_cache": False} if takes(network, "use_cache") else {}
        # One for each look-up in the table of word embeddings; None for one that is not of the text.
        self._layouts: list[_Layout | None] = []

    @property
    def may_pad(self) -> bool:
        """False where padding would change an answer although a short probe might not show it."""
        scaling = getattr(self._network.config, "rope_scaling", None) or {}
        scales_with_length = scaling.get("rope_type", scaling.get("type")) in {"dynamic", "longrope"}
        return self._has_mask and not self._longest_short and not scales_with_length

    def __call__(
        self, ids: Tensor, segments: Tensor, edit: Edit | None = None, padding: Padding | None = None
    ) -> Tensor:
        """Return the logits for rows of token ids. Position ids come from those, whatever the edit."""
        layouts = iter(self._layouts)

        def hook(_module: nn.Module, _arguments: Any, own: Tensor) -> Tensor:
            layout = next(layouts)
            return own if layout is None or edit is None else _edited(own, layout, ids.shape[1], edit)

        return self._forward(ids, segments, hook if edit else None, padding)

    def find_lookups(self, ids: Tensor, segments: Tensor) -> None:
        """Must come before any edit. Raises NotImplementedError where an edit might miss the text's tokens."""
        seen: list[Tensor] = []
        with torch.no_grad():
            self._forward(ids, segments, lambda _module, arguments, _own: seen.extend(arguments[:1]))
        # GPT-2 looks its segment ids up in the same table.
        self._layouts = [None if torch.equal(each, segments) else _layout_of(each, ids) for each in seen]
        if not any(self._layouts):
            raise NotImplementedError("it has no table of word embeddings")

    def _forward(self, ids: Tensor, segments: Tensor, hook: _Hook | None, padding: Padding | None = None) -> Tensor:
        network = self._for_short if ids.shape[1] <= self._longest_short else self._network
        inputs = {"input_ids": ids}
        if self._has_mask:
            inputs["attention_mask"] = padding.attended if padding else torch.ones_like(ids)
        if self._has_segments:
            inputs["token_type_ids"] = segments
        with _with_padding_id(network.config, padding.token if padding else -1), ExitStack() as hooks:
            for table in _tables(network) if hook else ():
                hooks.enter_context(table.register_forward_hook(hook))
            return network(**inputs, **self._options).logits


def _tables(network: Any) -> list[Any]:
    """The table of word embeddings, and those that share its weights, as BART's encoder and decoder do."""
    table = network.get_input_embeddings()
    inner, weight = set(table.modules()), getattr(table, "weight", None)
    others = (each for each in network.modules() if isinstance(each, nn.Embedding) and each not in inner)
    return [table, *(each for each in others if each.weight is weight)]


def _layout_of(looked_up: Tensor, ids: Tensor) -> _Layout:
    """Longformer and BigBird pad the input, so whatever follows it is passed over."""
    length = ids.shape[1]
    for layout in (_Layout(False, 0), _Layout(True, 0), _Layout(False, 1)) if looked_up.ndim == 2 else ():
        rows = looked_up.T if layout.transposed else looked_up
        if torch.equal(rows[:, layout.shift : length], ids[:, : length - layout.shift]):
            return layout
    raise NotImplementedError("it looks its word embeddings up in an order that auditkit does not know")


def _edited(own: Tensor, layout: _Layout, length: int, edit: Edit) -> Tensor:
    rows = own.transpose(0, 1) if layout.transposed else own
    rows = torch.cat([rows[:, : layout.shift], edit(rows[:, layout.shift : length]), rows[:, length:]], dim=1)
    return rows.transpose(0, 1).contiguous() if layout.transposed else rows


@contextmanager
def _with_padding_id(config: Any, token: int) -> Iterator[None]:
    """A decoder's head refuses a batch unless there is a padding id, even where nothing is padded."""
    own = config.pad_token_id
    config.pad_token_id = token if own is None else own
    try:
        yield
    finally:
        config.pad_token_id = own
