"""A ranking's curves on the model."""

from statistics import fmean

import numpy as np

from auditkit.arrays import Ints
from auditkit.document import Document
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.metrics.curves import area, curve_masks, filled_in, first_flip, score_at, sparse_counts, srg
from auditkit.records.schema import Faithfulness
from auditkit.settings.audit import FaithfulnessSettings
from auditkit.settings.explainers import Corruption

_LONG_TEXT_STEPS = 100
# The points of a curve that is never drawn, and of which only the area is needed.
ROUGH_STEPS = 48


def curve_steps(document: Document, settings: FaithfulnessSettings) -> int | None:
    """Gives about how many points a long text's curve has, or None if it has one for every unit."""
    return _LONG_TEXT_STEPS if settings.long_text and len(document) > settings.long_text else None


def curve_counts(units: int, steps: int | None) -> Ints:
    """The numbers of corrupted units at which a curve is measured: all from 0 to `units`, or about `steps` of them."""
    return sparse_counts(units, steps) if steps and steps < units else np.arange(units + 1)


def measure(
    task: Task, order: Ints, corruption: Corruption, *, in_sample: bool = False, steps: int | None = None
) -> Faithfulness:
    """An order's two curves and their figures. With `steps`, only about so many points of each are measured."""
    counts = curve_counts(len(order), steps)
    masks = np.concatenate([curve_masks(order, counts), curve_masks(order[::-1], counts)])
    outputs = task.gate.corrupted(task.document, masks, corruption)
    mif, lif = (filled_in(counts, scores) for scores in np.split(task.scores_of(outputs), 2))
    flip = first_flip(task.decisions(outputs[: len(counts)]))
    classifies = task.mode != "regression"
    return Faithfulness(
        srg=srg(mif, lif),
        mif=area(mif),
        lif=area(lif),
        p10=score_at(mif, 10),
        p20=score_at(mif, 20),
        p30=score_at(mif, 30),
        cfc=int(counts[flip or -1]) if classifies else None,
        flipped=flip is not None if classifies else None,
        in_sample=in_sample,
        mif_curve=mif.round(6).tolist(),
        lif_curve=lif.round(6).tolist(),
    )


def untied_srg(task: Task, explanation: Explanation, corruption: Corruption, luck: Ints, steps: int | None) -> float:
    """The SRG without the credit that tied units would get from standing in the order of the text.

    `luck` has a random rank for each unit. Ties are put in that order, and then in its reverse. The mean of the two is
    exact on an additive model, and is 0 on any model if all weights are equal.
    """
    weights = explanation.weights
    if explanation.explicit_order is not None or len(np.unique(weights)) == len(weights):
        return measure(task, explanation.order, corruption, steps=steps).srg
    orders = [np.lexsort((way * luck, -weights)) for way in (1, -1)]
    return fmean(measure(task, order, corruption, steps=ROUGH_STEPS).srg for order in orders)
