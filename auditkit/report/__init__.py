"""The report and the summaries of a run folder. Nothing here loads a model."""

import os
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.digest import run_digest
from auditkit.records.folder import RunData, read_run
from auditkit.report.page import render, report_html
from auditkit.report.recommendation import entrants_table, recommendation_html
from auditkit.report.tables import export, summary_table
from auditkit.verdict.recommendation import conclude
from auditkit.verdict.summary import Summary, summarise

__all__ = ["notebook_html", "write_report"]

REPORT_FILE = "report.html"


def report_files(folder: Path) -> tuple[Summary, dict[str, str]]:
    """What the folder's records give, by the name of each file."""
    run = read_run(folder)
    if run.info.race:
        return _race_files(run, run_digest(folder))
    summary = summarise(run)
    return summary, {
        "summary.json": summary.model_dump_json(indent=2) + "\n",
        "summary.csv": export(summary_table(summary, "all"), "csv"),
        REPORT_FILE: report_html(run, summary, run_digest(folder)),
    }


def _race_files(run: RunData, digest: str) -> tuple[Summary, dict[str, str]]:
    summary, evidence, audit = conclude(run)
    return summary, {
        "summary.json": summary.model_dump_json(indent=2) + "\n",
        "summary.csv": export(entrants_table(summary.recommendation), "csv"),
        REPORT_FILE: recommendation_html(run.info, summary, digest),
        "evidence.html": report_html(evidence, audit, digest),
    }


def write_report(folder: Path) -> Summary:
    """Write `summary.json`, `summary.csv` and `report.html` from the folder's records."""
    summary, files = report_files(folder)
    for name, text in files.items():
        replace_text(folder / name, text)
    return summary


def notebook_html(folder: Path) -> str:
    """The report in a sandboxed frame, which keeps its styles and its script apart from the notebook's."""
    return render("frame.html.j2", page=report_files(folder)[1][REPORT_FILE])


def replace_text(path: Path, text: str) -> None:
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
