"""A document in the units that `explain.unit` asks for."""

from typing import Any

from auditkit.document import Document
from auditkit.models.base import Model
from auditkit.settings.audit import Settings


def cut(document: Document, model: Model[Any], settings: Settings) -> Document:
    """`document` is in words, and fits the model."""
    if settings.explain.unit == "token":
        return document.with_spans(model.token_spans(document))
    if settings.explain.unit == "sentence":
        # The dictionaries behind it take a second to import.
        from auditkit.attack.perturb.languages import in_sentences

        return in_sentences(document, settings.attack.language)
    return document
