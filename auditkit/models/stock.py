"""A network's own forward pass, in which its word embeddings can be edited."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from auditkit.models.networks import private_copy, takes

# From the embeddings of the input's first so many tokens, rows by tokens by dimensions, to those in their place.
Edit = Callable[[Tensor], Tensor]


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
        scaling = getattr(config, "rope_scaling", None) or {}
        scales_with_length = scaling.get("rope_type", scaling.get("type")) in {"dynamic", "longrope"}
        # False where padding would change an answer although a short probe might not show it.
        self.may_pad = self._has_mask and not self._longest_short and not scales_with_length

    def __call__(self, ids: Tensor, segments: Tensor, attended: Tensor, edit: Edit | None, filler: int = -1) -> Tensor:
        """Return the logits for rows of token ids. Position ids come from those, whatever the edit.

        `attended` is 0 where a row is padded with the id `filler`. Raise NotImplementedError if the edit might have
        missed the text's tokens.
        """
        network = self._for_short if ids.shape[1] <= self._longest_short else self._network
        inputs = {"input_ids": ids, **self._options}
        if self._has_mask:
            inputs["attention_mask"] = attended
        if self._has_segments:
            inputs["token_type_ids"] = segments
        edited_tables = []

        def hook(table: nn.Module, arguments: tuple[Tensor], own: Tensor) -> Tensor:
            # GPT-2 looks its segment ids up in the same table.
            if edit is None or arguments[0].data_ptr() == segments.data_ptr():
                return own
            edited_tables.append(table)
            return _edited(own, arguments[0], ids, edit)

        with ExitStack() as undo:
            if network.config.pad_token_id is None:
                # A decoder's head refuses a batch unless there is a padding id, even where nothing is padded.
                network.config.pad_token_id = filler
                undo.callback(setattr, network.config, "pad_token_id", None)
            for table in _tables(network) if edit else ():
                undo.enter_context(table.register_forward_hook(hook))
            logits = network(**inputs).logits
        if edit and not edited_tables:
            raise NotImplementedError("it has no table of word embeddings")
        return logits


def _tables(network: Any) -> list[Any]:
    """Return the table of word embeddings, and those that share its weights, as BART's encoder and decoder do."""
    table = network.get_input_embeddings()
    inner, weight = set(table.modules()), getattr(table, "weight", None)
    others = (each for each in network.modules() if isinstance(each, nn.Embedding) and each not in inner)
    return [table, *(each for each in others if each.weight is weight)]


def _edited(embeddings: Tensor, looked_up: Tensor, ids: Tensor, edit: Edit) -> Tensor:
    """Apply the edit to the embeddings of `ids`, wherever those are among the ids that the network looked up."""
    length = ids.shape[1]
    # T5's and BART's decoders read the input one place later. Longformer and BigBird pad it.
    for shift in (0, 1) if looked_up.ndim == 2 else ():
        if torch.equal(looked_up[:, shift:length], ids[:, : length - shift]):
            edited = edit(embeddings[:, shift:length])
            return torch.cat([embeddings[:, :shift], edited, embeddings[:, length:]], dim=1)
    # XLNet transposes it.
    if torch.equal(looked_up, ids.T):
        return edit(embeddings.transpose(0, 1)).transpose(0, 1).contiguous()
    raise NotImplementedError("it looks its word embeddings up in an order that auditkit does not know")
