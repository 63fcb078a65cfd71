"""People's rationales, from a cell to character spans."""

import re
from itertools import accumulate
from typing import Any

from auditkit.data.cells import tokens_of, unpacked
from auditkit.data.table import as_text

# Per annotator, the marked spans.
Rationales = tuple[tuple[tuple[int, int], ...], ...]

# In annotation tools' spans: the key of the marked text, by which a span is checked.
QUOTE = "quote"


def read_rationales(cell: object, text: object) -> Rationales | None:
    """Reads a 0/1 mask or a list of spans, or a list or object with one of those for each annotator.

    `text` is a string, whose mask is over `text.split()`, or a list of tokens that will be joined by spaces. The
    result is None for any other cell, and for marks that do not fit the text.
    """
    if as_text(cell) in (None, "[]", "null", "NaN"):
        return ()
    # A mask may be written without brackets.
    marks = unpacked(f"[{cell}]" if isinstance(cell, str) and cell.lstrip()[0] in "01" else cell)
    if isinstance(marks, dict) and all(isinstance(own, list | None) for own in marks.values()):
        marks = [own for own in marks.values() if own is not None]
    if not isinstance(marks, list):
        return None
    several = all(isinstance(mark, list | tuple) for mark in marks) and not are_spans(marks)
    try:
        return tuple(_spans(annotator, text) for annotator in (marks if several else [marks]))
    except ValueError:
        return None


def are_spans(marks: object) -> bool:
    """Tells a list of objects with a start and an end, or of doccano's [start, end, label]."""
    return isinstance(marks, list | tuple) and bool(marks) and all(map(_offsets, marks))


def _offsets(mark: object) -> tuple[Any, ...]:
    match mark:
        case {"start": start, "end": end} | {"start_offset": start, "end_offset": end} | [int(start), int(end), str()]:
            return start, end
    return ()


def _spans(marks: Any, text: object) -> tuple[tuple[int, int], ...]:
    tokens = tokens_of(text)
    joined = str(text) if tokens is None else " ".join(tokens)
    if not marks or are_spans(marks):
        return tuple(sorted(_placed(mark, joined) for mark in marks))
    if not all(mark in (0, 1, "0", "1") for mark in marks):
        raise ValueError("not a mask")
    words = [word.span() for word in re.finditer(r"\S+", joined)]
    if tokens is not None:
        starts = accumulate((len(token) + 1 for token in tokens), initial=0)
        words = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return tuple(word for word, mark in zip(words, marks, strict=True) if int(mark) and word[0] < word[1])


def _placed(mark: Any, text: str) -> tuple[int, int]:
    """Gives a span's offsets in characters. A browser counts an emoji as two, which shows where the span is quoted."""
    # 4, 4.0 and "4" are one offset.
    start, end = (int(as_text(offset) or "") for offset in _offsets(mark))
    quote = mark.get(QUOTE, mark.get("text")) if isinstance(mark, dict) else None
    if isinstance(quote, str):
        wide = text.encode("utf-16-le")
        in_browser = [len(wide[: 2 * at].decode("utf-16-le", "ignore")) for at in (start, end)]
        for first, last in ((start, end), in_browser):
            # Label Studio writes a line break in a quote as a backslash and an n.
            if 0 <= first < last <= len(text) and text[first:last].split() == quote.replace("\\n", " ").split():
                return first, last
    if not 0 <= start < end <= len(text) or (quote is not None and QUOTE in mark and text[start:end] != quote):
        raise ValueError("a span lies outside the text, or marks another one")
    return start, end
