"""People's rationales, from a cell to character spans."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from auditkit.data.cells import unpacked
from auditkit.data.table import as_text

# Per annotator, the marked spans.
Rationales = tuple[tuple[tuple[int, int], ...], ...]

_BARE_MASK = re.compile(r"\[?\s*[01](?:[\s,]+[01])*\s*\]?")
# One annotator's mask among several, as NumPy prints them.
_ARRAY = re.compile(r"\[[01\s,]+\]")
# In annotation tools' spans: the key of the marked text, by which a span is checked.
QUOTE = "quote"


def read_rationales(cell: object, text: str, tokens: Sequence[str] | None = None) -> Rationales:
    """A 0/1 mask or a list of spans; or a list or object with one of those per annotator.

    A mask is over `text.split()`, or over the tokens that were joined by spaces to give the text. Raises ValueError
    for anything else, and for marks that do not fit the text.
    """
    marks = _parse(cell.strip()) if isinstance(cell, str) else cell
    if isinstance(marks, dict) and all(isinstance(own, list | None) for own in marks.values()):
        marks = [own for own in marks.values() if own is not None]
    if marks is None or marks != marks or marks == []:  # NaN is an empty cell too
        return ()
    if not isinstance(marks, list | tuple):
        raise ValueError("not a list")
    several = all(isinstance(mark, list | tuple) for mark in marks) and not are_spans(marks)
    return tuple(_spans(annotator, text, tokens) for annotator in (marks if several else [marks]))


def are_spans(marks: object) -> bool:
    """Objects with a start and an end, or doccano's [start, end, label]."""
    return isinstance(marks, list | tuple) and bool(marks) and all(_span(mark) for mark in marks)


def _span(mark: object) -> tuple[Any, Any] | None:
    if isinstance(mark, dict):
        keys = next((keys for keys in (("start", "end"), ("start_offset", "end_offset")) if keys[0] in mark), None)
        return keys and (mark[keys[0]], mark.get(keys[1]))
    if isinstance(mark, list | tuple) and [type(part) for part in mark] == [int, int, str]:
        return mark[0], mark[1]
    return None


def _parse(cell: str) -> object:
    if _BARE_MASK.fullmatch(cell):
        return [int(digit) for digit in re.findall("[01]", cell)]
    value = unpacked(cell) if cell not in ("", "null", "NaN") else None
    if isinstance(value, str) and (masks := _ARRAY.findall(cell)) and "..." not in cell:
        return [_parse(mask) for mask in masks]
    return value


def _spans(marks: Any, text: str, tokens: Sequence[str] | None) -> tuple[tuple[int, int], ...]:
    if not marks or are_spans(marks):
        return tuple(sorted(_placed(mark, text) for mark in marks))
    marks = [int(mark) if mark in ("0", "1") else mark for mark in marks]
    if not all(mark in (0, 1) for mark in marks):
        raise ValueError("not a mask")
    words = [word.span() for word in re.finditer(r"\S+", text)]
    if tokens is not None:
        starts = accumulate((len(token) + 1 for token in tokens), initial=0)
        words = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    return tuple(word for word, mark in zip(words, marks, strict=True) if mark and word[0] < word[1])


def _placed(mark: Any, text: str) -> tuple[int, int]:
    # 4, 4.0 and "4" are one offset.
    start, end = (int(as_text(offset) or "") for offset in _span(mark) or ())
    if not 0 <= start < end:
        raise ValueError("not a span")
    quote = mark.get(QUOTE, mark.get("text")) if isinstance(mark, dict) else None
    if isinstance(quote, str) and not _reads(text[start:end], quote):
        # A browser counts an emoji as two characters.
        wide = text.encode("utf-16-le")
        first, last = (len(wide[: 2 * at].decode("utf-16-le", "ignore")) for at in (start, end))
        if _reads(text[first:last], quote):
            return first, last
        if QUOTE in mark:
            raise ValueError("a span marks another text")
    if end > len(text):
        raise ValueError("a span lies outside the text")
    return start, end


def _reads(marked: str, quote: str) -> bool:
    """Label Studio writes a line break in a quote as a backslash and an n."""
    return marked.split() in (quote.split(), quote.replace("\\n", " ").split())
