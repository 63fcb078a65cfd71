"""One change to a text, by character span."""

from collections.abc import Iterable
from typing import NamedTuple

# The kind of an edit that a user's own transformation made.
CUSTOM = "custom"


class Edit(NamedTuple):
    """`text[:start] + substitute + text[end:]` is the edited text, and `original` is `text[start:end]`."""

    start: int
    end: int
    original: str
    substitute: str
    # `synonyms`, `form`, `typos` or `custom`.
    kind: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    """The text with edits that do not overlap."""
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.substitute + text[edit.end :]
    return text
