"""One explainer's figures over all its documents, by their names in `summary.json`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import Any

import numpy as np

from auditkit.metrics.intervals import Estimate, average, mean_interval
from auditkit.records.schema import Attack, Passes, Record
from auditkit.verdict.judgement import KIND_NAMES, Judgement
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import ScoredRun, edits_tried, kept_swaps

Figures = dict[str, Any]

# Mean curves are taken at every 5% of a document's units.
_CURVE_POINTS = np.linspace(0, 1, 21)


def explainer_figures(scored: ScoredRun, explainer: str, judgements: dict[str, Judgement]) -> Figures:
    """The three scores are those that were judged. Any other figure covers the documents on which it was measured."""
    records, audited = scored.records[explainer], scored.audited(explainer)
    confidence = scored.thresholds.confidence
    judged = {name: each.estimate for test in judgements.values() for name, each in test.scores.items()}
    bounds = [record.bounds for record in audited if record.bounds]
    attacks = [record.attack for record in audited if record.attack]
    marked = [record.plausibility for record in audited if record.plausibility]
    corruptions = dict.fromkeys(name for record in audited for name in record.faithfulness)
    return {
        "counts": _counts(scored, records),
        **{name: judged.get(name) for name in SCORES},
        # The seed's noise on all documents. The attack's `floor_rbo` covers only those that were attacked.
        "noise_rbo": _interval(audited, "floor_rbo", confidence),
        **_means(audited, "untied_srg", "ceiling"),
        "exact_ceilings": sum(bound.exact for bound in bounds),
        "floor_curve": _mean_curve(_values(bounds, "floor_curve")),
        "corruptions": {name: _corruption(audited, name, confidence) for name in corruptions},
        "attack": _attack(attacks, confidence) if attacks else None,
        "plausibility": {key: _interval(marked, key, confidence) for key in ("auprc", "f1", "iou") if marked},
        # Documents by the sentence that was recorded for them.
        "skip_reasons": _tally(record.reason for record in records if record.status == "skipped"),
        "error_reasons": _tally(record.reason for record in records if record.status == "error"),
        "untested_reasons": _tally(record.attack_reason for record in audited if record.attack is None),
        "flags": _tally(flag for record in audited for flag in set(record.flags)),
        # Totals.
        "passes": {key: sum(getattr(record.passes, key) for record in records) for key in Passes.model_fields},
        "seconds": float(sum(sum(record.seconds.values()) for record in records)),
    }


def _counts(scored: ScoredRun, records: list[Record]) -> Figures:
    """Documents by what became of them."""
    statuses = Counter(record.status for record in records)
    # A run that may stop early owes no document that it has not reached.
    expected = len(records) if scored.thresholds.until_settled else max(scored.info.data.chosen, len(records))
    return {
        "expected": expected,
        "ok": statuses["ok"],
        "skipped": statuses["skipped"],
        "errors": statuses["error"],
        "missing": expected - len(records),
        # Those on which the attack had an edit to try, and those in which it kept one.
        "tested": sum(edits_tried(record) > 0 for record in records),
        "swapped": sum(bool(kept_swaps(record)) for record in records),
    }


def _corruption(records: list[Record], name: str, confidence: float) -> Figures:
    measured = [record.faithfulness[name] for record in records if name in record.faithfulness]
    return {
        "srg": mean_interval(_values(measured, "srg"), confidence),
        **_means(measured, "mif", "lif", "p10", "p20", "p30", "cfc"),
        "flip_rate": average(_values(measured, "flipped")),
        "in_sample": any(one.in_sample for one in measured),
        **{key: _mean_curve(_values(measured, key)) for key in ("mif_curve", "lif_curve")},
    }


def _attack(attacks: list[Attack], confidence: float) -> Figures:
    swapped = [attack for attack in attacks if attack.swaps]
    return {
        **{key: _interval(attacks, key, confidence) for key in ("floor_rbo", "paired_rbo", "occlusion_rbo")},
        **_means(attacks, "model_share"),
        "backed_rate": fmean(attack.backed > 0 for attack in attacks),
        "kinds": _kinds(attacks, confidence),
        "probability_change": average(map(abs, _values(attacks, "probability_change"))),
        "swaps": fmean(len(attack.swaps) for attack in attacks),
        **_means(attacks, "budget", "tried"),
        # Under the search's own seed, as the XAIFooler paper reports them.
        "rbo": _interval(attacks, "rbo", confidence),
        **_means(attacks, "abs", "rc", "ins"),
        "success_rate": fmean(attack.success for attack in attacks),
        # An unchanged text would flatter these. Perplexities are medians.
        **_means(swapped, "sim", "sim_angular"),
        **{key: median(_values(swapped, key)) if _values(swapped, key) else None for key in ("ppl", "original_ppl")},
    }


def _kinds(attacks: list[Attack], confidence: float) -> Figures:
    """For each kind of edit: the totals that were tried and kept, and the RBO of the documents that kept one."""
    kept = Counter[str](swap.kind for attack in attacks for swap in attack.swaps)
    kinds = {}
    for kind in KIND_NAMES:
        tried = sum(attack.tried_by_kind.get(kind, 0) for attack in attacks)
        keeping = [attack for attack in attacks if kind in _values(attack.swaps, "kind")]
        if tried or keeping:
            kinds[kind] = {"tried": tried, "kept": kept[kind], "fresh_rbo": _interval(keeping, "fresh_rbo", confidence)}
    return kinds


def _values(parts: Sequence[object], key: str) -> list[Any]:
    """The field of that name, from each of the records or their parts in which it was measured."""
    return [getattr(part, key) for part in parts if getattr(part, key) is not None]


def _means(parts: Sequence[object], *keys: str) -> Figures:
    return {key: average(_values(parts, key)) for key in keys}


def _interval(parts: Sequence[object], key: str, confidence: float) -> Estimate | None:
    """For a field that lies between 0 and 1."""
    return mean_interval(_values(parts, key), confidence, (0, 1))


def _mean_curve(curves: list[list[float]]) -> list[float]:
    stretched = [np.interp(_CURVE_POINTS, np.linspace(0, 1, len(curve)), curve) for curve in curves if curve]
    return np.mean(stretched, axis=0).tolist() if stretched else []


def _tally(sentences: Iterable[str | None]) -> dict[str, int]:
    """Counts the sentences, the commonest first. Ties are in alphabetical order."""
    return dict(Counter(sorted(filter(None, sentences))).most_common())
