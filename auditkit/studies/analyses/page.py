"""All analyses of some runs, as one Markdown page with its images."""

import os
from collections.abc import Sequence
from pathlib import Path

from auditkit.errors import InputError, check_known
from auditkit.records.folder import check_unused, read_run
from auditkit.studies.analyses.searches import convergence_section, cost_section, shifts_section
from auditkit.studies.analyses.variance import variance_section
from auditkit.studies.analyses.words import word_sections
from auditkit.studies.measures import RANGES, Group
from auditkit.studies.writing import in_plot_style, write_page
from auditkit.verdict.scores import ScoredRun
from auditkit.wording import printable

PAGE_FILE = "analysis.md"


@in_plot_style
def analyse_runs(folders: Sequence[Path], figures: Sequence[str], encoder: str, out: Path) -> str:
    """Writes the page into `out`, and gives its text. Without `figures`, ANOVA tests the two that verdicts rest on."""
    check_known("figure", figures, RANGES)
    check_unused(out)
    groups = read_groups(folders)
    figures = figures or [name for name in ("srg", "fresh_rbo") if any(group.values(name) for group in groups)]
    sections = {
        **{f"Differences in {figure}": variance_section(groups, figure) for figure in figures},
        **word_sections(groups, encoder),
        "Convergence of the evolution": convergence_section(groups),
        "Distribution of shifts": shifts_section(groups),
        "Run time": cost_section(groups),
    }
    return write_page(out / PAGE_FILE, "Analysis", sections)


def read_groups(folders: Sequence[Path]) -> list[Group]:
    """Gives each explainer of each run, under its own name, its folder's, or both, as it takes to tell them apart."""
    runs = {folder.resolve(): ScoredRun(read_run(folder)) for folder in folders}
    explainers = [name for run in runs.values() for name in run.records]
    root = os.path.commonpath([folder.parent for folder in runs])
    groups = []
    for folder, run in runs.items():
        place = folder.relative_to(root).as_posix()
        for name in filter(run.audited, run.records):
            placed = place if len(set(explainers)) == 1 else f"{place}: {name}"
            groups.append(Group(printable(name if explainers.count(name) == 1 else placed), run, run.audited(name)))
    if not groups:
        raise InputError("These runs hold no audited document, so there is nothing to analyse.")
    return groups
