"""`auditkit edits`."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

from auditkit import reasons, wording
from auditkit.cli import options
from auditkit.errors import InputError
from auditkit.settings.methods import ENOUGH_EDITS

# Characters of the text that are shown on each side of an edit.
_AROUND = 24


def edits(
    text: Annotated[str, Argument(help="The text to edit.")],
    as_json: Annotated[bool, Option("--json", help="Print a list of objects, with character spans.")] = False,
    preset: options.Preset = None,
    config: options.Config = None,
    assignments: options.Set = None,
) -> None:
    """Show the edits of one text that the attack counts as harmless. No classifier is loaded."""
    from auditkit.settings.resolve import resolve

    settings = resolve(options.choices(config, assignments, preset=preset))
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
