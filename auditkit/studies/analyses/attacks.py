"""XAIFooler, Figure 4 and Table 6: the distribution of shifts, and the cost per document and token."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from auditkit.records.schema import Record
from auditkit.report.tables import Cell, Table
from auditkit.studies.analyses.groups import Group
from auditkit.studies.analyses.plots import drawing
from auditkit.studies.writing import PageSection
from auditkit.wording import number, percent

_SHIFTS = {"rbo": "RBO, the search's seed", "fresh_rbo": "RBO, fresh seeds", "abs": "ABS"}
# The purposes whose seconds make up each stage.
_STAGES = {"explain": ("explain",), "attack": ("attack", "language")}


def shifts_section(groups: Sequence[Group], out: Path) -> PageSection:
    title = "Distribution of shifts"
    attacked = [group for group in groups if group.values("rbo")]
    if not attacked:
        return PageSection(title, ["Not analysed: no explanation here was attacked."])
    with drawing(image := out / "shifts.png", 9, 3) as figure:
        panels = figure.subplots(1, len(_SHIFTS), sharey=True)
        for axes, (name, label) in zip(panels, _SHIFTS.items(), strict=True):
            lines = [axes.ecdf(group.values(name)) for group in attacked]
            axes.set_xlabel(label)
        panels[0].set_ylabel("share of documents at or below")
        figure.legend(lines, [group.name for group in attacked], loc="outside right center")
    rows = [_shift_row(group) for group in attacked]
    return PageSection(title, ["Each cell has the median and the quartiles.", image, Table(tuple(rows[0]), rows)])


def _shift_row(group: Group) -> dict[str, Cell]:
    row: dict[str, Cell] = {
        "group": group.name,
        "attack": group.run.attack_name,
        "documents": len(group.values("rbo")),
    }
    for name, label in _SHIFTS.items():
        middle, low, high = map(number, np.percentile(group.values(name), [50, 25, 75]))
        row[label] = f"{middle} ({low} to {high})"
    return row | {"successes": percent(fmean(group.values("success")))}


def cost_section(groups: Sequence[Group]) -> PageSection:
    rows = [
        _cost_row(group, stage) for group in groups for stage in _STAGES if stage == "explain" or group.values("rbo")
    ]
    note = (
        "Seconds depend on the machine and on its other work; passes do not. An input that an earlier explainer of the "
        "run had asked for costs nothing. A token is one of the document's, or a unit if the model takes strings."
    )
    return PageSection("Run time", [note, Table(tuple(rows[0]), rows)])


def _cost_row(group: Group, stage: str) -> dict[str, Cell]:
    seconds = sum(record.seconds.get(purpose, 0.0) for record in group.records for purpose in _STAGES[stage])
    passes = sum(getattr(record.passes, stage) for record in group.records)
    documents, tokens = len(group.records), sum(map(_length, group.records))
    return {
        **{"group": group.name, "stage": stage, "documents": documents},
        **{"seconds per document": seconds / documents, "milliseconds per token": number(1000 * seconds / tokens, 1)},
        **{"passes per document": number(passes / documents, 0), "passes per token": number(passes / tokens, 1)},
    }


def _length(record: Record) -> int:
    return record.length_in_tokens or record.units or len(record.explanation)
