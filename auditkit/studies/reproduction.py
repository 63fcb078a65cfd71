"""Runs a recipe's audits, and trains the models that they lack."""

from pathlib import Path

from rich.console import Console

from auditkit.api import audit
from auditkit.auditing.request import Objects, make_request
from auditkit.records.files import write_files
from auditkit.report.terminal import plain
from auditkit.settings.recipe import Recipe
from auditkit.studies.recipes import PlannedCase


def run_cases(recipe: Recipe, cases: dict[str, PlannedCase], out: Path, console: Console) -> None:
    """Runs each case's audits. What is finished in `out` is kept, so the same call continues after an interruption."""
    # A folder that cannot be made, or a missing data set, is reported now and not after hours of work.
    write_files(out, {})
    for case in cases.values():
        make_request(case.runs[0].choices, Objects())
    for name, case in cases.items():
        if case.model and not case.model.folder.exists():
            from auditkit.training.trainer import train

            console.print(plain(f"Training {case.model.folder}", "bold"), soft_wrap=True)
            training = train(case.model.data, case.model.settings, case.model.folder, console)
            console.print(plain(f"Macro-F1 {training.macro_f1:.3f} on {training.test_rows:,} held-out rows."))
        for planned in case.runs:
            console.print(plain(f"{name}: {planned.name}", "bold"))
            if recipe.samples:
                from auditkit.studies.sampling import run_study

                run_study(planned.choices, recipe.samples, planned.folder, console)
            else:
                audit(out=planned.folder, settings=planned.choices)
