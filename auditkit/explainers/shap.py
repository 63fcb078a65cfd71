"""The `shap` package's Partition explainer, with the masker that the package takes by default.

That is the model's own tokenizer and mask token where it shows them. Otherwise words end at any character that is no
letter or digit, and "..." stands for each run of hidden ones. shap has no masker for pairs or sentences, so there the
features are our units, hidden behind the mask token or else deleted.
"""

from collections.abc import Callable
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
from auditkit.explainers.generators import seeded_globals
from auditkit.explainers.lookahead import Lookahead
from auditkit.explainers.task import Task
from auditkit.settings.explainers import ShapSettings


@dataclass(frozen=True)
class Shap:
    settings: ShapSettings

    def explain(self, task: Task) -> Explanation:
        document, model = task.document, task.gate.model
        on_units = document.in_sentences or document.boundary is not None
        masker = _Masker(partial(_unit_tokens, document), mask_token=-1) if on_units else _Masker(model.tokenizer)

        def ask(present: Masks) -> Floats:
            if on_units:
                return task.gate.corrupted(document, ~present, model.verdict_corruption)
            return task.predict([str(Text.__call__(masker, mask, task.text)[0][0]) for mask in present])

        spans = masker.tokenizer(task.text, return_offsets_mapping=True)["offset_mapping"]
        if len(spans) == 1:
            # shap cannot build a tree of one leaf.
            values = np.diff(ask(np.array([[False], [True]])), axis=0)
        else:
            values = self._partition(task, masker, ask)
        return read_answer(task, [(*span, value) for span, value in zip(spans, values[:, task.target], strict=True)])

    def _partition(self, task: Task, masker: Text, ask: Callable[[Masks], Floats]) -> Floats:
        """Return a row for each feature and a column for each class. shap spends its budget on all classes at once."""
        # shap asks in pairs, and would overdraw an odd budget.
        budget = self.settings.passes // 2 * 2
        if task.gate.model.served or task.gate.model.device != "cpu":
            ask = Lookahead(ask, task.gate, masker.clustering(task.text), budget)
        # shap breaks ties with NumPy's global generator.
        with seeded_globals(task.seed):
            return PartitionExplainer(ask, masker)([task.text], max_evals=budget, silent=True).values[0]


class _Masker(Text):
    """shap's masker, which hands the mask on in place of the masked text. In a mask, True keeps a feature."""

    def __call__(self, mask: Masks, _text: str) -> tuple[Masks]:
        return (mask[None],)


def _unit_tokens(document: Document, text: str, **_: Any) -> dict[str, Any]:
    """Answer as a tokenizer whose tokens are the units. shap also asks about the empty text, for special tokens."""
    spans = [(unit.start, unit.end) for unit in document.units] if text else []
    return {"input_ids": list(range(len(spans))), "offset_mapping": spans}
