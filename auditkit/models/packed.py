"""A shorter forward pass for BERT, RoBERTa and DistilBERT classifiers, with the stock one's results.

The sequences of a batch lie end to end, so nothing is spent on padding. Copies of one text share most of their
tokens, which are embedded and projected once. The last layer is computed for the first position alone, which is all
that the head reads.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import get_activation

from auditkit.acceleration import linear

# oneDNN compiles a kernel for each shape that it meets, so the rows come in few sizes.
_ROW_STEP = 32


class _Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    merge: nn.Linear
    expand: nn.Linear
    contract: nn.Linear
    attention_norm: nn.LayerNorm
    output_norm: nn.LayerNorm


def can_pack(network: Any) -> bool:
    config = network.config
    return (
        type(network).__module__.startswith("transformers.models.")
        and config.model_type in {"bert", "distilbert", "roberta", "xlm-roberta", "camembert"}
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
        and len({(each.device, each.dtype) for each in network.parameters()}) == 1
    )


class PackedPass:
    def __init__(self, network: Any) -> None:
        """Find the network's layers, which all these kinds list in one order. Raise ValueError if it has others."""
        *inner, self._dense, self._classifier = (each for each in network.modules() if type(each) is nn.Linear)
        _, *norms = (each for each in network.modules() if isinstance(each, nn.LayerNorm))
        if len(inner) != 3 * len(norms):
            raise ValueError("Its layers were quantised, adapted or added to.")
        self._layers = [_Layer._make(inner[3 * at : 3 * at + 6] + norms[at : at + 2]) for at in range(0, len(norms), 2)]
        self._tables, self._heads = network.base_model.embeddings, network.config.num_attention_heads
        is_distilled = network.config.model_type == "distilbert"
        self._activate = get_activation(network.config.activation if is_distilled else network.config.hidden_act)
        self._pool = torch.relu if is_distilled else torch.tanh

    def logits(self, ids: Tensor, segments: Tensor, zeroed: Tensor, lengths: Sequence[int]) -> Tensor:
        """Return the logits of sequences that are given end to end, those of equal length next to each other."""
        runs = [(length, len(list(same))) for length, same in groupby(lengths)]
        sizes = torch.tensor(lengths, device=ids.device)
        firsts = sizes.cumsum(0) - sizes
        positions = _positions(self._tables, ids, firsts.repeat_interleave(sizes, output_size=len(ids)))
        distinct, spread = _distinct(ids * 2 + zeroed, segments, positions)
        inputs = _pad(_embed(self._tables, ids[distinct], segments[distinct], zeroed[distinct], positions[distinct]))
        hidden = inputs.index_select(0, spread)
        *layers, last = self._layers
        for layer in layers:
            if layer is layers[0]:
                projected = [_apply(each, inputs).index_select(0, spread) for each in layer[:3]]
            else:
                projected = [_apply(each, hidden) for each in layer[:3]]
            hidden = self._finish(layer, hidden, _attend(projected, runs, self._heads))
        first = _pad(hidden[firsts])
        first = self._finish(last, first, _attend_from_first(last, first, hidden, runs, self._heads))
        return _apply(self._classifier, self._pool(_apply(self._dense, first)))[: len(lengths)]

    def _finish(self, layer: _Layer, hidden: Tensor, context: Tensor) -> Tensor:
        hidden = layer.attention_norm(_apply(layer.merge, context).add_(hidden))
        inner = self._activate(_apply(layer.expand, hidden))
        return layer.output_norm(_apply(layer.contract, inner).add_(hidden))


def _positions(tables: Any, ids: Tensor, firsts: Tensor) -> Tensor:
    """Return each token's position id, given the index of the first token of its sequence."""
    padding = getattr(tables, "padding_idx", None)
    if padding is None:
        return torch.arange(len(ids), device=ids.device) - firsts
    # RoBERTa counts from after the padding index, and passes over a padding token in the text.
    counted = (ids != padding).long()
    before = counted.cumsum(0) - counted
    return padding + (before - before[firsts] + 1) * counted


def _distinct(*columns: Tensor) -> tuple[Tensor, Tensor]:
    """Groups the tokens that agree in all columns. Returns one token's index per group, and each token's group."""
    # On the CPU, since torch.unique on MPS merges keys above 2**24.
    table = torch.stack(columns).cpu().numpy()
    keys = np.ravel_multi_index(table, table.max(axis=1) + 1)
    _, places, spread = np.unique(keys, return_index=True, return_inverse=True)
    spread = np.pad(spread, (0, -len(spread) % _ROW_STEP))
    return torch.as_tensor(places, device=columns[0].device), torch.as_tensor(spread, device=columns[0].device)


def _apply(layer: nn.Linear, inputs: Tensor) -> Tensor:
    return linear(inputs, layer.weight, layer.bias)


def _pad(rows: Tensor) -> Tensor:
    return functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_STEP))


def _embed(tables: Any, ids: Tensor, segments: Tensor, zeroed: Tensor, positions: Tensor) -> Tensor:
    hidden = tables.word_embeddings(ids).masked_fill_(zeroed[:, None], 0)
    if hasattr(tables, "token_type_embeddings"):
        hidden += tables.token_type_embeddings(segments)
    hidden += tables.position_embeddings(positions)
    return tables.LayerNorm(hidden)


def _attend(projected: list[Tensor], runs: list[tuple[int, int]], heads: int) -> Tensor:
    """Self-attention within each sequence. `projected` holds the queries, keys and values."""
    context, start = torch.zeros_like(projected[0]), 0
    for length, count in runs:
        query, key, value, out = (
            part[start : start + count * length].view(count, length, heads, -1).transpose(1, 2)
            for part in (*projected, context)
        )
        out.copy_(functional.scaled_dot_product_attention(query, key, value))
        start += count * length
    return context


def _attend_from_first(layer: _Layer, first: Tensor, hidden: Tensor, runs: list[tuple[int, int]], heads: int) -> Tensor:
    """With one query a sequence, no token needs a key or a value.

    The key's weights go onto the query, and the value's onto the tokens' weighted mean. The key's bias shifts all
    scores alike, so it drops out.
    """
    width = hidden.shape[1]
    queries = _apply(layer.query, first).view(len(first), heads, -1).transpose(0, 1) * (width / heads) ** -0.5
    probes = (queries @ layer.key.weight.view(heads, -1, width)).transpose(0, 1)
    means, row, start = torch.zeros_like(probes), 0, 0
    for length, count in runs:
        tokens = hidden[start : start + count * length].view(count, length, width)
        means[row : row + count] = (probes[row : row + count] @ tokens.mT).softmax(-1) @ tokens
        row, start = row + count, start + count * length
    values = means.transpose(0, 1) @ layer.value.weight.view(heads, -1, width).mT
    return values.transpose(0, 1).flatten(1) + layer.value.bias
