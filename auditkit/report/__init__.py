"""Writes and verifies a run's report and summaries, and writes a comparison's page. Nothing here loads a model."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from auditkit.errors import InputError, refusing
from auditkit.records.files import replace_file
from auditkit.records.folder import SUMMARY_FILE, is_from_another_release, read_run, run_digest
from auditkit.report.page import render, report_html
from auditkit.report.steps import next_commands
from auditkit.report.tables import summary_table
from auditkit.verdict.compare import Comparison
from auditkit.verdict.summary import Summary, as_json

REPORT_FILE = "report.html"
# What the template puts into every comparison.
_COMPARISON_MARK = b'<p class="eyebrow">Comparison of two audits'
_FLOAT = re.compile(r"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]\d+)")


def report_files(folder: Path) -> tuple[Summary, dict[str, str]]:
    """The summary of the folder's records, and the content of each file that is made from it, by the file's name."""
    summary, digest = Summary(read_run(folder)), run_digest(folder)
    files = {
        SUMMARY_FILE: json.dumps(as_json(summary), indent=2, ensure_ascii=False) + "\n",
        "summary.csv": summary_table(summary, "all", "csv"),
        REPORT_FILE: report_html(summary, digest),
    }
    if summary.recommendation:
        files["evidence.html"] = files[REPORT_FILE]
        files[REPORT_FILE] = report_html(summary, digest, "recommendation.html.j2")
    return summary, files


def write_report(folder: Path) -> Summary:
    """Writes the summaries and pages from the folder's records.

    Another release's files are kept, since someone may have signed them. Only those that it lacks are added.
    """
    summary, files = report_files(folder)
    keeps_files = is_from_another_release(summary.scored.info)
    for name, text in files.items():
        if not (keeps_files and (folder / name).exists()):
            replace_file(folder / name, text)
    return summary


def mismatches(folder: Path, digest: str) -> list[str]:
    """A sentence for each way in which the folder's files differ from what its records give, whose digest this is.

    A digest that agrees proves nothing about the page around it, so the files are also built again.
    """
    if not (folder / REPORT_FILE).is_file():
        raise InputError(f"{folder} has no {REPORT_FILE} to verify. Write one with: auditkit report {folder}")
    if f'<meta name="auditkit-digest" content="{digest}">' not in _read(folder, REPORT_FILE):
        return [f"{REPORT_FILE} lacks this digest: it was made from other records, or edited."]
    summary, files = report_files(folder)
    problems = [f"{name} is missing." for name in files if not (folder / name).is_file()]
    # Only the release that wrote a page can build the same one again.
    if is_from_another_release(summary.scored.info):
        return problems if summary.judgements else [*problems, f"{SUMMARY_FILE} holds no verdicts for these records."]
    for name, text in files.items():
        if (folder / name).is_file() and _content(name, _read(folder, name)) != _content(name, text):
            problems.append(f"{name} is not what these records give: it was edited.")
    return problems


def _read(folder: Path, name: str) -> str:
    with refusing(f"Cannot read {name} in {folder}"):
        return (folder / name).read_bytes().decode(errors="replace")


def _content(name: str, text: str) -> str:
    """The file's text without what differs between machines: line ends, and the last places of a summary's figures."""
    text = text.replace("\r\n", "\n")
    return text if name.endswith(".html") else _FLOAT.sub(lambda figure: f"{float(figure[0]):z.8f}", text)


def comparison_path(out: Path) -> Path:
    """The file that `--out` means. Only an earlier comparison may be replaced."""
    path = out / "comparison.html" if out.is_dir() else out
    if path.suffix != ".html" or path.name == REPORT_FILE:
        raise InputError(f"--out takes a folder, or an .html file other than a run's own {REPORT_FILE}, not {out}.")
    if path.exists() and not (path.is_file() and _COMPARISON_MARK in path.read_bytes()):
        raise InputError(f"{path} already exists, and is no comparison that auditkit wrote. Choose another --out.")
    return path


def write_comparison(comparison: Comparison, folders: tuple[Path, Path], page: Path) -> None:
    """Writes the page. Where either run is redacted, it holds the words of neither."""
    runs, sides = comparison.runs, {}
    for age, run, folder in zip(("Old", "New"), (runs.old, runs.new), folders, strict=True):
        report = (folder / ("evidence.html" if run.info.recommend else REPORT_FILE)).absolute()
        # A folder's name is the user's word too.
        is_linked = report.is_file() and not run.info.redacted and report.anchor == page.absolute().anchor
        address = quote(os.fsencode(Path(os.path.relpath(report, page.parent)).as_posix())) if is_linked else None
        sides[age] = (run, run_digest(folder), address)
    step = next_commands(comparison, folders)
    replace_file(page, render("comparison.html.j2", comparison=comparison, runs=runs, sides=sides, step=step))


def notebook_html(folder: Path) -> str:
    """The report in a sandboxed frame, which keeps its styles and its script apart from the notebook's."""
    return render("frame.html.j2", page=report_files(folder)[1][REPORT_FILE])
