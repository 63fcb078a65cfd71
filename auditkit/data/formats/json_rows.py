"""JSON and JSON Lines, streamed, in the layouts that pandas, `datasets` and web services write."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from auditkit.data import limits
from auditkit.data.columns import known_names
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import find_header, table_of_grid
from auditkit.data.table import InputTable, listed, name_key, table_of_items
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_UP_TO_LAST_STRING = re.compile(rf'(?:[^"]*+{_STRING})*+')
# Python writes these for a missing number, though JSON has no such words.
# They become null, and so does a number too long for Python to convert, which crashes ijson.
_NOT_A_NUMBER = re.compile(rf"({_STRING})|NaN|-?Infinity|-?\d{{4000,}}")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# A text cut inside an emoji has half of a surrogate pair, which ijson garbles or refuses.
_HALF_CHARACTER = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_PIECE = 2**20
_USUAL_KEYS = ("data", "rows", "records", "items", "results", "examples")
_OPENERS = {"start_array": "list", "start_map": "object"}


class _Stream:
    """The file as the UTF-8 that ijson reads, a line at a time so that an error has its line number.

    It mends what Python's `json` writes and ijson refuses. `json` itself cannot stream one long list.
    """

    def __init__(self, file: File) -> None:
        self.line = 0
        self._chunks = self._cut(file)

    def read(self, size: int) -> bytes:
        chunk = next(self._chunks, "") if size else ""
        # The patterns are slower than the parser, so they run only where a plain search finds work for them.
        long_number = len(chunk) >= 4000 and b"0" * 4000 in chunk.encode().translate(_DIGITS_AS_ZEROS)
        if long_number or "NaN" in chunk or "Infinity" in chunk:
            chunk = _NOT_A_NUMBER.sub(lambda match: match[1] or "null", chunk)
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _HALF_CHARACTER.sub(lambda match: match[1] or "\ufffd", chunk)
        return chunk.encode()

    def _cut(self, file: File) -> Iterator[str]:
        """The text in chunks, none of which ends inside a JSON string, so that the patterns can tell strings apart."""
        rest, ended = "", True
        for piece in file.pieces(_PIECE):
            self.line += ended
            text, ended = rest + piece, piece.endswith("\n")
            whole = None if ended else _UP_TO_LAST_STRING.match(text)
            end = whole.end() if whole else len(text)
            rest = text[end:]
            if len(rest) > limits.CELL_CHARACTERS:
                raise InputError(
                    f"Line {self.line:,} of {file.name} has a value over the limit of {limits.CELL_CHARACTERS:,} "
                    "characters. Shorten it, or close its quotation mark."
                )
            if end:
                yield text[:end]
        yield rest


@dataclass
class _Outline:
    values: int = 0
    kind: str = "value"
    # For an object at the top: each key's kind, and that of the first thing inside it.
    members: dict[str, list[str]] = field(default_factory=dict)


def read_json(file: File, settings: DataSettings) -> InputTable:
    outline = _outline(file)
    if outline.values == 1 and outline.kind == "object":
        table = _read_object(file, outline.members, settings)
    elif settings.split:
        raise InputError(f"{file.name} has no splits. Drop --split.")
    else:
        table = _read_list(file, "item" if outline.values == 1 and outline.kind == "list" else "", settings)
    return replace(table, notices=[*file.notices, *table.notices])


def _outline(file: File) -> _Outline:
    """Checks the syntax and the depth before anything is built."""
    import ijson

    outline, stream, depth = _Outline(), _Stream(file), 0
    kinds: list[str] = []
    try:
        for event, value in ijson.basic_parse(stream, multiple_values=True, allow_comments=True):
            if event in ("end_array", "end_map"):
                depth -= 1
            elif event == "map_key":
                if depth == 1 and outline.values == 1 and len(outline.members) < limits.COLUMNS:
                    kinds = outline.members[value] = []
            else:
                if depth == 0:
                    outline.values, outline.kind = outline.values + 1, _OPENERS.get(event, "value")
                elif len(kinds) == depth - 1 < 2:
                    kinds.append(_OPENERS.get(event, "value"))
                depth += event in _OPENERS
                if depth > limits.JSON_DEPTH:
                    raise InputError(
                        f"Line {stream.line:,} of {file.name} is nested deeper than the limit of "
                        f"{limits.JSON_DEPTH} levels. Flatten it to one object for each document."
                    )
    except (ijson.JSONError, ArithmeticError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise InputError(
            f"{file.name} is not valid JSON at line {stream.line:,} ({cause.splitlines()[0].rstrip('. ')}). "
            "Correct it there, or export it again."
        ) from error
    return outline


def _items(file: File, prefix: str) -> Iterator[Any]:
    import ijson

    return map(_plain, ijson.items(_Stream(file), prefix, multiple_values=True, allow_comments=True))


def _members(file: File, prefix: str) -> Iterator[tuple[str, Any]]:
    import ijson

    return ((key, _plain(value)) for key, value in ijson.kvitems(_Stream(file), prefix, allow_comments=True))


def _plain(value: Any) -> Any:
    """Decimals as floats. ijson's own option for that refuses integers past 64 bits, such as ids."""
    if isinstance(value, str | int) or value is None:
        return value
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return [_plain(inner) for inner in value] if isinstance(value, list) else float(value)


