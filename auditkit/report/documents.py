"""The documents as the page's script reads them. It draws a few at a time, so a large run opens quickly."""

import json
from itertools import groupby
from typing import Any

from auditkit import wording
from auditkit.records.schema import Record
from auditkit.report.excerpts import asked_again, quote_test, quotes_of, removal
from auditkit.report.rankings import UNSIGNED, compared_pair, levels, substitutes, underlined
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import ScoredRun, class_name, edits_tried, kept_swaps, predicted_name
from auditkit.verdict.slices import correctness

_RANKS_DRAWN = 8


def documents_data(scored: ScoredRun) -> dict[str, Any]:
    measured = [name for name in SCORES if scored.scored(scored.run.records, name)]
    return {
        "thresholds": {name: scored.threshold(name) for name in measured},
        "regression": scored.info.model.regression,
        "redacted": scored.info.redacted,
        "unit": scored.unit,
        "documents": [_document(scored, list(own)) for _, own in groupby(scored.in_order, lambda record: record.row)],
    }


def _document(scored: ScoredRun, records: list[Record]) -> dict[str, Any]:
    model = scored.info.model
    first = next((record for record in records if record.status == "ok"), records[0])
    return {
        **first.model_dump(include={"row", "text", "truncated", "group", "context"}),
        "label": class_name(model, first.label),
        "prediction": predicted_name(model, first),
        "target": class_name(model, first.target),
        "correctness": correctness(first),
        "probability": None if first.probability is None else wording.number(first.probability),
        "results": [_result(scored, record) for record in records],
    }


def _result(scored: ScoredRun, record: Record) -> dict[str, Any]:
    """What the list is filtered and sorted by. The rest is a string, which is parsed only when it is drawn."""
    scores = {name: score for name, score in record.scores if score is not None}
    bars = {name: scored.threshold(name) for name in scores}
    tops, swaps = underlined(record), kept_swaps(record)
    backed = record.attack.backed_swaps if record.attack else []
    requoted = asked_again(record, scored.unit) if record.requoting else {}
    coloured = zip(record.explanation, levels(record), strict=True)
    drawn = {
        "reason": record.reason or record.attack_reason,
        "settled": record.settled,
        "shown": {name: wording.score(score, bars[name]) for name, score in scores.items()},
        "unsigned": UNSIGNED.get(record.claim),
        "units": [[unit.start, unit.end, level, float(f"{unit.weight:.3g}"), unit in tops] for unit, level in coloured],
        "swaps": [[swap.start, swap.end, swap.original, swap.substitute] for swap in swaps],
        "backed": [[swap.original, swap.substitute] for swap in backed],
        "noise": None if record.floor_rbo is None else wording.score(record.floor_rbo, scored.thresholds.stability),
        "invented": quotes_of(record).get("Invented"),
        "quoted": list((quotes_of(record) | quote_test(record) | requoted).items()),
        "ranks": _ranks(record),
        "curves": _curves(scored, record),
    }
    return {
        **record.model_dump(include={"explainer", "status", "flags"}),
        **scores,
        "below": [name for name, score in scores.items() if score < bars[name]],
        "tried": edits_tried(record),
        "substitutes": [swap.substitute for swap in swaps],
        "leads": [unit.text.casefold() for unit in tops],
        "drawn": json.dumps(drawn, separators=(",", ":")),
    }


def _curves(scored: ScoredRun, record: Record) -> dict[str, Any] | None:
    """The two curves that were judged, to three significant digits."""
    judged = record.faithfulness.get("replace" if record.held_out else scored.info.model.verdict_corruption)
    if judged is None:
        return None
    mif, lif = ([float(f"{point:.3g}") for point in curve] for curve in (judged.mif_curve, judged.lif_curve))
    return {"mif": mif, "lif": lif, "removal": removal(record, scored.info.model, scored.unit)}


def _ranks(record: Record) -> dict[str, Any] | None:
    """The top of each ranking, with each word's rank in the other one."""
    pair, renamed = compared_pair(record), substitutes(record)
    if pair is None:
        return None
    before, after = ({word: rank for rank, word in enumerate(each, start=1)} for each in (pair.before, pair.after))
    return {
        "differ": pair.before != pair.after,
        "before": [[word, after.get(word)] for word in pair.before[:_RANKS_DRAWN]],
        "after": [[renamed.get(word, word), before.get(word)] for word in pair.after[:_RANKS_DRAWN]],
    }
