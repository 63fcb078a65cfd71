"""`auditkit report`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    csv = "csv"
    markdown = "markdown"
    latex = "latex"
    json = "json"


class TableName(StrEnum):
    verdicts = "verdicts"
    faithfulness = "faithfulness"
    stability = "stability"
    differences = "differences"
    slices = "slices"
    edits = "edits"
    each_edit = "each-edit"
    rules = "rules"
    all = "all"


def report(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    redact: Annotated[
        bool, typer.Option("--redact", help="Write a copy without the users' words, to --out or RUN-redacted.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Copy the run to this new folder and report there.")] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="Print a table (json: the whole summary) and leave RUN as it is.")
    ] = None,
    table: Annotated[TableName | None, typer.Option(help="The table that --format prints (default: verdicts).")] = None,
    gate: Annotated[bool, typer.Option("--gate", help="Exit with 3 unless every explainer passes both tests.")] = False,
    verify: Annotated[
        bool, typer.Option("--verify", help="Write nothing, and exit with 3 unless the report matches its records.")
    ] = False,
    short: Annotated[
        bool, typer.Option("--summary", help="Print a short summary in Markdown and leave RUN as it is.")
    ] = False,
) -> None:
    """Rebuild a run's report and summary from its records, without loading a model."""
    from rich.console import Console

    from auditkit.errors import InputError
    from auditkit.records.copying import copy_run
    from auditkit.records.digest import run_digest
    from auditkit.records.folder import read_run
    from auditkit.records.redaction import Redactor
    from auditkit.report import write_report
    from auditkit.report.edits import edits_of
    from auditkit.report.markdown import summary_markdown
    from auditkit.report.tables import edits_table, export, summary_table
    from auditkit.report.terminal import plain, print_meanings, print_summary
    from auditkit.verdict.scores import ScoredRun
    from auditkit.verdict.summary import described_run, summarise

    if table and form in (None, Format.json):
        raise InputError("--table needs --format csv, markdown or latex.")
    if short and form:
        raise InputError("--summary is always Markdown, so it takes no --format.")
    if verify:
        if redact or out or form or short:
            raise InputError("--verify only checks RUN. Give --redact, --out, --format or --summary in another call.")
        _verify(run)
        raise typer.Exit(3 if gate and not summarise(read_run(run)).passed else 0)
    prints = bool(form or short)
    if redact and out is None:
        out = Path(f"{run.resolve()}-redacted")
    if out:
        redactor = Redactor() if redact else None
        copy_run(run, out, redactor)
        if redactor:
            print_meanings(redactor.names.meanings, Console(stderr=True))
    folder = out or run
    records = read_run(folder)
    summary = summarise(records) if prints and not out else write_report(folder)
    scored = ScoredRun(described_run(records, summary))
    if short:
        typer.echo(summary_markdown(scored, summary, run_digest(folder)), nl=False)
    elif form is Format.json:
        typer.echo(json.dumps(summary.model_dump(), indent=2))
    elif form and table is TableName.each_edit:
        typer.echo(export(edits_table(edits_of(scored)), form), nl=False)
    elif form:
        typer.echo(export(summary_table(summary, table or TableName.verdicts), form), nl=False)
    else:
        print_summary(folder, summary, Console())
    if out or not prints:
        Console(stderr=prints).print(plain(f"Report: {folder / 'report.html'}"), soft_wrap=True)
    if gate and not summary.passed:
        raise typer.Exit(3)


def _verify(run: Path) -> None:
    from auditkit.report.verification import verify_report

    digest, problems, is_rebuilt = verify_report(run)
    typer.echo(f"Digest of the records: {digest}")
    for problem in problems:
        typer.echo(f"No match: {problem}")
    if problems:
        raise typer.Exit(3)
    if not is_rebuilt:
        typer.echo("The report states this digest. Another release wrote it, so its other content was not checked.")
        return
    typer.echo("The report matches its records. A printout belongs to them if it shows this digest.")
