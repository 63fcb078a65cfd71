"""`auditkit compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from auditkit.cli.report import Format


def compare(
    old: Annotated[Path, typer.Argument(help="The earlier run folder.")],
    new: Annotated[Path, typer.Argument(help="The later run folder.")],
    tolerance: Annotated[float, typer.Option(help="The largest loss, in any score, that is no regression.")] = 0.05,
    form: Annotated[Format | None, typer.Option("--format", help="Print the table in this form.")] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Exit with 3 unless a regression is ruled out.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page, with the documents that moved most.")
    ] = None,
) -> None:
    """Show how each explainer changed between two runs, on the documents that they share."""
    from rich.console import Console

    from auditkit.records.folder import read_run
    from auditkit.report import replace_text
    from auditkit.report.comparison import comparison_html, comparison_path
    from auditkit.report.tables import comparison_table, export
    from auditkit.report.terminal import plain, print_comparison
    from auditkit.verdict.compare import compare_runs, paired

    page = out and comparison_path(out)
    before, after = read_run(old), read_run(new)
    comparison = compare_runs(before, after, tolerance)
    runs = paired(before, after)
    if page:
        replace_text(page, comparison_html(runs, comparison, (old, new), page))
    if form is Format.json:
        typer.echo(json.dumps(comparison.model_dump(), indent=2))
    elif form:
        typer.echo(export(comparison_table(comparison), form), nl=False)
        for sentence in (*comparison.notes, *comparison.obstacles, *comparison.next_steps):
            Console(stderr=True).print(plain(sentence), soft_wrap=True)
    else:
        print_comparison(runs, comparison, (old, new), Console())
    if page:
        Console(stderr=bool(form)).print(plain(f"Page: {page}"), soft_wrap=True)
    elif not form:
        Console(stderr=True).print(plain("For the documents that moved most, add --out comparison.html.", "dim"))
    if gate and not comparison.passed:
        raise typer.Exit(3)
