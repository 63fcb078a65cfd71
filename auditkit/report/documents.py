"""The documents as the page's script reads them. It draws a few at a time, so a large run opens quickly."""

import json
from collections import Counter
from typing import Any

from auditkit.records.schema import Attack, Record
from auditkit.report.highlight import levels
from auditkit.verdict.axes import AXES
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
        "thresholds": {name: axis.threshold(scored.thresholds) for name, axis in AXES.items()},
        "percentages": [name for name, axis in AXES.items() if axis.as_percent],
        "regression": scored.info.model.regression,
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
        "probability": first.probability,
        "ceiling": _short(scored.ceilings.get(first.row)),
        "exact": any(record.bounds and record.bounds.exact for record in records),
        "results": [_result(scored, record) for record in records],
    }


def _result(scored: ScoredRun, record: Record) -> dict[str, Any]:
    return {
        "explainer": record.explainer,
        "status": record.status,
        "reason": record.reason or record.attack_reason,
        "flags": record.flags,
        "noise": _short(record.floor_rbo),
        **{name: _short(axis.value(scored, record)) for name, axis in AXES.items()},
        "attack": record.attack and _attack(record.attack, record),
        # Nearly all of the page's numbers. As a string, they are parsed only when the document is drawn.
        "drawn": json.dumps(_drawn(record, scored.info.model.verdict_corruption), separators=(",", ":")),
    }


def _drawn(record: Record, corruption: str) -> dict[str, Any]:
    coloured = zip(record.explanation, levels(record.explanation), strict=True)
    units = [[unit.start, unit.end, level, _short(unit.weight)] for unit, level in coloured]
    judged = record.faithfulness.get(corruption)
    if judged is None:
        return {"units": units}
    curves = {
        "srg": _short(judged.srg),
        "flip": judged.cfc if judged.flipped else None,
        "mif": [_short(point) for point in judged.mif_curve],
        "lif": [_short(point) for point in judged.lif_curve],
    }
    return {"units": units, "curves": curves}


def _attack(attack: Attack, record: Record) -> dict[str, Any]:
    before, after = (
        {word: rank for rank, word in enumerate(ranking, start=1)}
        for ranking in (attack.ranking_before, attack.ranking_after)
    )
    # The second ranking lists a substitute under the word that it replaced, unless that word is still in the text.
    occurrences = Counter(unit.text.casefold() for unit in record.explanation)
    renamed = {swap.original.casefold(): swap.substitute.casefold() for swap in attack.swaps}
    renamed = {word: substitute for word, substitute in renamed.items() if substitute and occurrences[word] == 1}
    depth = max(_RANKS_DRAWN, attack.k)
    figures = ("rbo", "paired_rbo", "floor_rbo", "occlusion_rbo", "probability_change", "sim", "ppl", "original_ppl")
    return {
        **{key: _short(getattr(attack, key)) for key in (*figures, "model_share")},
        **attack.model_dump(include={"budget", "tried", "k", "backed"}),
        "swaps": [[swap.start, swap.end, swap.original, swap.substitute, swap.kind] for swap in attack.swaps],
        # The top of each ranking, with each word's rank in the other one.
        "before": [[word, after.get(word)] for word in attack.ranking_before[:depth]],
        "after": [[renamed.get(word, word), before.get(word)] for word in attack.ranking_after[:depth]],
    }


def _short(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")
