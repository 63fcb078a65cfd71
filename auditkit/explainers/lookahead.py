"""Fewer calls of a GPU or a server for shap's Partition explainer, with the same results.

shap asks for six texts at a time. A larger `batch_size` would change which phrases it splits, and so its values. So
each time that it asks for something new, the texts that it will probably ask for next go into the same call, and wait
in the gate's cache. A wrong guess costs a pass and changes nothing.
"""

import heapq
from collections.abc import Callable

import numpy as np

from auditkit.arrays import Floats, Masks
from auditkit.models.gate import Gate

_AHEAD, _SPLITS_AT_ONCE = 64, 3


class Lookahead:
    """A function from masks to outputs, as `ask` is. `tree` is shap's clustering, and `budget` its `max_evals`."""

    def __init__(self, ask: Callable[[Masks], Floats], gate: Gate, tree: Floats, budget: int) -> None:
        self._ask, self._gate, self._splits = ask, gate, budget // 2 - 1
        self._known: dict[bytes, Floats] = {}
        # The nodes are numbered as in SciPy's linkage: first the leaves, then the merges.
        self._members = list(np.eye(len(tree) + 1, dtype=bool))
        self._children = dict(enumerate(tree[:, :2].astype(int).tolist(), len(self._members)))
        for left, right in self._children.values():
            self._members.append(self._members[left] | self._members[right])

    def __call__(self, masks: Masks) -> Floats:
        if any(bytes(mask) not in self._known for mask in masks):
            wanted = np.array([*masks, self._members[-1], *self._next_masks()])
            with self._gate.reading_ahead():
                self._known.update(zip(map(bytes, wanted), self._ask(wanted), strict=True))
        return self._ask(masks)

    def _next_masks(self) -> list[Masks]:
        """Follow shap's search through the known outputs, and return the first masks that it lacks."""
        members, known = self._members, self._known
        wanted: list[Masks] = []
        # Each split's priority, its node, the other features that are present, and its share of the node's value.
        queue = [(0.0, len(members) - 1, bytes(~members[-1]), 1.0)]
        batch: list[tuple[float, int, bytes, float]] = []
        for _ in range(self._splits):
            if not batch:
                if not queue or len(wanted) >= _AHEAD:
                    break
                batch = [heapq.heappop(queue) for _ in queue[:_SPLITS_AT_ONCE]]
            _, node, present, share = batch.pop(0)
            left, right = self._children[node]
            context = np.frombuffer(present, dtype=bool)
            with_left, with_right = context | members[left], context | members[right]
            if bytes(with_left) not in known or bytes(with_right) not in known:
                wanted += [with_left, with_right]
                continue
            # Each child is split with and without its sibling. The one that changes the output most comes first.
            for child, base in ((left, context), (right, context), (left, with_right), (right, with_left)):
                if child in self._children:
                    change = known[bytes(base | members[child])] - known[bytes(base)]
                    heapq.heappush(queue, (-np.abs(change).max() * share, child, bytes(base), share / 2))
        return wanted
