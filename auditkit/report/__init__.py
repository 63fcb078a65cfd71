"""The report and the summaries of a run folder. Nothing here loads a model."""

import os
from pathlib import Path

from auditkit.errors import InputError
from auditkit.records.digest import run_digest
from auditkit.records.folder import SUMMARY_FILE, is_from_another_release, read_info, read_run
from auditkit.report.page import render, report_html
from auditkit.report.tables import export, summary_table
from auditkit.verdict.summary import Summary, summarise

REPORT_FILE = "report.html"


def report_files(folder: Path) -> tuple[Summary, dict[str, str]]:
    """What the folder's records give, by the name of each file."""
    run, digest = read_run(folder), run_digest(folder)
    summary = summarise(run)
    files = {
        SUMMARY_FILE: summary.model_dump_json(indent=2) + "\n",
        "summary.csv": export(summary_table(summary, "all"), "csv"),
        REPORT_FILE: report_html(run, summary, digest),
    }
    if summary.recommendation:
        files["evidence.html"] = files[REPORT_FILE]
        files[REPORT_FILE] = report_html(run, summary, digest, "recommendation.html.j2")
    return summary, files


def write_report(folder: Path) -> Summary:
    """Writes the summaries and pages from the folder's records.

    Another release's files are kept, since someone may have signed them. Only those that it lacks are added.
    """
    summary, files = report_files(folder)
    keeps_files = is_from_another_release(read_info(folder))
    for name, text in files.items():
        if not (keeps_files and (folder / name).exists()):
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