def _read_list(file: File, prefix: str, settings: DataSettings) -> InputTable:
    first = next(_items(file, prefix), None)
    if isinstance(first, list) and _names_text(first, settings):

        def grid() -> Iterator[list[object]]:
            return (row if isinstance(row, list) else [row] for row in _items(file, prefix))

        return table_of_grid(grid, find_header(grid(), settings), settings, file.name, [])
    return table_of_items(lambda: _items(file, prefix), file.name)


def _read_object(file: File, members: dict[str, list[str]], settings: DataSettings) -> InputTable:
    lists = [key for key, kinds in members.items() if kinds[0] == "list"]
    if settings.split and settings.split not in lists:
        raise InputError(f"{file.name} has no list {settings.split!r}. Give --split one of its keys, or drop it.")
    if settings.split:
        return _read_list(file, f"{settings.split}.item", settings)
    if "columns" in lists and members.get("data") == ["list", "list"]:
        return table_of_items(lambda: _by_position(file), file.name)
    tables = [key for key in lists if members[key][1:] == ["object"]]
    with_texts = [key for key in tables if _names_text(next(_items(file, f"{key}.item")), settings)]
    text = next((kinds for key, kinds in members.items() if _names_text([key], settings)), None)
    if text == ["value"] and not with_texts:
        return table_of_items(lambda: _items(file, ""), file.name)
    if text and text[1:] == ["value"]:
        columns = [key for key, kinds in members.items() if kinds[0] == text[0]]
        return table_of_items(lambda: _by_columns(file, columns, text[0]), file.name)
    if lists:
        return _read_list(file, f"{_choose_list(file, with_texts or tables or lists)}.item", settings)
    if list(members.values()) == [["object", "list"]]:
        (key,) = members
        inner = [name for name, value in _members(file, key) if isinstance(value, list)]
        return _read_list(file, f"{key}.{_choose_list(file, inner)}.item", settings)
    return table_of_items(lambda: (row for _, row in _members(file, "")), file.name)


def _names_text(names: Iterable[object], settings: DataSettings) -> bool:
    return not known_names(settings)[0].isdisjoint(name_key(str(name)) for name in names)


def _by_position(file: File) -> Iterator[dict[str, object]]:
    """pandas' "split" layout."""
    names = [str(name) for name in next(_items(file, "columns"))]
    return (dict(zip(names, row, strict=False)) for row in _items(file, "data.item"))


def _choose_list(file: File, keys: list[str]) -> str:
    usual = keys if len(keys) == 1 else [key for key in keys if key.lower() in _USUAL_KEYS]
    if len(usual) != 1:
        raise InputError(
            f"{file.name} holds several lists: {listed(keys)}. Choose the one with the rows by --split KEY or, "
            "if they are columns, name the texts' with --text-column."
        )
    return usual[0]


def _by_columns(file: File, columns: list[str], kind: str) -> Iterator[dict[str, object]]:
    """Rows from a file that lists each column whole: every column gets its own parser, and they advance together."""
    streams = [enumerate(_items(file, f"{key}.item")) if kind == "list" else _members(file, key) for key in columns]
    for cells in zip_longest(*streams, fillvalue=(None, None)):
        if len({row for row, _ in cells}) > 1:
            raise InputError(
                f"The columns {listed(columns)} of {file.name} do not have the same rows. Save it as a list with one "
                "object for each document."
            )
        yield {column: cell for column, (_, cell) in zip(columns, cells, strict=True)}
