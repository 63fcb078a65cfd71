"""The report and the summaries of a run folder. Nothing here loads a model."""

import os
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.folder import read_run
from auditkit.report.page import render, report_html
from auditkit.report.tables import export, summary_table
from auditkit.verdict.summary import Summary, summarise

__all__ = ["notebook_html", "write_report"]


def write_report(folder: Path) -> Summary:
    """Write `summary.json`, `summary.csv` and `report.html` from the folder's records."""
    run = read_run(folder)
    summary = summarise(run)
    _replace(folder / "summary.json", summary.model_dump_json(indent=2) + "\n")
    _replace(folder / "summary.csv", export(summary_table(summary, "all"), "csv"))
    _replace(folder / "report.html", report_html(run, summary))
    return summary


def notebook_html(folder: Path) -> str:
    """The report in a sandboxed frame, which keeps its styles and its script apart from the notebook's."""
    run = read_run(folder)
    return render("frame.html.j2", page=report_html(run, summarise(run)))


def _replace(path: Path, text: str) -> None:
    """A reader finds the old file or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        try:
            draft.write_bytes(text.encode())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
