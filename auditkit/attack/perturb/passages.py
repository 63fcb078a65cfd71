"""A changed word, and the pieces of text that are compared to judge it."""

from difflib import SequenceMatcher
from typing import NamedTuple

from auditkit.document import Document

# In units. A language model's surprise at a word has died away a few words later.
_BEFORE, _AFTER = 10, 6
# Changes this close are read together, because the one may spoil the other.
_NEAR = 2


class WordChange(NamedTuple):
    """A candidate document, which may hold earlier swaps; the unit just changed in it; the word that stood there."""

    document: Document
    position: int
    replaced: str

    @property
    def substitute(self) -> str:
        return self.document.units[self.position].text

    @property
    def undone(self) -> Document:
        return self.document.replace(self.position, self.replaced)


class Passage(NamedTuple):
    """A place where two documents differ: the text that leads up to it, and how each goes on."""

    lead: str
    old: str
    new: str
    changes: int


def word_window(document: Document, position: int, size: int) -> str:
    """`size` words centred on the unit, or shifted where the text ends."""
    words = [i for i, unit in enumerate(document.units) if unit.is_word or i == position]
    first = max(0, min(words.index(position) - size // 2, len(words) - size))
    chosen = words[first : first + size]
    return document.text[document.units[chosen[0]].start : document.units[chosen[-1]].end]


def changed_passages(original: Document, candidate: Document) -> list[Passage]:
    """Each change, set in the original's text. So a passage stays the same when a word elsewhere is swapped."""
    passages = []
    for group in _changes(original.words, candidate.words):
        (start, _, new_start, _), (_, end, _, new_end) = group[0], group[-1]
        lead = _text(original, max(0, start - _BEFORE), start).lstrip()
        tail = _text(original, end, min(len(original), end + _AFTER))
        old, new = _text(original, start, end), _text(candidate, new_start, new_end)
        changes = sum(max(b - a, d - c) for a, b, c, d in group)
        passages.append(Passage(lead, old + tail, new + tail, changes))
    return passages


def _changes(old: list[str], new: list[str]) -> list[list[tuple[int, int, int, int]]]:
    """The ranges of old and new words that differ, in groups of near ones."""
    if len(old) == len(new):
        ranges = [(i, i + 1, i, i + 1) for i in range(len(old)) if old[i] != new[i]]
    else:
        opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        ranges = [(a, b, c, d) for kind, a, b, c, d in opcodes if kind != "equal"]
    groups: list[list[tuple[int, int, int, int]]] = []
    for change in ranges:
        if groups and change[0] - groups[-1][-1][1] < _NEAR:
            groups[-1].append(change)
        else:
            groups.append([change])
    return groups


def _text(document: Document, start: int, end: int) -> str:
    """Those units, with the space before them: language models cut their tokens there."""
    first, last = (document.units[i - 1].end if i else 0 for i in (start, end))
    return document.text[first:last]
