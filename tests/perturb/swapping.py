"""Builds documents and edits from texts such as "a [good] film" and "a [good>fine] film"."""

import re

from auditkit.attack.perturb.checks import Step
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.editor import Editor
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.settings.language import LanguageSettings

_MARK = re.compile(r"\[(\w+)(?:>(\w+))?\]")


def light(**settings):
    return Editor(LanguageSettings(**{"encoder": "none", "language_model": "none", **settings}), device="cpu")


def marked(text):
    """The original document, and the position and substitute of each mark."""
    document = Document.of(_MARK.sub(r"\1", text))
    marks = [(len(Document.of(_MARK.sub(r"\1", text[: m.start()]))), m[2]) for m in _MARK.finditer(text)]
    return document, marks


def spliced(text, edits):
    """The text with edits that do not overlap, as the docs tell a user to make it."""
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.substitute + text[edit.end :]
    return text


def offered(language, text):
    document, [(position, _)] = marked(text)
    return language.listed.substitutes(document, position)


def step(text):
    """The edit of the last mark, in a text that holds the earlier ones."""
    original, marks = marked(text)
    units = [(original.units[position], word) for position, word in marks]
    edits = [Edit(unit.start, unit.end, unit.text, word, "synonyms") for unit, word in units]
    return Step(Variant.unedited(original).with_all(edits), edits[-1])


def passes(editor, check, text):
    [verdict] = editor.passes(check, [step(text)])
    return verdict
