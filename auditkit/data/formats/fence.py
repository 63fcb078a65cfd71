"""Data inside a Markdown code block, as it is saved from a chat or a wiki."""

import re
from collections.abc import Iterable

from auditkit.errors import InputError

_FENCE = re.compile(r" {0,3}(?:`{3,}|~{3,}) *(\w*)\s*")
_DATA = ("csv", "tsv", "json", "jsonl", "ndjson")
_PLAIN = ("", "text", "txt", "plaintext")
# The lines of talk that may stand around the block.
_MOST_OUTSIDE = 20


def fenced_lines(lines: Iterable[str], name: str) -> range | None:
    """The numbers of the lines inside the block, if the file is one. A code sample within a text is none."""
    fences: list[tuple[int, str]] = []
    filled = quotes = before = inside = number = 0
    for number, line in enumerate(lines, 1):
        if fence := _FENCE.fullmatch(line):
            if not fences and (quotes % 2 or fence[1].lower() not in _DATA + _PLAIN):
                return None
            before = before if fences else filled
            fences.append((number, fence[1].lower()))
            inside = filled - before
        elif line.strip():
            filled, quotes = filled + 1, quotes + line.count('"')
        if not fences and filled > _MOST_OUTSIDE:
            return None
    if not fences:
        return None
    (first, kind), (last, _) = fences[0], fences[-1]
    if len(fences) == 1:
        # An answer that was cut short.
        return range(first + 1, number + 1) if kind in _DATA or not before else None
    if kind in _DATA and any(other in _DATA for _, other in fences[1:]):
        raise InputError(f"{name} holds several Markdown code blocks of data. Save each as a file of its own.")
    outside = filled - inside
    return range(first + 1, last) if outside <= (_MOST_OUTSIDE if kind in _DATA else min(inside - 1, 2)) else None
