"""The commands for studies: `auditkit samples`, `auditkit reproduce` and `auditkit analyse`."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from auditkit.cli import options
from auditkit.errors import check_known


@dataclass
class Samples(options.DocumentsCommand):
    """Measure how many samples an explainer needs on a model to agree with itself."""

    explainer: Annotated[
        list[str] | None, Option(metavar="NAME", help="lime (default), eli5, eli5-stock, or your own.")
    ] = None
    argument: Annotated[str | None, Option(metavar="NAME", help="What sets your own explainer's samples.")] = None
    agreement: Annotated[float | None, Option(metavar="RBO", help="Wanted between seeds. Default: 0.9.")] = None
    counts: Annotated[str | None, Option(metavar="A,B", help="Default: 1000 to 7000, in thousands.")] = None
    reference: Annotated[int | None, Option(metavar="N", help="The count to compare with. Default: 5000.")] = None
    seeds: Annotated[int | None, Option(metavar="N", help="Explanations per document and count. Default: 2.")] = None

    def __post_init__(self) -> None:
        from rich.console import Console

        from auditkit.settings.samples import SampleSettings

        study, choices = SampleSettings.from_options(vars(self)), options.choices(vars(self))
        out = self.out or Path("reports", f"samples-{datetime.now():%Y%m%d-%H%M%S}")

        from auditkit.studies.findings import write_findings
        from auditkit.studies.sampling import run_study

        try:
            found = run_study(choices, study, out, Console(stderr=True))
        except KeyboardInterrupt:
            options.say(f"Interrupted. The same command with --out {out} continues from here.", err=True)
            raise typer.Exit(130) from None
        typer.echo(write_findings(found, out), nl=False)
        options.say(f"Study: {out.absolute()}", err=True)
        if not found.measured:
            raise typer.Exit(1)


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

    from auditkit.studies.recipes import plan_cases, read_recipe
    from auditkit.studies.reproduction import run_cases
    from auditkit.studies.table import write_table

    settings = options.choices({"assignments": assignments, "model": model, "data_dir": data_dir, "limit": limit})
    loaded, out = read_recipe(recipe), out or Path("reports", f"{recipe.stem}-{size}")
    added = {"explainers": _names(explainer), "attack.method": _names(attack)}
    cases = plan_cases(loaded, size, settings, added, out, models)
    check_known("case", _names(case), cases)
    chosen, interrupted = {name: cases[name] for name in _names(case)} or cases, False
    try:
        if not table_only:
            run_cases(loaded, chosen, out, Console(stderr=True))
    except KeyboardInterrupt:
        interrupted = True
    text, unmeasured = write_table(loaded, cases, out)
    typer.echo(text, nl=False)
    options.say(f"Table: {(out / 'table.md').absolute()}, with .csv and .tex beside it", err=True)
    if interrupted:
        typer.echo("Interrupted. The same command continues from here.", err=True)
        raise typer.Exit(130)
    empty = [row for name in chosen for row in unmeasured[name]]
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
