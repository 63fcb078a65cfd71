"""Agreement with the words that people marked as their reasons. It says nothing about the model."""

from collections.abc import Sequence

import numpy as np

from auditkit.arrays import Ints
from auditkit.document import Document
from auditkit.values import Value

Spans = Sequence[tuple[int, int]]


class Plausibility(Value):
    """Agreement with people's rationales, averaged over the annotators who marked anything."""

    auprc: float
    f1: float
    iou: float


def plausibility(document: Document, order: Ints, rationales: Sequence[Spans]) -> Plausibility | None:
    """The mean over the annotators who marked anything. F1 and IOU take as many top units as that annotator marked."""
    # Reading a run needs the class above, and should not wait for scikit-learn.
    from sklearn.metrics import average_precision_score

    ranks = np.argsort(order)
    rows = []
    for spans in rationales:
        marked = np.array(
            [any(unit.start < end and unit.end > start for start, end in spans) for unit in document.units]
        )
        if count := marked.sum():
            shared = (marked & (ranks < count)).sum()
            rows.append((average_precision_score(marked, -ranks), shared / count, shared / (2 * count - shared)))
    if not rows:
        return None
    auprc, f1, iou = np.mean(rows, axis=0).tolist()
    return Plausibility(auprc=auprc, f1=f1, iou=iou)
