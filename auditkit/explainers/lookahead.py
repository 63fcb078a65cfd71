"""Fewer calls of a GPU or a server for shap's Partition explainer, with the same results.

shap asks for six texts at a time. A larger `batch_size` would change which phrases it splits, and so its values. So
each time that it asks for something new, the texts that it will probably ask for next go into the same call, and wait
in the gate's cache. A wrong guess costs a pass and changes nothing.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from auditkit.arrays import Floats, Masks
from auditkit.models.gate import Gate

_AHEAD = 64
_SPLITS_AT_ONCE = 3


class _Split(NamedTuple):
    # Minus the change that the node's features make in this context, times the share. The lowest is split first.
    priority: float
    node: int
    # The mask of the other features that are present.
    context: bytes
    # The part of the node's value that this context decides, which halves with each level.
    share: float


class Lookahead:
    """A function from masks to outputs, as `ask` is. `tree` is shap's clustering, and `budget` its `max_evals`."""

    def __init__(self, ask: Callable[[Masks], Floats], gate: Gate, tree: Floats, budget: int) -> None:
        self._ask = ask
        self._gate = gate
        self._splits = budget // 2 - 1
        self._known: dict[bytes, Floats] = {}
        # The nodes are numbered as in SciPy's linkage: first the leaves, then the merges.
        self._members = list(np.eye(len(tree) + 1, dtype=bool))
        self._children: dict[int, tuple[int, int]] = {}
        for left, right in tree[:, :2].astype(int).tolist():
            self._children[len(self._members)] = left, right
            self._members.append(self._members[left] | self._members[right])

    def __call__(self, masks: Masks) -> Floats:
        if any(mask.tobytes() not in self._known for mask in masks):
            wanted = np.array([*masks, *self._next_masks()])
            with self._gate.reading_ahead():
                outputs = self._ask(wanted)
            self._known.update(zip((mask.tobytes() for mask in wanted), outputs, strict=True))
        return self._ask(masks)

    def _next_masks(self) -> list[Masks]:
        """Follow shap's search through the known outputs, and return the first masks that it lacks."""
        root = len(self._members) - 1
        nothing, everything = ~self._members[root], self._members[root]
        if everything.tobytes() not in self._known:
            return [nothing, everything]
        wanted: list[Masks] = []
        queue = [_Split(0.0, root, nothing.tobytes(), 1.0)]
        left_to_split = self._splits
        while queue and left_to_split and len(wanted) < _AHEAD:
            batch = [heapq.heappop(queue) for _ in range(min(_SPLITS_AT_ONCE, len(queue), left_to_split))]
            left_to_split -= len(batch)
            for split in batch:
                halves = self._halves(split)
                if any(half.tobytes() not in self._known for half in halves):
                    wanted += halves
                    continue
                for following in self._following(split):
                    heapq.heappush(queue, following)
        return wanted

    def _halves(self, split: _Split) -> list[Masks]:
        """Return the two masks that a split asks for: its context with either child of its node."""
        context = np.frombuffer(split.context, dtype=bool)
        return [context | self._members[child] for child in self._children[split.node]]

    def _following(self, split: _Split) -> Iterator[_Split]:
        """Yield the splits of the node's children, each with and without its sibling in the context."""
        context = np.frombuffer(split.context, dtype=bool)
        left, right = self._children[split.node]
        with_left, with_right = self._halves(split)
        share = split.share / 2
        for child, base in ((left, context), (right, context), (left, with_right), (right, with_left)):
            if child in self._children:
                change = self._known[(base | self._members[child]).tobytes()] - self._known[base.tobytes()]
                yield _Split(-np.abs(change).max() * share, child, base.tobytes(), share)
