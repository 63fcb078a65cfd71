"""Runs a recipe's audits, and writes its table."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from auditkit.errors import unknown
from auditkit.report.terminal import plain
from auditkit.running.files import writing
from auditkit.settings.recipe import Recipe
from auditkit.studies.recipes import ModelToTrain, PlannedCase, PlannedRun


def choose_cases(cases: list[PlannedCase], names: Sequence[str]) -> list[PlannedCase]:
    known = {case.name: case for case in cases}
    for name in names:
        if name not in known:
            raise unknown("case", name, known)
    return [known[name] for name in dict.fromkeys(names)] or cases


def run_cases(recipe: Recipe, cases: Sequence[PlannedCase], out: Path, console: Console) -> None:
    """What is finished in `out` is kept, so the same call continues after an interruption."""
    from auditkit.auditing.request import Objects, make_request

    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    # Open every case's data now, so that a missing data set is reported before hours of work.
    for case in cases:
        make_request(case.runs[0].choices, Objects())
    for case in cases:
        if case.model is not None and not case.model.folder.exists():
            _train(case.model, console)
        for planned in case.runs:
            console.print(plain(f"{case.name}: {planned.name}", "bold"))
            _run(recipe, planned, console)


def _train(model: ModelToTrain, console: Console) -> None:
    from auditkit.training.trainer import train

    console.print(plain(f"Training {model.folder}", "bold"), soft_wrap=True)
    training = train(model.data, model.settings, model.folder, console)
    console.print(plain(f"Macro-F1 {training.macro_f1:.3f} on {training.test_rows:,} held-out rows."))


def _run(recipe: Recipe, planned: PlannedRun, console: Console) -> None:
    if recipe.samples is None:
        from auditkit.api import audit

        audit(out=planned.folder, settings=planned.choices)
    else:
        from auditkit.studies.sampling import run_study

        run_study(planned.choices, recipe.samples, planned.folder, console)
