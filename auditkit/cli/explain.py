"""`auditkit explain`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from auditkit.cli import options
from auditkit.errors import InputError


class Form(StrEnum):
    terminal = "terminal"
    html = "html"
    json = "json"


def explain(
    text: Annotated[str, Argument(help="The text to explain.")],
    pair: Annotated[str | None, Option(metavar="TEXT", help="The second text of a pair.")] = None,
    model: options.Model = None,
    explainer: options.Explainer = None,
    target: Annotated[str | None, Option(metavar="CLASS", help="Default: the predicted class.")] = None,
    form: Annotated[Form | None, Option("--format", help="Default: by the ending of --out, else terminal.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the HTML or JSON to this new file.")] = None,
    preset: options.Preset = None,
    seed: options.Seed = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Show which words of one text the model relied on."""
    from auditkit.auditing.one_text import check_text, settings_for_one
    from auditkit.auditing.request import Objects
    from auditkit.settings.resolve import gather, parse_assignments

    flags = {"model.name": model, "explainers": options.joined(explainer), "explain.target": target}
    choices = gather(config, flags | {"preset": preset, "seed": seed}, parse_assignments(assignments or []))
    settings = settings_for_one(choices, Objects())
    form = _choose_form(form, out)
    check_text(text + (pair or ""))

    from rich.console import Console

    from auditkit.auditing.single import explain_text
    from auditkit.report.explanation import explanation_html, print_explanation
    from auditkit.report.terminal import plain

    records, info, notices = explain_text(text, pair, settings)
    for notice in notices:
        Console(stderr=True).print(plain(notice, "yellow"))
    if form is Form.terminal:
        print_explanation(records, info, Console())
    elif form is Form.html:
        _emit(explanation_html(records, info), out)
    else:
        _emit(
            json.dumps({"model": info.model_dump(), "records": [each.model_dump() for each in records]}, indent=2), out
        )
    if all(record.status != "ok" for record in records):
        raise typer.Exit(1)


def _choose_form(form: Form | None, out: Path | None) -> Form:
    if out is None:
        return form or Form.terminal
    if out.exists() or not out.parent.is_dir():
        raise InputError(
            f"{out} {'already exists' if out.exists() else 'is in no existing folder'}. Choose another --out."
        )
    form = form or {".html": Form.html, ".htm": Form.html, ".json": Form.json}.get(out.suffix.lower())
    if form is None or form is Form.terminal:
        raise InputError("--out writes HTML or JSON: end its name in .html or .json, or give --format.")
    return form


def _emit(content: str, out: Path | None) -> None:
    if out is None:
        typer.echo(content.encode())
        return
    try:
        out.write_text(content, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}.") from error
    typer.echo(f"Wrote {out.absolute()}", err=True)
