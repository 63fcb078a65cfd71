"""One change to a text, by character span."""

from collections.abc import Iterable
from typing import NamedTuple

from auditkit.document import Document

# The kinds of edit. A custom one comes from a user's own transformation.
SYNONYMS, FORM, TYPOS, CUSTOM = "synonyms", "form", "typos", "custom"


class Edit(NamedTuple):
    """`text[:start] + substitute + text[end:]` is the edited text, and `original` is `text[start:end]`."""

    start: int
    end: int
    original: str
    substitute: str
    kind: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The text with edits that do not overlap."""
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.substitute + text[edit.end :]
    return text


def unit_of(document: Document, edit: Edit) -> int:
    """The position of the first unit in the edit's span; for an insertion, of the unit before it."""
    return max(0, document.positions_in(0, edit.start + 1).stop - 1)
