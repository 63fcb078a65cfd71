"""The `shap` package's Partition explainer, with the masker that the package takes by default.

That is the model's own tokenizer and mask token where it shows them. Otherwise words end at any character that is no
letter or digit, and "..." stands for each run of hidden ones. shap has no masker for pairs or sentences, so there the
features are our units, hidden behind the mask token or else deleted.
"""

import heapq
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from shap import PartitionExplainer
from shap.maskers import Text

from auditkit.arrays import Floats, Masks
from auditkit.document import Document
from auditkit.explainers.answers import read_answer
from auditkit.explainers.base import Explanation
from auditkit.explainers.generators import seeded_globals
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.settings.explainers import ShapSettings

# The most masks that are guessed for one call, and the splits that shap makes in one of its own.
_AHEAD, _SPLITS_AT_ONCE = 64, 3


def shap(task: Task, settings: ShapSettings) -> Explanation:
    document, model = task.document, task.gate.model
    on_units = document.in_sentences or document.boundary is not None
    masker = _Masker(partial(_unit_tokens, document), mask_token=-1) if on_units else _Masker(model.tokenizer)

    def ask(present: Masks) -> Floats:
        if on_units:
            return task.gate.corrupted(document, ~present, model.verdict_corruption)
        return task.predict([str(Text.__call__(masker, mask, task.text)[0][0]) for mask in present])

    spans = masker.tokenizer(task.text, return_offsets_mapping=True)["offset_mapping"]
    # shap asks in pairs, and would overdraw an odd budget. It spends the budget on all classes at once.
    budget = settings.passes // 2 * 2
    if len(spans) == 1:
        # shap cannot build a tree of one leaf.
        values = np.diff(ask(np.array([[False], [True]])), axis=0)
    else:
        likes_batches = model.served or model.device != "cpu"
        function = _Lookahead(ask, task.gate, masker.clustering(task.text), budget) if likes_batches else ask
        # shap breaks ties with NumPy's global generator.
        with seeded_globals(task.seed):
            values = PartitionExplainer(function, masker)([task.text], max_evals=budget, silent=True).values[0]
    return read_answer(task, [(*span, value) for span, value in zip(spans, values[:, task.target], strict=True)])


class _Masker(Text):
    """shap's masker, which hands the mask on in place of the masked text. In a mask, True keeps a feature."""

    def __call__(self, mask: Masks, _text: str) -> tuple[Masks]:
        return (mask[None],)


def _unit_tokens(document: Document, text: str, **_: Any) -> dict[str, Any]:
    """Answer as a tokenizer whose tokens are the units. shap also asks about the empty text, for special tokens."""
    spans = [(unit.start, unit.end) for unit in document.units] if text else []
    return {"input_ids": list(range(len(spans))), "offset_mapping": spans}


class _Lookahead:
    """Answers as `ask` does, in fewer calls of a GPU or a server. `tree` is shap's clustering.

    shap asks for six texts at a time, and a larger `batch_size` would change its values. So the texts that it will
    probably ask for next go into the same call, and wait in the gate's cache. A wrong guess only costs a pass.
    """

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
            # Reading ahead only fills the cache, so these inputs do not count as asked for.
            asked = self._gate.asked
            self._known.update(zip(map(bytes, wanted), self._ask(wanted), strict=True))
            self._gate.asked = asked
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
