"""A ranking's curves on the model."""

import numpy as np

from auditkit.arrays import Ints
from auditkit.explainers.task import Task
from auditkit.metrics.curves import area, curve_masks, first_flip, score_at, srg
from auditkit.records.schema import Faithfulness
from auditkit.settings.explainers import Corruption


def measure(task: Task, order: Ints, corruption: Corruption, *, in_sample: bool = False) -> Faithfulness:
    masks = np.concatenate([curve_masks(order), curve_masks(order[::-1])])
    outputs = task.gate.corrupted(task.document, masks, corruption)
    mif, lif = np.split(task.scores_of(outputs), 2)
    flip = first_flip(outputs[: len(mif)].argmax(axis=1))
    classifies = task.mode != "regression"
    return Faithfulness(
        srg=srg(mif, lif),
        mif=area(mif),
        lif=area(lif),
        p10=score_at(mif, 10),
        p20=score_at(mif, 20),
        p30=score_at(mif, 30),
        cfc=(flip or len(order)) if classifies else None,
        flipped=flip is not None if classifies else None,
        in_sample=in_sample,
        mif_curve=mif.round(6).tolist(),
        lif_curve=lif.round(6).tolist(),
    )
