"""All analyses of some runs, as one Markdown page with its images."""

from collections.abc import Sequence
from pathlib import Path

from auditkit.records.folder import check_unused
from auditkit.studies.analyses.attacks import cost_section, shifts_section
from auditkit.studies.analyses.convergence import convergence_section
from auditkit.studies.analyses.groups import read_groups
from auditkit.studies.analyses.variance import variance_section
from auditkit.studies.analyses.words import word_sections
from auditkit.studies.measures import check_measure
from auditkit.studies.writing import markdown, write_files

PAGE_FILE = "analysis.md"


def analyse_runs(folders: Sequence[Path], figures: Sequence[str], encoder: str, out: Path) -> str:
    """Without `figures`, the two that verdicts rest on are tested, as far as the runs have them."""
    figures = [check_measure(name) for name in dict.fromkeys(figures)]
    check_unused(out)
    groups = read_groups(folders)
    figures = figures or [name for name in ("srg", "fresh_rbo") if any(group.values(name) for group in groups)]
    write_files(out, {})
    # First, since the encoder may fail to load.
    words = word_sections(groups, encoder, out)
    sections = [
        *(variance_section(groups, figure, out) for figure in figures),
        *words,
        convergence_section(groups, out),
        shifts_section(groups, out),
        cost_section(groups),
    ]
    text = markdown("Analysis", sections)
    write_files(out, {PAGE_FILE: text})
    return text
