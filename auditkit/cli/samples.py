"""`auditkit samples`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from auditkit.cli import options


def samples(
    dataset: options.Dataset = None,
    split: options.Split = None,
    data_dir: options.DataDir = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    model: options.Model = None,
    explainer: Annotated[
        str | None, Option(metavar="NAME", help="lime (default), eli5, eli5-stock, or your own.")
    ] = None,
    argument: Annotated[str | None, Option(metavar="NAME", help="What sets your own explainer's samples.")] = None,
    agreement: Annotated[float | None, Option(metavar="RBO", help="Wanted between seeds. Default: 0.9.")] = None,
    counts: Annotated[str | None, Option(metavar="A,B", help="Default: 1000 to 7000, in thousands.")] = None,
    reference: Annotated[int | None, Option(metavar="N", help="The count to compare with. Default: 5000.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Explanations per document and count. Default: 2.")] = None,
    preset: options.Preset = None,
    limit: options.Limit = None,
    seed: options.Seed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: a new one in reports/. A study there continues.")
    ] = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Measure how many samples an explainer needs on a model to agree with itself."""
    from rich.console import Console

    from auditkit.settings.samples import SampleSettings

    study = SampleSettings.from_options(
        argument=argument, agreement=agreement, counts=counts, reference=reference, seeds=seeds
    )
    data = {"dataset": dataset, "split": split, "data_dir": data_dir}
    columns = {"text_column": text_column, "label_column": label_column}
    choices = options.choices(
        config, assignments, **data, **columns, model=model, explainer=explainer, preset=preset, limit=limit, seed=seed
    )
    out = out or Path("reports", f"samples-{datetime.now():%Y%m%d-%H%M%S}")

    from auditkit.studies.agreement import read_study
    from auditkit.studies.findings import write_findings
    from auditkit.studies.sampling import run_study

    try:
        run_study(choices, study, out, Console(stderr=True))
    except KeyboardInterrupt:
        options.say(f"Interrupted. The same command with --out {out} continues from here.", err=True)
        raise typer.Exit(130) from None
    found = read_study(out)
    typer.echo(write_findings(found, out), nl=False)
    options.say(f"Study: {out.absolute()}", err=True)
    if not found.measured:
        raise typer.Exit(1)
