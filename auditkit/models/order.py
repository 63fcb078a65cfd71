"""The check that a function's columns are classes, and not each row's probabilities sorted by size.

That every row is sorted proves nothing, since a model of a rare class answers so too. Two things do. A model that
puts two texts clearly in one class puts them there when they are joined, while texts of two classes cancel out. And
a model is not surer of a class on the texts that the data labels as another.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from auditkit.arrays import CERTAIN, Floats
from auditkit.document import Document, Text
from auditkit.errors import InputError
from auditkit.models.function import PROBES, as_inputs
from auditkit.models.gate import Gate

_MOST_TEXTS, _MOST_WORDS = 30, 60
_FEWEST_LABELLED = 3
# A smaller margin, in log-odds, is no clear choice of a class.
_CLEAR = 0.1


def check_class_order(gate: Gate, texts: Sequence[Text], labels: Sequence[object] = ()) -> None:
    """Raise InputError if the model's answers on these texts show that it sorts each row.

    `labels` are the texts' classes by number, where known. Nothing is asked of a model that names its classes, or once
    one of its rows has been out of order.
    """
    if not gate.model.sorted_from or not texts:
        return
    documents = [gate.model.fit(Document.of(text)) for text in texts[:_MOST_TEXTS]]
    try:
        margins = _margins(gate, [document.fields for document in documents])
        empty = _margins(gate, as_inputs([""], gate.model.pairs))[0]
        cancelled = _some_cancel(gate, documents, empty)
    except Exception:
        # A row was out of order, or the model failed on a text. The audit records a failure for its own document.
        gate.caller.check()
        return
    by_side: dict[bool, list[float]] = {True: [], False: []}
    for margin, label in zip(margins, labels, strict=False):
        if isinstance(label, int):
            by_side[label in gate.model.sorted_from].append(margin)
    own, others = by_side[True] or [empty], by_side[False]
    surer_of_others = len(others) >= _FEWEST_LABELLED and np.median(others) > max(empty, np.median(own)) + _CLEAR
    if cancelled or surer_of_others:
        raise InputError(
            f"{gate.model.name} seems to return each text's probabilities sorted by size, or only the highest, as "
            "fastText does: texts of different classes all get their highest in the same column. Return the labels "
            "with the scores, or a fixed column for each class. If the columns are fixed, add "
            "--set model.output=probabilities."
        )


def _some_cancel(gate: Gate, documents: list[Document], empty: float) -> bool:
    """Return whether two texts or words, of about the same clear margin, lose half of it when they are joined."""
    words = dict.fromkeys(unit.text for document in documents for unit in document.units if unit.is_word)
    parts = [document.fields for document in documents]
    parts += as_inputs([*PROBES, *list(words)[:_MOST_WORDS]], gate.model.pairs)
    margins = dict(zip(parts, _margins(gate, parts).tolist(), strict=True))
    clear = sorted((part for part in margins if margins[part] > _CLEAR), key=margins.__getitem__)
    # Two texts that are both less sure than the empty one may each point away from the class.
    pairs = [(lower, higher) for lower, higher in pairwise(clear) if margins[higher] >= empty]
    together = _margins(gate, [joined(*pair) for pair in pairs])
    return any(margin < margins[lower] / 2 for (lower, _), margin in zip(pairs, together, strict=True))


def _margins(gate: Gate, texts: list[Text]) -> Floats:
    """Return for each text the log-odds of its highest probability against the next. Stop at an unsorted row."""
    margins = []
    for text in texts:
        row = np.sort(gate.predict([text])[0]).clip(min=CERTAIN)
        if not gate.model.sorted_from:
            raise ValueError("A row is out of order, so the columns are classes.")
        margins.append(np.log(row[-1] / row[-2]))
    return np.array(margins)


def joined(first: Text, second: Text) -> Text:
    """Return one text after the other. Pairs are joined field by field."""
    if isinstance(first, str):
        return f"{first} {second}"
    return f"{first[0]} {second[0]}", f"{first[1]} {second[1]}"
