"""What an analysis compares: each explainer of each run."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import read_run
from auditkit.records.schema import Record
from auditkit.studies.measures import measure
from auditkit.verdict.scores import ScoredRun
from auditkit.wording import printable


@dataclass(frozen=True)
class Group:
    name: str
    run: ScoredRun
    # The audited documents.
    records: list[Record]

    def values(self, figure: str) -> list[float]:
        measured = (measure(record, figure, self.run.info.model.verdict_corruption) for record in self.records)
        return [value for value in measured if value is not None]


def read_groups(folders: Sequence[Path]) -> list[Group]:
    """Named after the explainer, the run's folder, or both, as it takes to tell them apart."""
    runs = {folder.resolve(): ScoredRun(read_run(folder)) for folder in folders}
    explainers = [name for run in runs.values() for name in run.records]
    root = os.path.commonpath([folder.parent for folder in runs])
    groups = []
    for folder, run in runs.items():
        place = folder.relative_to(root).as_posix()
        for name in run.records:
            label = name if explainers.count(name) == 1 else place if len(set(explainers)) == 1 else f"{place}: {name}"
            groups.append(Group(printable(label), run, run.audited(name)))
    if not any(group.records for group in groups):
        raise InputError("These runs hold no audited document, so there is nothing to analyse.")
    return [group for group in groups if group.records]
