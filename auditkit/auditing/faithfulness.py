"""A ranking's curves on the model."""

from statistics import fmean

import numpy as np

from auditkit.arrays import Ints
from auditkit.explainers.base import Explanation
from auditkit.explainers.evodropx.search import search
from auditkit.explainers.task import Task
from auditkit.metrics.curves import area, curve_masks, first_flip, score_at, srg
from auditkit.metrics.top_words import tied_runs
from auditkit.records.schema import Faithfulness, HeldOut
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import Corruption, EvoDropXSettings


def measure(task: Task, order: Ints, corruption: Corruption, *, in_sample: bool = False) -> Faithfulness:
    masks = np.concatenate([curve_masks(order), curve_masks(order[::-1])])
    outputs = task.gate.corrupted(task.document, masks, corruption)
    mif, lif = np.split(task.scores_of(outputs), 2)
    flip = first_flip(task.decisions(outputs[: len(mif)]))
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


def untied_srg(task: Task, explanation: Explanation, corruption: Corruption) -> float:
    """The SRG without the credit that ties would get from standing in the order of the text.

    Each tie is shuffled, and then also reversed. The mean of the two is exact on an additive model, and is 0 on any
    model if all weights are equal.
    """
    generator = np.random.default_rng(derive_seed(task.seed, "ties"))
    ties = [generator.permutation(tie) for tie in tied_runs(explanation.order, explanation.weights[explanation.order])]
    ways = (1, -1) if len(ties) < len(explanation.order) else (1,)
    return fmean(measure(task, np.concatenate([tie[::way] for tie in ties]), corruption).srg for way in ways)


def held_out(task: Task, explanation: Explanation, settings: Settings) -> HeldOut:
    """SRG has another scale under `replace`, so it needs its own ceiling. All explainers get the same search."""
    best = search(
        len(task.document),
        lambda masks: task.scores_of(task.gate.corrupted(task.document, masks, "replace")),
        EvoDropXSettings(base_passes=settings.faithfulness.ceiling_passes),
        derive_seed(settings.seed, task.text, "held out"),
    )
    own = untied_srg(task, explanation, "replace")
    return HeldOut(srg=own, ceiling=max(best.srg, abs(own)))
