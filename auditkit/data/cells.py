"""Cells that hold more than a string: a list of tokens, several labels, or either written out in a CSV."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from auditkit.data.table import as_text

# These count as no label, unless data.label_map names them.
NO_SINGLE_LABEL, REJECTED = "(no single label)", "(rejected)"

# Both patterns match strings first, so that nothing inside one is changed.
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# What NumPy and torch print around a value, as in np.str_('a') or array([1.], dtype=float32).
_WRAPPER = re.compile(rf"({_STRING})|\b(?:np\.\w+|array|tensor)(?=\()|,\s*dtype=[\w.'<]+|\bnp\.(True|False)_")
# NumPy prints no comma between an array's items.
_ITEM = re.compile(rf"""({_STRING}|[\w.+-]++|\])(?P<gap>\s+(?=[\w.+'"[-]))?""")


def unpacked(cell: object) -> Any:
    """Gives the list or object that a string spells, as JSON, Python or NumPy write it, and any other cell as it is.

    The string is only parsed, and never run.
    """
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return list(cell) if isinstance(cell, tuple) else cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    literal = _WRAPPER.sub(r"\1\2", cell.strip())
    literal = _ITEM.sub(lambda item: item[1] + "," * bool(item["gap"]), literal)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def tokens_of(cell: object) -> list[str] | None:
    value = unpacked(cell)
    return value if isinstance(value, list) and all(isinstance(token, str) for token in value) else None


def labels_of(cell: object) -> object:
    """Gives a list of labels as a list, however it is written, and any other cell as it is."""
    value = unpacked(cell)
    if not isinstance(value, dict):
        return value
    # Label Studio's several choices, and spaCy's {"POSITIVE": 1.0, "NEGATIVE": 0.0}.
    is_flags = all(flag in (0, 1) for flag in value.values())
    return value.get("choices", [name for name, flag in value.items() if flag] if is_flags else cell)


def label_of(cell: object) -> str | None:
    """Gives a cell's one class. That of a list is its one label, or the one that most annotators gave."""
    value = labels_of(cell)
    if not isinstance(value, list):
        return as_text(value)
    # Several numbers may be votes or flags. Written out, they may also be a class's name, such as the range "[0, 5]".
    if len(value) > 1 and not all(isinstance(label, str) for label in value):
        return as_text(cell) if isinstance(cell, str) else NO_SINGLE_LABEL
    return as_text(vote(value))


def vote(answers: Iterable[object]) -> object:
    """Gives the commonest of the answers, each of which is a label or a list of labels, or None if there is none."""
    given = [answer if isinstance(answer, list) else [answer] for answer in map(labels_of, answers) if as_text(answer)]
    sets = [frozenset(map(as_text, answer)) for answer in given]
    counts = Counter(sets).most_common(2)
    if not counts:
        return None
    if len(counts) == 2 and counts[0][1] == counts[1][1]:
        return NO_SINGLE_LABEL
    answer = given[sets.index(counts[0][0])]
    return answer[0] if len(answer) == 1 else answer
