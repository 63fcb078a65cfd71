"""EvoDropX, Figure 8: the best SRG after each generation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from auditkit.arrays import Floats
from auditkit.metrics.intervals import mean_interval
from auditkit.records.schema import Record
from auditkit.report.tables import Cell, Table
from auditkit.studies.analyses.groups import Group
from auditkit.studies.analyses.plots import drawing
from auditkit.studies.writing import PageSection

_SETTLED = 0.99


def histories(records: Sequence[Record]) -> Floats:
    """Documents by seeds by generations, from the start's SRG on. A run that ended keeps its last value."""
    runs = [[[record.details["start_srg"], *run] for run in record.details["history"]] for record in records]
    longest = max(len(run) for own in runs for run in own)
    return np.array([[np.pad(run, (0, longest - len(run)), mode="edge") for run in own] for own in runs])


def convergence_section(groups: Sequence[Group], out: Path) -> PageSection:
    title = "Convergence of the evolution"
    evolved = {group.name: found for group in groups if (found := list(filter(_evolved, group.records)))}
    if not evolved:
        return PageSection(title, ["Not analysed: no explanation here was evolved."])
    curves = {name: histories(records) for name, records in evolved.items()}
    with drawing(image := out / "convergence.png", 6, 3) as figure:
        axes = figure.subplots()
        for name, own in curves.items():
            axes.plot(own.mean(axis=(0, 1)), label=name)
            axes.fill_between(
                range(own.shape[2]), own.min(axis=1).mean(axis=0), own.max(axis=1).mean(axis=0), alpha=0.25
            )
        axes.set(xlabel="generation (0 is the starting order)", ylabel="best SRG, mean over documents")
        axes.legend()
    rows = [_row(group, curves[group.name]) for group in groups if group.name in curves]
    note = (
        "The band runs from the worst seed to the best. Documents that were short enough to solve exactly are left out."
    )
    return PageSection(title, [note, image, Table(tuple(rows[0]), rows)])


def _evolved(record: Record) -> bool:
    """A user's explainer may have a `history` of its own kind."""
    return {"start_srg", "seed_srg"} <= record.details.keys() and bool(record.details.get("history"))


def _row(group: Group, curves: Floats) -> dict[str, Cell]:
    start, ends, mean = curves[:, 0, 0], curves[:, :, -1], curves.mean(axis=(0, 1))
    return {
        **{"group": group.name, "documents": len(curves), "seeds": curves.shape[1]},
        **{"start": float(start.mean()), "end": float(ends.max(axis=1).mean())},
        "gain": mean_interval((ends.max(axis=1) - start).tolist(), group.run.thresholds.confidence),
        "range between seeds": float(np.ptp(ends, axis=1).mean()),
        f"generations to {_SETTLED:.0%} of the gain": int(np.argmax(mean - mean[0] >= _SETTLED * (mean[-1] - mean[0]))),
    }
