"""The page of a comparison: what regressed, and the documents that moved most."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from auditkit.errors import InputError
from auditkit.metrics.intervals import ROUNDING
from auditkit.records.digest import run_digest
from auditkit.records.folder import RunData
from auditkit.records.schema import RunInfo
from auditkit.report import REPORT_FILE, replace_text
from auditkit.report.excerpts import Excerpt, excerpt
from auditkit.report.identity import Labels, labels
from auditkit.report.page import render
from auditkit.verdict.compare import Change, Comparison, Runs, paired
from auditkit.verdict.rule import SCORES

_LOSSES, _GAINS = 5, 2
# What the template puts into every comparison.
_MARK = b'<p class="eyebrow">Comparison of two audits'


class Side(NamedTuple):
    info: RunInfo
    labels: Labels
    digest: str
    # The address of its report from the page, if it has one.
    report: str | None


class Movement(NamedTuple):
    fell: int
    rose: int
    # Each as the old and the new run have it: the largest losses, then the largest gains.
    documents: list[tuple[Excerpt, Excerpt]]


def comparison_path(out: Path) -> Path:
    path = out / "comparison.html" if out.is_dir() else out
    if path.suffix != ".html" or path.name == REPORT_FILE:
        raise InputError(f"--out takes a folder, or an .html file other than a run's own {REPORT_FILE}, not {out}.")
    if path.exists() and not (path.is_file() and _MARK in path.read_bytes()):
        raise InputError(f"{path} already exists, and is no comparison that auditkit wrote. Choose another --out.")
    return path


def write_comparison(path: Path, comparison: Comparison, old: tuple[Path, RunData], new: tuple[Path, RunData]) -> None:
    """Where either run is redacted, the page holds the words of neither."""
    runs = paired(old[1], new[1])
    sides = {"Old": _side(old[0], runs.old.info, path), "New": _side(new[0], runs.new.info, path)}
    worst_first = sorted(comparison.changes, key=lambda each: ["fail", "inconclusive", "pass"].index(each.outcome))
    movements = [(change, _movement(runs, change)) for change in worst_first if change.change]
    replace_text(path, render("comparison.html.j2", comparison=comparison, sides=sides, movements=movements))


def _side(folder: Path, info: RunInfo, page: Path) -> Side:
    report = (folder / ("evidence.html" if info.recommend else REPORT_FILE)).absolute()
    # A folder's name is the user's word too.
    linked = report.is_file() and not info.redacted and report.anchor == page.absolute().anchor
    address = quote(os.fsencode(Path(os.path.relpath(report, page.parent)).as_posix())) if linked else None
    return Side(info, labels(info), run_digest(folder), address)


def _movement(runs: Runs, change: Change) -> Movement:
    score, moved = SCORES[change.axis], []
    for before, after in runs.scored_pairs(change.explainer, score):
        moved.append((getattr(after.scores, score.name) - getattr(before.scores, score.name), after.row, before, after))
    moved.sort(key=lambda each: each[:2])
    losses, gains = [each for each in moved if each[0] < -ROUNDING], [each for each in moved if each[0] > ROUNDING]
    documents = [
        (excerpt(runs.old, old, score), excerpt(runs.new, new, score))
        for _, _, old, new in losses[:_LOSSES] + gains[::-1][:_GAINS]
    ]
    return Movement(len(losses), len(gains), documents)
