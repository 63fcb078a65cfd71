"""JSON and JSON Lines, in the layouts that pandas, `datasets` and web services write."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from auditkit.data.columns import count_known
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import table_of_grid
from auditkit.data.table import InputTable, listed, table_of_items
from auditkit.errors import InputError

# Python writes NaN or Infinity for a missing number.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)
_NOT_SPACE = re.compile(r"\S")
_UP_TO_COMMENT = re.compile(r'((?:[^"/]++|"(?:[^"\\]++|\\.)*+")*+)(?://[^\n]*|/\*.*?\*/)?', re.DOTALL)
# A text that was cut inside an emoji has half of a surrogate pair, which no file can hold.
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_USUAL_KEYS = ("data", "rows", "records", "items", "results", "examples")


def read_json(file: File) -> InputTable:
    """Reads a file with an object on each line as a stream, and any other into memory."""
    head = file.head(2)
    if len(head) == 2 and all(line[0] + line[-1] == "{}" for line in head) and not file.settings.split:
        return table_of_items(lambda: _values(file.lines(), file), file.name)
    values = list(_values(["".join(file.lines())], file))
    rows = _rows_in(values[0] if len(values) == 1 else values, file)
    if rows and all(isinstance(row, list) for row in rows) and count_known(rows[0], file.settings)[0]:
        return table_of_grid(lambda: rows, file)
    return table_of_items(lambda: rows, file.name)


def _values(parts: Iterable[str], file: File) -> Iterator[Any]:
    """Yields the JSON values that stand one after another in the file. `parts` are its lines, or its whole text."""
    for lines_before, text in enumerate(parts):
        if "//" in text or "/*" in text:
            text = _UP_TO_COMMENT.sub(r"\1", text)
        if "\\u" in text:
            text = _HALF_CHARACTER.sub(lambda match: match[1] or "\ufffd", text)
        text, start = text.rstrip(), _NOT_SPACE.search(text)
        try:
            while start:
                value, end = _DECODER.raw_decode(text, start.start())
                yield value
                start = _NOT_SPACE.search(text, end)
        except (ValueError, RecursionError) as error:
            line, cause = lines_before + getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise InputError(f"{file.name} is not valid JSON at line {line:,} ({cause}). Correct it there.") from error


def _rows_in(value: Any, file: File) -> list[Any]:
    """Finds the rows in a file's one value: a list of them, an object that holds that list, or an object of columns."""
    settings, members = file.settings, value if isinstance(value, dict) else {}
    lists = {key: member for key, member in members.items() if isinstance(member, list)}
    if settings.split:
        if settings.split not in lists:
            raise InputError(f"{file.name} has no list {settings.split!r}. Give --split one of its keys, or drop it.")
        return lists[settings.split]
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if "columns" in lists and "data" in lists and all(isinstance(row, list) for row in lists["data"]):
        return [dict(zip(lists["columns"], row, strict=False)) for row in lists["data"]]
    tables = [key for key, rows in lists.items() if rows and isinstance(rows[0], dict)]
    with_texts = [key for key in tables if count_known(lists[key][0], settings)[0]]
    texts = next((members[key] for key in members if key not in tables and count_known([key], settings)[0]), None)
    if texts is not None and not with_texts:
        columns = {key: cells for key, cells in members.items() if type(cells) is type(texts)}
        return _by_columns(columns, file) if isinstance(texts, list | dict) else [value]
    if not lists:
        inner = list(members.values())
        return _rows_in(inner[0], file) if len(inner) == 1 else inner
    keys = with_texts or tables or list(lists)
    usual = keys if len(keys) == 1 else [key for key in keys if key.lower() in _USUAL_KEYS]
    if len(usual) != 1:
        raise InputError(
            f"{file.name} holds several lists: {listed(keys)}. Choose the one with the rows by --split KEY or, "
            "if they are columns, name the texts' with --text-column."
        )
    return lists[usual[0]]


def _by_columns(columns: dict[str, Any], file: File) -> list[dict[str, object]]:
    """Makes rows from columns, each of which is a list of cells or an object with a cell for each row's name."""
    names = [list(cells) if isinstance(cells, dict) else range(len(cells)) for cells in columns.values()]
    if any(other != names[0] for other in names):
        raise InputError(f"The columns {listed(columns)} of {file.name} do not have the same rows.")
    return [{column: cells[name] for column, cells in columns.items()} for name in names[0]]
