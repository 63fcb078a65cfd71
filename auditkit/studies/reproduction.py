"""Runs a recipe's audits, and trains the models that they lack."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from auditkit.api import audit
from auditkit.auditing.request import Objects, make_request
from auditkit.errors import unknown
from auditkit.records.files import write_files
from auditkit.report.terminal import plain
from auditkit.settings.recipe import Recipe
from auditkit.studies.recipes import PlannedCase


def choose_cases(cases: list[PlannedCase], names: Sequence[str]) -> list[PlannedCase]:
    known = {case.name: case for case in cases}
    for name in names:
        if name not in known:
            raise unknown("case", name, known)
    return [known[name] for name in dict.fromkeys(names)] or cases


def run_cases(recipe: Recipe, cases: Sequence[PlannedCase], out: Path, console: Console) -> None:
    """Runs each case's audits. What is finished in `out` is kept, so the same call continues after an interruption."""
    # A folder that cannot be made, or a missing data set, is reported now and not after hours of work.
    write_files(out, {})
    for case in cases:
        make_request(case.runs[0].choices, Objects())
    for case in cases:
        if case.model and not case.model.folder.exists():
            from auditkit.training.trainer import train

            console.print(plain(f"Training {case.model.folder}", "bold"), soft_wrap=True)
            training = train(case.model.data, case.model.settings, case.model.folder, console)
            console.print(plain(f"Macro-F1 {training.macro_f1:.3f} on {training.test_rows:,} held-out rows."))
        for planned in case.runs:
            console.print(plain(f"{case.name}: {planned.name}", "bold"))
            if recipe.samples:
                from auditkit.studies.sampling import run_study

                run_study(planned.choices, recipe.samples, planned.folder, console)
            else:
                audit(out=planned.folder, settings=planned.choices)
