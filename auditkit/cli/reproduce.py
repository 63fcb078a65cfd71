"""`auditkit reproduce` and `auditkit analyse`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from auditkit.cli import options


def reproduce(
    recipe: Annotated[Path, Argument(help="A TOML file, such as recipes/xaifooler-table3.toml.")],
    size: Annotated[str, Option(metavar="small|paper", help="small suits two cores; paper needs a GPU.")] = "small",
    case: Annotated[list[str] | None, Option(metavar="A,B", help="Run only these of the recipe's cases.")] = None,
    explainer: Annotated[list[str] | None, Option(metavar="NAME|FILE.py:NAME", help="Add a row for it.")] = None,
    attack: Annotated[list[str] | None, Option(metavar="NAME|FILE.py:NAME", help="Add a row for it.")] = None,
    model: Annotated[
        str | None, Option(metavar="HUB_ID|FOLDER|FILE.py:NAME", help="Use this classifier, and train none.")
    ] = None,
    data_dir: options.DataDir = None,
    limit: options.Limit = None,
    assignments: options.Set = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: reports/RECIPE-SIZE. A run there continues.")
    ] = None,
    models: Annotated[Path, Option(metavar="DIR", help="Where trained models are kept.")] = Path("reports/models"),
    table_only: Annotated[
        bool, Option("--table-only", help="Run nothing: write the table from what is there.")
    ] = False,
) -> None:
    """Rerun a paper's table, and write our figures beside the published ones."""
    from rich.console import Console

    from auditkit.studies.recipes import RecipeOverrides, plan_cases, read_recipe
    from auditkit.studies.reproduction import choose_cases, run_cases
    from auditkit.studies.table import read_case, write_table

    settings = options.choices(None, assignments, model=model, data_dir=data_dir, limit=limit)
    loaded, out = read_recipe(recipe), out or Path("reports", f"{recipe.stem}-{size}")
    cases = plan_cases(loaded, RecipeOverrides(size, _names(explainer), _names(attack), settings), out, models)
    chosen, interrupted = choose_cases(cases, _names(case)), False
    try:
        if not table_only:
            run_cases(loaded, chosen, out, Console(stderr=True))
    except KeyboardInterrupt:
        interrupted = True
    results = [read_case(loaded, each) for each in cases]
    typer.echo(write_table(loaded, results, out), nl=False)
    options.say(f"Table: {(out / 'table.md').absolute()}, with .csv and .tex beside it", err=True)
    if interrupted:
        typer.echo("Interrupted. The same command continues from here.", err=True)
        raise typer.Exit(130)
    empty = [row.name for result in results if result.case in chosen for row in result.rows if not row.measured]
    if empty and not table_only:
        options.say(f"Error: nothing could be measured for {empty[0]}. The table has the reasons.", err=True)
        raise typer.Exit(1)


def analyse(
    runs: Annotated[list[Path], Argument(help="Run folders. Each explainer of each is one group.")],
    figure: Annotated[
        list[str] | None, Option(metavar="A,B", help="What ANOVA tests, such as srg_zero. Default: srg,fresh_rbo.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="HUB_ID|FOLDER|none", help="Embeds the words for t-SNE. Default: the attack's default encoder."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder. Default: one in reports/.")] = None,
) -> None:
    """Run the papers' analyses on finished runs: ANOVA, parts of speech, t-SNE, convergence, shifts and run time."""
    from auditkit.settings.language import LanguageSettings
    from auditkit.studies.analyses.page import PAGE_FILE, analyse_runs

    out = out or Path("reports", f"analysis-{datetime.now():%Y%m%d-%H%M%S}")
    typer.echo(analyse_runs(runs, _names(figure), encoder or LanguageSettings().encoder, out), nl=False)
    options.say(f"Analysis: {(out / PAGE_FILE).absolute()}", err=True)


def _names(given: list[str] | None) -> list[str]:
    from auditkit.settings.base import split_names

    return cast(list[str], split_names(",".join(given or [])))
