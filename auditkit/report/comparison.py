"""A comparison's page."""

import os
from pathlib import Path
from urllib.parse import quote

from auditkit.errors import InputError
from auditkit.records.folder import run_digest
from auditkit.report import REPORT_FILE, replace_text
from auditkit.report.page import render
from auditkit.report.steps import next_commands
from auditkit.verdict.compare import Comparison

# What the template puts into every comparison.
_MARK = b'<p class="eyebrow">Comparison of two audits'


def comparison_path(out: Path) -> Path:
    """The file that `--out` means. Only an earlier comparison may be replaced."""
    path = out / "comparison.html" if out.is_dir() else out
    if path.suffix != ".html" or path.name == REPORT_FILE:
        raise InputError(f"--out takes a folder, or an .html file other than a run's own {REPORT_FILE}, not {out}.")
    if path.exists() and not (path.is_file() and _MARK in path.read_bytes()):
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
    replace_text(page, render("comparison.html.j2", comparison=comparison, runs=runs, sides=sides, step=step))
