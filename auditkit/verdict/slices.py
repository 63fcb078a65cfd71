"""The scores on parts of the data: by class, correctness, length and the user's column."""

from collections import Counter
from collections.abc import Callable
from typing import Literal

from auditkit.metrics.curves import PRESENT
from auditkit.metrics.intervals import Estimate
from auditkit.records.schema import Record
from auditkit.values import Value
from auditkit.verdict.rule import SCORES
from auditkit.verdict.scores import ScoredRun, predicted_name

Dimension = Literal["class", "correctness", "length", "group"]
# Beyond these, the smallest are pooled.
_MOST_SLICES = 12


class Slice(Value):
    dimension: Dimension
    name: str
    documents: int
    # By explainer, then by score.
    explainers: dict[str, dict[str, Estimate | None]]


def correctness(record: Record) -> str | None:
    if record.label is None or record.prediction is None:
        return None
    if isinstance(record.label, tuple):
        is_correct = (record.target in record.label) == ((record.probability or 0) >= PRESENT)
    else:
        is_correct = record.label == record.prediction
    return "correct" if is_correct else "misclassified"


def slices(scored: ScoredRun) -> list[Slice]:
    by_row = {record.row: record for name in scored.records for record in scored.audited(name)}
    documents = [by_row[row] for row in sorted(by_row)]
    grouped = any(record.group is not None for record in documents)
    parts: dict[Dimension, dict[str, set[int]]] = {
        "class": _by_value(documents, lambda record: predicted_name(scored.info.model, record)),
        "correctness": _by_value(documents, correctness),
        "length": _by_length(documents),
        "group": _by_value(documents, lambda record: record.group or "(blank)") if grouped else {},
    }
    return [
        Slice(
            dimension=dimension,
            name=name,
            documents=len(rows),
            explainers={explainer: _figures(scored, explainer, rows) for explainer in scored.records},
        )
        for dimension, named in parts.items()
        for name, rows in named.items()
    ]


def _figures(scored: ScoredRun, explainer: str, rows: set[int]) -> dict[str, Estimate | None]:
    records = [record for record in scored.records[explainer] if record.row in rows]
    return {name: scored.estimate(records, score) for name, score in SCORES.items()}


def _by_value(documents: list[Record], value: Callable[[Record], str | None]) -> dict[str, set[int]]:
    """Largest first. Ties stay in row order, which unlike the names is the same after redaction."""
    named = {record.row: name for record in documents if (name := value(record)) is not None}
    names = [name for name, _ in Counter(named.values()).most_common()]
    kept = names if len(names) <= _MOST_SLICES else names[: _MOST_SLICES - 1]
    others = f"({len(names) - len(kept)} others)"
    parts: dict[str, set[int]] = {name: set() for name in kept}
    for row, name in named.items():
        parts.setdefault(name if name in kept else others, set()).add(row)
    return parts


def _by_length(documents: list[Record]) -> dict[str, set[int]]:
    """Thirds by the number of units, as nearly as ties allow."""
    lengths = sorted(record.units for record in documents)
    if not lengths:
        return {}
    cuts = sorted({lengths[(len(lengths) * third - 1) // 3] for third in (1, 2, 3)})
    parts = {}
    for below, longest in zip([-1, *cuts], cuts, strict=False):
        shortest = next(length for length in lengths if length > below)
        name = f"{shortest} to {longest} units" if shortest < longest else f"{longest} unit{'s' * (longest != 1)}"
        parts[name] = {record.row for record in documents if below < record.units <= longest}
    return parts
