"""The documents as the page's script reads them. It draws a few at a time, so a large run opens quickly."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from auditkit import wording
from auditkit.records.schema import Attack, Record
from auditkit.report.highlight import levels
from auditkit.report.leading import fallen_words, leading_words
from auditkit.report.rankings import compared_pair, fresh_pair, substitutes
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import ScoredRun, class_name, predicted_name
from auditkit.verdict.slices import correctness

_RANKS_DRAWN = 8


def documents_data(scored: ScoredRun) -> dict[str, Any]:
    by_row: dict[int, list[Record]] = {}
    for records in scored.records.values():
        for record in records:
            by_row.setdefault(record.row, []).append(record)
    return {
        "explainers": list(scored.records),
        "thresholds": {name: scored.threshold(score) for name, score in SCORES.items()},
        "regression": scored.info.model.regression,
        "unit": scored.unit,
        "documents": [_document(scored, by_row[row]) for row in sorted(by_row)],
    }


def _document(scored: ScoredRun, records: list[Record]) -> dict[str, Any]:
    model = scored.info.model
    first = next((record for record in records if record.status == "ok"), records[0])
    return {
        "row": first.row,
        "text": first.text,
        "truncated": first.truncated,
        "group": first.group,
        "label": class_name(model, first.label),
        "prediction": predicted_name(model, first),
        "target": class_name(model, first.target),
        "correctness": correctness(first),
        "probability": _short(first.probability),
        "exact": any(record.bounds and record.bounds.exact for record in records),
        "results": [_result(scored, record) for record in records],
    }


def _result(scored: ScoredRun, record: Record) -> dict[str, Any]:
    """What the list is filtered and sorted by. The rest is a string, which is parsed only when it is drawn."""
    scores = dict(record.scores)
    bars = {name: scored.threshold(score) for name, score in SCORES.items()}
    drawn = {
        "reason": record.reason or record.attack_reason,
        "shown": {name: wording.score(score, bars[name]) for name, score in scores.items()},
        "own": wording.score(noise := record.floor_rbo, bar=scored.thresholds.stability),
        "attack": record.attack and _attack(record.attack, scored.thresholds.stability),
        "ranks": _ranks(record, scored.thresholds.stability),
        **_curves(scored, record),
    }
    return {
        "explainer": record.explainer,
        "status": record.status,
        "flags": record.flags,
        "noise": _short(noise),
        **{name: _short(score) for name, score in scores.items()},
        "below": [name for name, score in scores.items() if score is not None and score < bars[name]],
        "tried": record.attack.tried if record.attack else 0,
        "substitutes": [swap.substitute for swap in record.attack.swaps] if record.attack else [],
        "leads": leading_words(record),
        "fragile": fallen_words(record),
        "drawn": json.dumps(drawn, separators=(",", ":")),
    }


def _curves(scored: ScoredRun, record: Record) -> dict[str, Any]:
    coloured = zip(record.explanation, levels(record.explanation), strict=True)
    units = [[unit.start, unit.end, level, float(f"{unit.weight:.3g}")] for unit, level in coloured]
    judged = record.faithfulness.get(scored.info.model.verdict_corruption)
    if judged is None:
        return {"units": units}
    curves = {
        "srg": _short(judged.srg),
        "ceiling": _short(record.bounds.ceiling) if record.bounds else None,
        "flip": judged.cfc if judged.flipped else None,
        "mif": _cut(judged.mif_curve),
        "lif": _cut(judged.lif_curve),
    }
    return {"units": units, "curves": curves}


def _attack(attack: Attack, bar: float) -> dict[str, Any]:
    figures = ("occlusion_rbo", "probability_change", "sim", "ppl", "original_ppl")
    return {
        **{key: _short(getattr(attack, key)) for key in (*figures, "model_share")},
        "paired": wording.score(attack.paired_rbo, bar=bar),
        **attack.model_dump(include={"budget", "backed"}),
        "swaps": [[swap.start, swap.end, swap.original, swap.substitute, swap.kind] for swap in attack.swaps],
    }


def _ranks(record: Record, bar: float) -> dict[str, Any] | None:
    """The top of each ranking, with each word's rank in the other one."""
    pair, renamed = compared_pair(record), substitutes(record)
    if pair is None:
        return None
    before, after = ({word: rank for rank, word in enumerate(each, start=1)} for each in (pair.before, pair.after))
    return {
        "fresh": fresh_pair(record) is not None,
        "differ": pair.before != pair.after,
        "rbo": wording.score(pair.rbo, bar=bar),
        "before": [[word, after.get(word)] for word in pair.before[:_RANKS_DRAWN]],
        "after": [[renamed.get(word, word), before.get(word)] for word in pair.after[:_RANKS_DRAWN]],
    }


def _short(value: float | None) -> float | None:
    return None if value is None else _cut([value])[0]


def _cut(values: Sequence[float]) -> list[float]:
    """To four decimals, or more for tiny figures. Cut, not rounded, so that the script's rounding is the only one."""
    largest = max(map(abs, values), default=0.0)
    scale = 10.0 ** (max(4, 2 - math.floor(math.log10(largest))) if largest > 1e-12 else 4)
    return (np.trunc(np.round(np.multiply(values, scale), 6)) / scale + 0.0).tolist()
