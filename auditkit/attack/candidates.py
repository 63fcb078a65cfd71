"""A text's harmless edits, for a reader who wants to see them before a run. No classifier is needed."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.editor import Editor
from auditkit.attack.perturb.neighbours import source_name
from auditkit.data.limits import DOCUMENT_UNITS
from auditkit.document import Document
from auditkit.errors import InputError
from auditkit.settings.attack import AttackSettings
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import merge, resolve


def edits(text: str, settings: Mapping[str, Any] | None = None) -> list[Edit]:
    """Every single edit of a text that passes all language checks, in text order. Networks load once a process.

    Each has `start`, `end`, `original`, `substitute` and `kind`, and `text[:start] + substitute + text[end:]` is the
    edited text. An audit tries fewer: it leaves the top words and repeated words alone, and keeps the prediction.

    Args:
        text: One text.
        settings: What `--set` takes, such as `{"attack.edits": "form,typos", "model.classes": "flu,migraine"}`.
    """
    resolved = resolve(merge(settings or {}))
    document = as_document(text)
    return editor_for(resolved).candidates(document)


def as_document(text: str) -> Document:
    if not isinstance(text, str):
        raise InputError(f"The text must be a string, not a {type(text).__name__}.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError("The text holds half of a Unicode character, so it was read in the wrong encoding.")
    document = Document.of(text)
    if len(document) > DOCUMENT_UNITS:
        raise InputError(f"The text is too long: it has over {DOCUMENT_UNITS:,} words and signs.")
    return document


def editor_for(settings: Settings) -> Editor:
    # A file is read again once it has changed.
    source = source_name(settings.attack.synonyms)
    return _editor(settings.attack, settings.model.device, settings.model.classes or (), source)


@lru_cache(maxsize=4)
def _editor(settings: AttackSettings, device: str, class_names: tuple[str, ...], _source: str) -> Editor:
    return Editor(settings, device, class_names)
