"""`auditkit report` and `auditkit compare`, which read run folders and load no model."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from auditkit.cli.options import Gate, say
from auditkit.errors import InputError

Format = Literal["csv", "markdown", "latex", "json"]
Table = Literal["verdicts", "faithfulness", "stability", "differences", "slices", "edits", "each-edit", "rules", "all"]


def report(
    run: Annotated[Path, Argument(help="A run folder.")],
    redact: Annotated[
        bool, Option("--redact", help="Write a copy without the users' words, to --out or RUN-redacted.")
    ] = False,
    out: Annotated[Path | None, Option(help="Copy the run to this new folder and report there.")] = None,
    form: Annotated[
        Format | None, Option("--format", help="Print a table (json: the whole summary) and leave RUN as it is.")
    ] = None,
    table: Annotated[Table | None, Option(help="The table that --format prints (default: verdicts).")] = None,
    gate: Gate = False,
    verify: Annotated[
        bool, Option("--verify", help="Write nothing, and exit with 3 unless the report matches its records.")
    ] = False,
    short: Annotated[
        bool, Option("--summary", help="Print a short summary in Markdown and leave RUN as it is.")
    ] = False,
) -> None:
    """Rebuild a run's report and summary from its records, without loading a model."""
    from rich.console import Console

    from auditkit.records.copying import copy_run
    from auditkit.records.folder import read_run, run_digest
    from auditkit.records.redaction import Redactor
    from auditkit.report import write_report
    from auditkit.report.markdown import summary_markdown
    from auditkit.report.tables import summary_table
    from auditkit.report.terminal import print_meanings, print_summary
    from auditkit.verdict.summary import Summary, as_json

    if table and form in (None, "json"):
        raise InputError("--table needs --format csv, markdown or latex.")
    if short and form:
        raise InputError("--summary is always Markdown, so it takes no --format.")
    if verify:
        if redact or out or form or short:
            raise InputError("--verify only checks RUN. Give --redact, --out, --format or --summary in another call.")
        _verify(run)
        raise typer.Exit(3 if gate and not Summary(read_run(run)).passed else 0)
    if redact:
        out, redactor = out or Path(f"{run.resolve()}-redacted"), Redactor()
        copy_run(run, out, redactor)
        print_meanings(redactor.names.meanings, Console(stderr=True))
    elif out:
        copy_run(run, out, None)
    folder, prints = out or run, bool(form or short)
    writes = out or not prints
    summary = write_report(folder) if writes else Summary(read_run(folder))
    if short:
        typer.echo(summary_markdown(summary, run_digest(folder)), nl=False)
    elif form == "json":
        typer.echo(json.dumps(as_json(summary), indent=2))
    elif form:
        typer.echo(summary_table(summary, table or "verdicts", form), nl=False)
    else:
        print_summary(folder, summary)
    if writes:
        say(f"Report: {folder / 'report.html'}", err=prints)
    if gate and not summary.passed:
        raise typer.Exit(3)


def _verify(run: Path) -> None:
    from auditkit.records.folder import is_from_another_release, read_info, run_digest
    from auditkit.report import mismatches

    digest = run_digest(run)
    problems = mismatches(run, digest)
    say(f"Digest of the records: {digest}")
    for problem in problems:
        say(f"No match: {problem}")
    if problems:
        raise typer.Exit(3)
    if is_from_another_release(read_info(run)):
        say("The report states this digest. Another release wrote it, so its other content was not checked.")
    else:
        say("The report matches its records. A printout belongs to them if it shows this digest.")


def compare(
    old: Annotated[Path, Argument(help="The earlier run folder.")],
    new: Annotated[Path, Argument(help="The later run folder.")],
    tolerance: Annotated[float, Option(help="The largest loss, in any score, that is no regression.")] = 0.05,
    form: Annotated[Format | None, Option("--format", help="Print the table in this form.")] = None,
    gate: Annotated[bool, Option("--gate", help="Exit with 3 unless a regression is ruled out.")] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page, with the documents that moved most.")
    ] = None,
) -> None:
    """Show how each explainer changed between two runs, on the documents that they share."""

    from auditkit.records.folder import read_run
    from auditkit.report import comparison_path, write_comparison
    from auditkit.report.tables import comparison_table
    from auditkit.report.terminal import print_comparison
    from auditkit.verdict.compare import Comparison
    from auditkit.verdict.summary import as_json

    page = out and comparison_path(out)
    comparison = Comparison(read_run(old), read_run(new), tolerance)
    if page:
        write_comparison(comparison, (old, new), page)
    if form == "json":
        typer.echo(json.dumps(as_json(comparison), indent=2))
    elif form:
        typer.echo(comparison_table(comparison, form), nl=False)
        for sentence in (*comparison.notes, *comparison.obstacles, *comparison.next_steps):
            say(sentence, err=True)
    else:
        print_comparison(comparison, (old, new))
    if page:
        say(f"Page: {page}", err=bool(form))
    elif not form:
        say("For the documents that moved most, add --out comparison.html.", err=True)
    if gate and not comparison.passed:
        raise typer.Exit(3)
