"""The `shap` package's Partition explainer, with the masker that the package takes by default.

That is the model's own tokenizer and mask token where it shows them. Otherwise words end at any character that is no
letter or digit, and "..." stands for each run of hidden ones. shap has no masker for pairs or sentences, so there the
features are our units, hidden behind the mask token or else deleted.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from shap import PartitionExplainer
from shap.maskers import Text

from auditkit.arrays import Floats, Masks
from auditkit.document import Document
from auditkit.explainers.answers import read_answer
from auditkit.explainers.base import Explanation
from auditkit.explainers.lookahead import Lookahead
from auditkit.explainers.task import Task
from auditkit.settings.explainers import ShapSettings

# From masks, in which True keeps a feature, to the model's outputs.
Ask = Callable[[Masks], Floats]


@dataclass(frozen=True)
class Shap:
    settings: ShapSettings

    def explain(self, task: Task) -> Explanation:
        if task.document.in_sentences or task.document.boundary is not None:
            masker = _Masker(partial(_unit_tokens, task.document), mask_token=-1)
            ask = partial(_ask_by_units, task)
        else:
            masker = _Masker(task.gate.model.tokenizer)
            ask = partial(_ask_by_text, task, masker)
        spans = masker.tokenizer(task.text, return_offsets_mapping=True)["offset_mapping"]
        if len(spans) == 1:
            # shap cannot build a tree of one leaf.
            values = np.diff(ask(np.array([[False], [True]])), axis=0)
        else:
            values = self._partition(task, masker, ask)
        return read_answer(task, [(*span, value) for span, value in zip(spans, values[:, task.target], strict=True)])

    def _partition(self, task: Task, masker: "_Masker", ask: Ask) -> Floats:
        """Return a row for each feature and a column for each class. shap spends its budget on all classes at once."""
        # shap asks in pairs, and would overdraw an odd budget.
        budget = self.settings.passes // 2 * 2
        if task.gate.model.served or task.gate.model.device != "cpu":
            ask = Lookahead(ask, task.gate, masker.clustering(task.text), budget)
        with _global_seed(task.seed):
            return PartitionExplainer(ask, masker)([task.text], max_evals=budget, silent=True).values[0]


class _Masker(Text):
    """shap's masker, which hands the mask on in place of the masked text."""

    def __call__(self, mask: Masks, _text: str) -> tuple[Masks]:
        return (mask[None],)

    def masked(self, mask: Masks, text: str) -> str:
        return str(super().__call__(mask, text)[0][0])


def _ask_by_text(task: Task, masker: _Masker, present: Masks) -> Floats:
    return task.predict([masker.masked(mask, task.text) for mask in present])


def _ask_by_units(task: Task, present: Masks) -> Floats:
    return task.gate.corrupted(task.document, ~present, task.gate.model.verdict_corruption)


def _unit_tokens(document: Document, text: str, **_: Any) -> dict[str, Any]:
    """Answer as a tokenizer whose tokens are the units. shap also asks about the empty text, for special tokens."""
    spans = [(unit.start, unit.end) for unit in document.units] if text else []
    return {"input_ids": list(range(len(spans))), "offset_mapping": spans}


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """shap breaks ties with NumPy's global generator, which is handed back as it was found."""
    state = np.random.get_state()
    np.random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(state)
