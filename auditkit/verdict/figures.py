"""One explainer's figures over all its documents."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean, median
from typing import cast

import numpy as np

from auditkit.metrics.intervals import Bootstrap, Estimate, average, chance_rbo
from auditkit.records.schema import Attack, Faithfulness, Passes, Record
from auditkit.values import Value
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Axis, Case
from auditkit.verdict.causes import noise_of
from auditkit.verdict.edits import KIND_NAMES
from auditkit.verdict.scores import Counts, ScoredRun
from auditkit.verdict.stability import STABILITY

# Mean curves are taken at every 5% of a document's units.
_CURVE_POINTS = np.linspace(0, 1, 21)


class CorruptionFigures(Value):
    srg: Estimate
    mif: float
    lif: float
    p10: float
    p20: float
    p30: float
    cfc: float | None
    flip_rate: float | None
    in_sample: bool
    mif_curve: list[float]
    lif_curve: list[float]


class KindFigures(Value):
    """One kind of edit: the candidates tried and the swaps kept, over all documents."""

    tried: int
    kept: int
    # Over the documents that kept an edit of this kind, perhaps beside others.
    fresh_rbo: Estimate | None


class AttackFigures(Value):
    floor_rbo: Estimate
    paired_rbo: Estimate | None
    occlusion_rbo: Estimate
    # The mean over the documents with a change, and the share of documents in which the model backed an edit.
    model_share: float | None
    backed_rate: float
    kinds: dict[str, KindFigures]
    # What two random rankings of these texts' words would score.
    chance_rbo: float
    # The size of the change, whichever its direction.
    probability_change: float
    swaps: float
    budget: float
    tried: float
    # Under the search's own seed, as the XAIFooler paper reports them.
    rbo: Estimate
    abs: float
    rc: float
    ins: float
    success_rate: float
    # Over the documents with a swap: an unchanged text would flatter these. Perplexities are medians.
    sim: float | None
    sim_angular: float | None
    ppl: float | None
    original_ppl: float | None


class ExplainerFigures(Value):
    counts: Counts
    # The two figures that are judged: SRG as a share of the ceiling, and the fresh-seed RBO.
    faithfulness: Estimate | None
    stability: Estimate | None
    # The seed's noise on all documents. `attack.floor_rbo` covers only those that were attacked.
    noise_rbo: Estimate | None
    ceiling: float | None
    exact_ceilings: int
    floor_curve: list[float]
    corruptions: dict[str, CorruptionFigures]
    attack: AttackFigures | None
    plausibility: dict[str, Estimate]
    # Documents by the sentence that was recorded for them.
    skip_reasons: dict[str, int]
    error_reasons: dict[str, int]
    untested_reasons: dict[str, int]
    flags: dict[str, int]
    # Totals.
    passes: Passes
    seconds: float

    def on(self, axis: Axis) -> Estimate | None:
        return cast(Estimate | None, getattr(self, axis.name))


def explainer_figures(scored: ScoredRun, explainer: str) -> ExplainerFigures:
    records, audited = scored.records[explainer], scored.audited(explainer)
    bounds = [record.bounds for record in audited if record.bounds]
    attacks = [record.attack for record in audited if record.attack]
    corruptions = dict.fromkeys(name for record in audited for name in record.faithfulness)
    return ExplainerFigures(
        counts=scored.counts(explainer),
        **{name: axis.estimate(scored, audited) for name, axis in AXES.items()},
        noise_rbo=Case(scored, explainer, STABILITY).mean(noise_of),
        ceiling=average(scored.ceilings.get(record.row) for record in audited),
        exact_ceilings=sum(bound.exact for bound in bounds),
        floor_curve=_mean_curve([bound.floor_curve for bound in bounds]),
        corruptions={
            name: _corruption([r.faithfulness[name] for r in audited if name in r.faithfulness], scored.bootstrap)
            for name in corruptions
        },
        attack=_attack(attacks, scored.bootstrap) if attacks else None,
        plausibility=_plausibility(audited, scored.bootstrap),
        skip_reasons=_tally(record.reason for record in records if record.status == "skipped"),
        error_reasons=_tally(record.reason for record in records if record.status == "error"),
        untested_reasons=_tally(record.attack_reason for record in audited if record.attack is None),
        flags=_tally(flag for record in audited for flag in set(record.flags)),
        passes=Passes(**{key: sum(getattr(r.passes, key) for r in records) for key in Passes.model_fields}),
        seconds=sum(sum(record.seconds.values()) for record in records),
    )


def _corruption(measured: list[Faithfulness], bootstrap: Bootstrap) -> CorruptionFigures:
    return CorruptionFigures.model_validate(
        {
            **{key: average(getattr(one, key) for one in measured) for key in ("mif", "lif", "p10", "p20", "p30")},
            "srg": bootstrap.mean([one.srg for one in measured]),
            "cfc": average(one.cfc for one in measured),
            "flip_rate": average(one.flipped for one in measured),
            "in_sample": any(one.in_sample for one in measured),
            "mif_curve": _mean_curve([one.mif_curve for one in measured]),
            "lif_curve": _mean_curve([one.lif_curve for one in measured]),
        }
    )


def _attack(attacks: list[Attack], bootstrap: Bootstrap) -> AttackFigures:
    swapped = [attack for attack in attacks if attack.swaps]
    return AttackFigures.model_validate(
        {
            **{
                key: bootstrap.mean([each for attack in attacks if (each := getattr(attack, key)) is not None], (0, 1))
                for key in ("floor_rbo", "paired_rbo", "occlusion_rbo", "rbo")
            },
            **{key: fmean(getattr(one, key) for one in attacks) for key in ("budget", "tried", "abs", "rc", "ins")},
            **{key: average(getattr(attack, key) for attack in swapped) for key in ("sim", "sim_angular")},
            **{key: _median(getattr(attack, key) for attack in swapped) for key in ("ppl", "original_ppl")},
            "model_share": average(attack.model_share for attack in attacks),
            "backed_rate": fmean(attack.backed > 0 for attack in attacks),
            "kinds": _kinds(attacks, bootstrap),
            "chance_rbo": fmean(chance_rbo(len(attack.ranking_before), attack.p) for attack in attacks),
            "probability_change": fmean(abs(attack.probability_change) for attack in attacks),
            "swaps": fmean(len(attack.swaps) for attack in attacks),
            "success_rate": fmean(attack.success for attack in attacks),
        }
    )


def _kinds(attacks: list[Attack], bootstrap: Bootstrap) -> dict[str, KindFigures]:
    kinds = {}
    for kind in KIND_NAMES:
        tried = sum(attack.tried_by_kind.get(kind, 0) for attack in attacks)
        kept = [sum(swap.kind == kind for swap in attack.swaps) for attack in attacks]
        fresh = [attack.fresh_rbo for attack, swaps in zip(attacks, kept, strict=True) if swaps]
        if tried or fresh:
            kinds[kind] = KindFigures(tried=tried, kept=sum(kept), fresh_rbo=bootstrap.mean(fresh, STABILITY.range))
    return kinds


def _plausibility(records: list[Record], bootstrap: Bootstrap) -> dict[str, Estimate]:
    measured = [record.plausibility for record in records if record.plausibility]
    estimates = {key: bootstrap.mean([getattr(one, key) for one in measured], (0, 1)) for key in ("auprc", "f1", "iou")}
    return {key: estimate for key, estimate in estimates.items() if estimate}


def _mean_curve(curves: list[list[float]]) -> list[float]:
    stretched = [np.interp(_CURVE_POINTS, np.linspace(0, 1, len(curve)), curve) for curve in curves if curve]
    return np.mean(stretched, axis=0).tolist() if stretched else []


def _median(values: Iterable[float | None]) -> float | None:
    measured = [value for value in values if value is not None]
    return median(measured) if measured else None


def _tally(sentences: Iterable[str | None]) -> dict[str, int]:
    counts = Counter(sentence for sentence in sentences if sentence)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
