"""Cells that hold more than a string: a list of tokens, several labels, or either written out in a CSV."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

from auditkit.data.table import as_text

# These count as no label, unless data.label_map names them.
NO_SINGLE_LABEL, REJECTED = "(no single label)", "(rejected)"

_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_STRINGS = re.compile(rf"\[(?:\s*(?:{_STRING.pattern}),?)++\s*\]")


def unpacked(cell: object) -> Any:
    """The list or object that a string spells, as JSON, Python or NumPy does; any other cell as it is."""
    if not isinstance(cell, str) or not (text := cell.strip()).startswith(("[", "{")):
        return list(cell) if isinstance(cell, tuple) else cell
    for read in (json.loads, _python):
        try:
            return read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return cell


def _python(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        # NumPy prints no commas, and Python would join such strings into one.
        if _STRINGS.fullmatch(text):
            return [ast.literal_eval(each) for each in _STRING.findall(text)]
        return ast.literal_eval(text)


def tokens_of(cell: object) -> list[str] | None:
    value = unpacked(cell)
    return value if isinstance(value, list) and all(isinstance(token, str) for token in value) else None


def joined(cell: object) -> tuple[object, list[str] | None]:
    """A list of tokens as a text, and the tokens; any other cell as it is."""
    tokens = tokens_of(cell)
    return cell if tokens is None else " ".join(tokens), tokens


def labels_of(cell: object) -> object:
    """A list of labels as a list, however it is written; any other cell as it is."""
    value = unpacked(cell)
    if not isinstance(value, dict):
        return value
    # Label Studio's several choices, and spaCy's {"POSITIVE": 1.0, "NEGATIVE": 0.0}.
    is_flags = all(flag in (0, 1) for flag in value.values())
    return value.get("choices", [name for name, flag in value.items() if flag] if is_flags else cell)


def label_of(cell: object) -> str | None:
    """One class. A list gives its one label, or the one that most annotators gave."""
    value = labels_of(cell)
    if not isinstance(value, list):
        return as_text(value)
    # Several numbers may be votes, classes or a flag for each class.
    if len(value) > 1 and not all(isinstance(label, str) for label in value):
        # Written out, they may also be a class's name, such as the range "[0, 5]".
        return as_text(cell) if isinstance(cell, str) else NO_SINGLE_LABEL
    return as_text(vote(value))


def vote(answers: Iterable[object]) -> object:
    """The answer that was given most often, each a label or a list of them. None if there is none."""
    given = [(_chosen(answer), answer) for answer in map(labels_of, answers) if as_text(answer)]
    counts = Counter(chosen for chosen, _ in given).most_common(2)
    if len(counts) == 2 and counts[0][1] == counts[1][1]:
        return NO_SINGLE_LABEL
    answer = next((answer for chosen, answer in given if chosen == counts[0][0]), None)
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


def _chosen(answer: object) -> frozenset[str | None]:
    return frozenset(map(as_text, answer if isinstance(answer, list) else [answer]))
