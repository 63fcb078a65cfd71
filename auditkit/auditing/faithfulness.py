"""A ranking's curves on the model."""

import math
from statistics import fmean

import numpy as np

from auditkit.arrays import Ints
from auditkit.document import Document
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.metrics.curves import area, curve_masks, filled_in, first_flip, score_at, sparse_counts, srg
from auditkit.metrics.top_words import tied_runs
from auditkit.records.schema import Faithfulness
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import Corruption
from auditkit.settings.faithfulness import FaithfulnessSettings

_LONG_TEXT_STEPS = 100
_ALL_CURVES = 10


def curve_steps(document: Document, settings: FaithfulnessSettings) -> int | None:
    """None for a text that is short enough to have a point for every unit."""
    return _LONG_TEXT_STEPS if settings.long_text and len(document) > settings.long_text else None


def documents_with_all_curves(settings: Settings) -> float:
    """The verdict rests on one corruption, so a sequential run measures unnamed others on only a few documents."""
    return _ALL_CURVES if settings.verdict.until_settled and settings.faithfulness.corruptions is None else math.inf


def measure(
    task: Task, order: Ints, corruption: Corruption, *, in_sample: bool = False, steps: int | None = None
) -> Faithfulness:
    """With `steps`, only about so many points of each curve are measured."""
    counts = sparse_counts(len(order), steps) if steps else np.arange(len(order) + 1)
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


def untied_srg(task: Task, explanation: Explanation, corruption: Corruption, steps: int | None = None) -> float:
    """The SRG without the credit that ties would get from standing in the order of the text.

    Each tie is shuffled, and then also reversed. The mean of the two is exact on an additive model, and is 0 on any
    model if all weights are equal.
    """
    generator = np.random.default_rng(derive_seed(task.seed, "ties"))
    ties = [generator.permutation(tie) for tie in tied_runs(explanation.order, explanation.weights[explanation.order])]
    ways = (1, -1) if len(ties) < len(explanation.order) else (1,)
    orders = (np.concatenate([tie[::way] for tie in ties]) for way in ways)
    return fmean(measure(task, order, corruption, steps=steps).srg for order in orders)
