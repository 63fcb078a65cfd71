"""`auditkit explain` and `auditkit edits`, which show one text and make no run."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from auditkit import reasons, wording
from auditkit.cli import options
from auditkit.errors import InputError
from auditkit.settings.methods import ENOUGH_EDITS

# Characters of the text that are shown on each side of an edit.
_AROUND = 24
Form = Literal["terminal", "html", "json"]
_ENDINGS: dict[str, Form] = {".html": "html", ".htm": "html", ".json": "json"}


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
    choices = options.choices(locals())

    from auditkit.auditing.request import Objects, settings_for_one

    settings = settings_for_one(text + (pair or ""), choices, Objects())
    form = _form_of(out, form) if out else form or "terminal"

    from rich.console import Console

    from auditkit.auditing.plan import open_model
    from auditkit.auditing.serving import explain_row
    from auditkit.data import Row
    from auditkit.records.files import replace_file
    from auditkit.report.explanation import explanation_html, print_explanation
    from auditkit.report.terminal import plain

    loaded = open_model(settings, Objects(pairs=pair is not None))
    records, info = explain_row(Row(0, text, pair), settings, Objects(), loaded)
    for notice in loaded.notices:
        Console(stderr=True).print(plain(notice, "yellow"))
    if form == "terminal":
        print_explanation(records, info, Console())
    else:
        dumped = {"model": info.model_dump(), "records": [each.model_dump() for each in records]}
        content = explanation_html(records, info) if form == "html" else json.dumps(dumped, indent=2)
        if out:
            replace_file(out, content)
            options.say(f"Wrote {out.absolute()}", err=True)
        else:
            typer.echo(content.encode())
    if all(record.status != "ok" for record in records):
        raise typer.Exit(1)


def _form_of(out: Path, asked: Form | None) -> Form:
    """The form in which `out` is to be written: the one that was asked for, or else the one that its ending names."""
    if out.exists() or not out.parent.is_dir():
        fault = "already exists" if out.exists() else "is in no existing folder"
        raise InputError(f"{out} {fault}. Choose another --out.")
    form = asked or _ENDINGS.get(out.suffix.lower(), "terminal")
    if form == "terminal":
        raise InputError("--out writes HTML or JSON: end its name in .html or .json, or give --format.")
    return form


def edits(
    text: Annotated[str, Argument(help="The text to edit.")],
    as_json: Annotated[bool, Option("--json", help="Print a list of objects, with character spans.")] = False,
    preset: options.Preset = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Show the edits of one text that the attack counts as harmless. No classifier is loaded."""
    from auditkit.settings.resolve import resolve

    settings = resolve(options.choices(locals()))
    if not text.strip():
        raise InputError("The text is empty, so there is nothing to edit.")

    from auditkit.attack.candidates import as_document, editor_for

    document, editor = as_document(text), editor_for(settings)
    found, language = editor.candidates(document), editor.language_of(document)
    if editor.lacks_synonyms(language):
        typer.echo(reasons.NO_SYNONYMS.filled(language=language), err=True)
    if as_json:
        typer.echo(json.dumps([edit._asdict() for edit in found], indent=2))
        return
    for start, end, original, substitute, kind in found:
        before, after = text[max(0, start - _AROUND) : start], text[end : end + _AROUND]
        options.say(f"{kind:<9} {before:>{_AROUND}}[{original} → {substitute}]{after}")
    typer.echo(f"{wording.count(len(found), 'edit')} passed every language check.")
    if settings.attack.edits is None and len(found) < ENOUGH_EDITS:
        typer.echo("That is too few, so an audit would add typos. See them with --set attack.edits=typos.")
