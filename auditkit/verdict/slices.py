"""The scores set against each other: between the explainers of a run, and between parts of its data."""

from bisect import bisect_left
from collections import Counter
from itertools import combinations, groupby
from typing import Any

from auditkit.metrics.curves import PRESENT
from auditkit.metrics.intervals import ROUNDING, mean_interval, shared_confidence
from auditkit.records.schema import Record
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import ScoredRun, predicted_name

# Beyond these, the smallest are pooled.
_MOST_SLICES = 12


def differences(scored: ScoredRun) -> list[dict[str, Any]]:
    """For each score and pair of explainers, the first less the second. All the intervals hold at once."""
    compared = {}
    for axis in SCORES:
        values = {
            name: {record.row: getattr(record.scores, axis) for record in scored.scored(records, axis)}
            for name, records in scored.records.items()
        }
        for first, second in combinations(values, 2):
            shared = values[first].keys() & values[second].keys()
            if shared:
                compared[axis, first, second] = [values[first][row] - values[second][row] for row in shared]
    confidence = shared_confidence(scored.thresholds.confidence, len(compared))
    found = []
    for (axis, first, second), changes in compared.items():
        estimate = mean_interval(changes, confidence)
        assert estimate is not None
        excludes_zero = (estimate.low or 0) * (estimate.high or 0) > ROUNDING
        is_clear = excludes_zero and estimate.n >= scored.thresholds.min_documents
        better = (first if estimate.mean > 0 else second) if is_clear else None
        found.append({"axis": axis, "first": first, "second": second, "difference": estimate, "better": better})
    return found


def correctness(record: Record) -> str | None:
    if record.label is None or record.prediction is None:
        return None
    if isinstance(record.label, tuple):
        is_correct = (record.target in record.label) == ((record.probability or 0) >= PRESENT)
    else:
        is_correct = record.label == record.prediction
    return "correct" if is_correct else "misclassified"


def slices(scored: ScoredRun) -> list[dict[str, Any]]:
    """Each explainer's scores on the documents of each class, correctness, length and group."""
    documents = list({record.row: record for record in scored.in_order if record.status == "ok"}.values())
    grouped = documents if any(record.group is not None for record in documents) else []
    parts = {
        "class": _by_name({record.row: predicted_name(scored.info.model, record) for record in documents}),
        "correctness": _by_name({record.row: correctness(record) for record in documents}),
        "length": _by_length(documents),
        "group": _by_name({record.row: record.group or "(blank)" for record in grouped}),
    }
    found = []
    for dimension, groups in parts.items():
        for name, rows in groups.items():
            explainers = {}
            for explainer, records in scored.records.items():
                within = [record for record in records if record.row in rows]
                explainers[explainer] = {score: scored.estimate(within, score) for score in SCORES}
            found.append({"dimension": dimension, "name": name, "documents": len(rows), "explainers": explainers})
    return found


def _by_name(names: dict[int, str | None]) -> dict[str, set[int]]:
    """The rows that have each name, the commonest first. Ties stay in row order, which redaction does not change."""
    common = [name for name, _ in Counter(names.values()).most_common() if name is not None]
    pooled = set(common[_MOST_SLICES - 1 :]) if len(common) > _MOST_SLICES else set()
    groups = {name: {name} for name in common if name not in pooled}
    if pooled:
        groups[f"({len(pooled)} others)"] = pooled
    return {title: {row for row in names if names[row] in group} for title, group in groups.items()}


def _by_length(documents: list[Record]) -> dict[str, set[int]]:
    """Thirds by the number of units. Documents of equal length all go into the third of the first of them."""
    lengths = sorted(record.units for record in documents)
    parts = {}
    for _, third in groupby(lengths, lambda length: 3 * bisect_left(lengths, length) // len(lengths)):
        own = list(third)
        shortest, longest = own[0], own[-1]
        name = f"{shortest} to {longest} units" if shortest < longest else f"{longest} unit{'s' * (longest != 1)}"
        parts[name] = {record.row for record in documents if shortest <= record.units <= longest}
    return parts
