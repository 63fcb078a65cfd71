"""Agreement with the words that people marked as their reasons. It says nothing about the model."""

from collections.abc import Sequence

import numpy as np

from auditkit.arrays import Ints, Masks
from auditkit.values import Value


class Plausibility(Value):
    """Agreement with people's rationales, averaged over the annotators who marked anything."""

    auprc: float
    f1: float
    iou: float


def plausibility(order: Ints, rationales: Sequence[Masks]) -> Plausibility | None:
    """Compare the order with each annotator's marked units. F1 and IOU take as many top units as were marked."""
    # Reading a run needs the class above, and should not wait for scikit-learn.
    from sklearn.metrics import average_precision_score

    ranks = np.argsort(order)
    rows = []
    for marked in filter(np.any, rationales):
        count = marked.sum()
        shared = (marked & (ranks < count)).sum()
        rows.append((average_precision_score(marked, -ranks), shared / count, shared / (2 * count - shared)))
    if not rows:
        return None
    auprc, f1, iou = np.mean(rows, axis=0).tolist()
    return Plausibility(auprc=auprc, f1=f1, iou=iou)
