"""A network's own forward pass, in which its word embeddings can be edited."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count, groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from auditkit.models.networks import has_segments, private_copy, takes
from auditkit.models.tokens import ID_BITS, SEGMENT_SHIFT, ZEROED, codes_of

# From the embeddings of the input's first so many tokens, rows by tokens by dimensions, to those in their place.
Edit = Callable[[Tensor], Tensor]


class StockPass:
    def __init__(self, network: Any, tokenizer: Any, options: Mapping[str, Any]) -> None:
        """`options` are the arguments with which the tokenizer is called where the model is served."""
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
        self._has_segments, self._has_mask = has_segments(network, tokenizer, options), takes(network, "attention_mask")
        self._options = {"use_cache": False} if takes(network, "use_cache") else {}
        scaling = getattr(config, "rope_scaling", None) or {}
        scales_with_length = scaling.get("rope_type", scaling.get("type")) in {"dynamic", "longrope"}
        # False where padding would change an answer although a short probe might not show it.
        self.may_pad = self._has_mask and not self._longest_short and not scales_with_length
        # A network may look for its padding or end token, so a zeroed token must pass for neither.
        taken = {*tokenizer.all_special_ids, *np.ravel(config.eos_token_id), config.pad_token_id}
        self._stand_in = next(each for each in count() if each not in taken)

    def unpack(self, packed: NDArray[np.int32]) -> tuple[Tensor, Tensor, Tensor]:
        """Return the ids, the segment ids and the zeroed positions of an array of codes, on the device."""
        # On the CPU, since MPS takes some operations on integers through float32.
        codes = torch.from_numpy(packed.astype(np.int64))
        ids, segments = codes & ID_BITS, (codes >> SEGMENT_SHIFT) * self._has_segments
        zeroed, device = ids == ZEROED, self._network.device
        return ids.masked_fill(zeroed, self._stand_in).to(device), segments.to(device), zeroed.to(device)

    def logits(self, inputs: Sequence[bytes], batching: str = "by length", edit: Edit | None = None) -> Tensor:
        """Return the logits of inputs that are "padded right", "padded left", or run apart "by length".

        Raise NotImplementedError if the edit, or zeroing, might have missed the text's tokens.
        """
        config = self._network.config

        def shape(encoded: bytes) -> tuple[int, int]:
            # T5 and BART need as many end tokens in every row of a batch.
            ends = codes_of([encoded]) == config.eos_token_id if config.is_encoder_decoder else 0
            return len(encoded) if batching == "by length" else 0, int(np.count_nonzero(ends))

        return torch.cat([self._padded(list(alike), batching, edit) for _, alike in groupby(inputs, shape)])

    def _padded(self, inputs: list[bytes], batching: str, edit: Edit | None) -> Tensor:
        own = codes_of(inputs)
        lengths = np.array([len(each) // own.itemsize for each in inputs])
        attended = np.arange(lengths.max()) < lengths[:, None]
        if batching == "padded left":
            attended = attended[:, ::-1]
        network = self._for_short if lengths.max() <= self._longest_short else self._network
        filler = network.config.pad_token_id
        with ExitStack() as undo:
            if filler is None:
                # A decoder's head needs a padding id, and reads the last token that is not this one.
                used = {self._stand_in, *np.unique(own & ID_BITS).tolist()}
                filler = network.config.pad_token_id = next(each for each in count() if each not in used)
                undo.callback(setattr, network.config, "pad_token_id", None)
            codes = np.full(attended.shape, filler, dtype=np.int32)
            codes[attended] = own
            ids, segments, zeroed = self.unpack(codes)
            # Asking the device whether anything is zeroed would wait for it.
            if (own & ID_BITS == ZEROED).any():
                edit = partial(_without, zeroed)
            return self._forward(network, ids, segments, torch.from_numpy(attended.astype(np.int64)), edit)

    def _forward(self, network: Any, ids: Tensor, segments: Tensor, attended: Tensor, edit: Edit | None) -> Tensor:
        """Return the logits for rows of token ids. Position ids come from those, whatever the edit."""
        inputs = {"input_ids": ids, **self._options}
        if self._has_mask:
            inputs["attention_mask"] = attended.to(ids.device)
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
            for table in _tables(network) if edit else ():
                undo.enter_context(table.register_forward_hook(hook))
            logits = network(**inputs).logits
        if edit and not edited_tables:
            raise NotImplementedError("it has no table of word embeddings")
        return logits


def _without(zeroed: Tensor, embeddings: Tensor) -> Tensor:
    return embeddings * ~zeroed[:, : embeddings.shape[1], None]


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
