"""One change to a text, by character span."""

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


def unit_of(document: Document, edit: Edit) -> int:
    """The position of the first unit in the edit's span; for an insertion, of the unit before it."""
    return max(0, document.positions_in(0, edit.start + 1).stop - 1)
