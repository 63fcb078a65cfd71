"""One explainer's figures over all its documents."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean, median

import numpy as np

from auditkit.metrics.intervals import Estimate, average, mean_interval
from auditkit.records.schema import Attack, Faithfulness, Passes, Record
from auditkit.values import Value
from auditkit.verdict.judgement import KIND_NAMES, Judgement
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import Counts, ScoredRun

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
    # The size of the change, whichever its direction.
    probability_change: float | None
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
    # The three scores, as they were judged.
    faithfulness: Estimate | None
    top_words: Estimate | None
    stability: Estimate | None
    # The seed's noise on all documents. `attack.floor_rbo` covers only those that were attacked.
    noise_rbo: Estimate | None
    untied_srg: float | None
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


def explainer_figures(scored: ScoredRun, explainer: str, judgements: dict[str, Judgement] | None) -> ExplainerFigures:
    """Each figure covers the documents on which it was measured. A run without a verdict has no `judgements`."""
    records, audited = scored.records[explainer], scored.audited(explainer)
    confidence = scored.thresholds.confidence
    judged = {name: each.estimate for test in (judgements or {}).values() for name, each in test.scores.items()}
    bounds = [record.bounds for record in audited if record.bounds]
    attacks = [record.attack for record in audited if record.attack]
    noise = [record.floor_rbo for record in audited if record.floor_rbo is not None]
    curves: dict[str, list[Faithfulness]] = {}
    for record in audited:
        for corruption, measured in record.faithfulness.items():
            curves.setdefault(corruption, []).append(measured)
    return ExplainerFigures(
        counts=scored.counts(explainer),
        **{name: judged.get(name) for name in SCORES},
        noise_rbo=mean_interval(noise, confidence, (0, 1)),
        untied_srg=average(record.untied_srg for record in audited),
        ceiling=average(record.ceiling for record in audited),
        exact_ceilings=sum(bound.exact for bound in bounds),
        floor_curve=_mean_curve([bound.floor_curve for bound in bounds]),
        corruptions={corruption: _corruption(measured, confidence) for corruption, measured in curves.items()},
        attack=_attack(attacks, confidence) if attacks else None,
        plausibility=_plausibility(audited, confidence),
        skip_reasons=_tally(record.reason for record in records if record.status == "skipped"),
        error_reasons=_tally(record.reason for record in records if record.status == "error"),
        untested_reasons=_tally(record.attack_reason for record in audited if record.attack is None),
        flags=_tally(flag for record in audited for flag in set(record.flags)),
        passes=Passes(**{key: sum(getattr(r.passes, key) for r in records) for key in Passes.model_fields}),
        seconds=sum(sum(record.seconds.values()) for record in records),
    )


def _corruption(measured: list[Faithfulness], confidence: float) -> CorruptionFigures:
    return CorruptionFigures.model_validate(
        {
            **{key: average(getattr(one, key) for one in measured) for key in ("mif", "lif", "p10", "p20", "p30")},
            "srg": mean_interval([one.srg for one in measured], confidence),
            "cfc": average(one.cfc for one in measured),
            "flip_rate": average(one.flipped for one in measured),
            "in_sample": any(one.in_sample for one in measured),
            "mif_curve": _mean_curve([one.mif_curve for one in measured]),
            "lif_curve": _mean_curve([one.lif_curve for one in measured]),
        }
    )


def _attack(attacks: list[Attack], confidence: float) -> AttackFigures:
    swapped = [attack for attack in attacks if attack.swaps]
    figures: dict[str, object] = {}
    for key in ("floor_rbo", "paired_rbo", "occlusion_rbo", "rbo"):
        values = [getattr(attack, key) for attack in attacks]
        figures[key] = mean_interval([value for value in values if value is not None], confidence, (0, 1))
    for key in ("budget", "tried", "abs", "rc", "ins", "model_share"):
        figures[key] = average(getattr(attack, key) for attack in attacks)
    for key in ("sim", "sim_angular"):
        figures[key] = average(getattr(attack, key) for attack in swapped)
    for key in ("ppl", "original_ppl"):
        figures[key] = _median(getattr(attack, key) for attack in swapped)
    figures["backed_rate"] = fmean(attack.backed > 0 for attack in attacks)
    figures["kinds"] = _kinds(attacks, confidence)
    figures["probability_change"] = average(
        each.probability_change and abs(each.probability_change) for each in attacks
    )
    figures["swaps"] = fmean(len(attack.swaps) for attack in attacks)
    figures["success_rate"] = fmean(attack.success for attack in attacks)
    return AttackFigures.model_validate(figures)


def _kinds(attacks: list[Attack], confidence: float) -> dict[str, KindFigures]:
    kinds = {}
    for kind in KIND_NAMES:
        tried = sum(attack.tried_by_kind.get(kind, 0) for attack in attacks)
        kept = [sum(swap.kind == kind for swap in attack.swaps) for attack in attacks]
        fresh = [attack.fresh_rbo for attack, swaps in zip(attacks, kept, strict=True) if swaps]
        if tried or fresh:
            kinds[kind] = KindFigures(tried=tried, kept=sum(kept), fresh_rbo=mean_interval(fresh, confidence, (0, 1)))
    return kinds


def _plausibility(records: list[Record], confidence: float) -> dict[str, Estimate]:
    measured = [record.plausibility for record in records if record.plausibility]
    columns = {key: [getattr(one, key) for one in measured] for key in ("auprc", "f1", "iou")}
    estimates = {key: mean_interval(values, confidence, (0, 1)) for key, values in columns.items()}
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
