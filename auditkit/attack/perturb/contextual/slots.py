"""The piece of text around a word that the networks read."""

from typing import NamedTuple

import regex

from auditkit.document import Document

# On each side. A bound keeps the cost of a text without full stops linear in its length.
_WORDS, _CHARACTERS = 12, 150
# A full stop after one or two letters with a capital is taken for an abbreviation's: "Dr. Lee".
_BREAK = regex.compile(r"(?<=(?<!\b(?:\p{Lu}\p{Ll}?|Mrs))[.!?…][\"'”’)]?)(?:\s|(?=\p{Lu}\p{Ll}))|\n\s*\n|</?\w+ ?/?>")


class Slot(NamedTuple):
    """A word, in lower case, with the rest of its sentence."""

    before: str
    word: str
    after: str

    def filled(self, word: str) -> str:
        return self.before + word + self.after


def slot_at(document: Document, start: int, end: int) -> Slot:
    first, last = max(0, start - _CHARACTERS), end + _CHARACTERS
    if document.boundary is not None:
        if start > document.boundary:
            first = max(first, document.boundary + 1)
        else:
            last = min(last, document.boundary)
    before = _BREAK.split(document.text[first:start])[-1]
    after = _BREAK.split(document.text[end:last], maxsplit=1)[0]
    before = " ".join(before.split()[-_WORDS:]) + " " * (before[-1:].isspace() and not before.isspace())
    after = " " * after[:1].isspace() + " ".join(after.split()[:_WORDS])
    if (before + after).isupper():
        before, after = before.lower(), after.lower()
    return Slot(before, document.text[start:end].lower(), after.rstrip())
