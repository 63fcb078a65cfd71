"""Text files: a document a line, unless the lines are plainly something else."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product

from auditkit.data.formats.delimited import is_table, read_delimited
from auditkit.data.formats.file import File
from auditkit.data.formats.json_rows import read_json
from auditkit.data.table import Cells, InputTable, listed
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

_HEAD = 200
# The share of the lines that must have one shape for it to be the file's.
_NEARLY_ALL = 0.9
_JSON = re.compile(r"""\{\s*(?:["']|$)|\[\s*(?:[{"]|\[\s*"|$)""")
_FAST_TEXT = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,)?\s*")
_CELL = r'"?(?P<cell>-?\w[\w.-]{0,29}(?<!\.)(?: [\w-]{1,20})?)"?'
_THOUSANDS = re.compile(r"\d,\d{3}\b")
_WHOLE_LINES = "--set data.delimiter=none"
# How files of formats that are not read here begin.
_FOREIGN = {
    "XML or HTML": re.compile(r"<(?:\?xml|!doctype|html)\b|<\w[^<>]*>$", re.IGNORECASE),
    "rich text (RTF)": re.compile(r"\{\\rtf"),
    "ARFF": re.compile(r"@relation \S+$", re.IGNORECASE),
    "a Git LFS pointer": re.compile(r"version https://git-lfs"),
}


def read_text(file: File, settings: DataSettings, tabular: bool) -> InputTable:
    """`tabular` says that the file's name promises a table. What it holds counts for more."""
    if settings.delimiter == "none" and not tabular:
        return _read_lines(file, settings.header_row or 0)
    head = file.head(_HEAD)
    if head and settings.delimiter is None and settings.header_row is None:
        _refuse_foreign(head[0], file.name, tabular)
        if _is_json(head):
            return _read_as_json(file, settings, tabular)
        if _is_fast_text(head):
            return _read_fast_text(file)
    if settings.split:
        raise InputError(f"{file.name} has no splits. Drop --split.")
    if tabular or is_table(file, settings):
        table = read_delimited(file, settings)
        if settings.header_row == 0 and settings.delimiter is None and len(table.columns) == 1:
            return replace(table, notices=[*table.notices, *_check_for_labels(head, file.name)])
        return table
    has_header = len(head) > 1 and head[0].casefold() == "text"
    notices = [f"The first line of {file.name} is taken as a header."] if has_header else []
    return _read_lines(file, int(has_header), [*notices, *_check_for_labels(head, file.name)])


def _read_lines(file: File, skipped: int, notices: Sequence[str] = ()) -> InputTable:
    def read(positions: Sequence[int]) -> Iterator[Cells]:
        lines = islice(filter(str.strip, file.lines()), skipped, None)
        return (([line.removesuffix("\n")], None) for line in lines)

    return InputTable(["text"], read, notices=[*file.notices, *notices])


def _refuse_foreign(first: str, name: str, tabular: bool) -> None:
    for kind, start in _FOREIGN.items():
        if start.match(first):
            raise InputError(
                f"{name} starts like {kind}, whose markup would be audited as text. Export its data as CSV or JSON. "
                f"If it only looks so, {_as_it_is(tabular)}."
            )


def _as_it_is(tabular: bool) -> str:
    return "name its data.delimiter" if tabular else f"use {_WHOLE_LINES}"


def _is_json(head: list[str]) -> bool:
    most = 2 * sum(line[0] in "{}[]\"'" for line in head) > len(head)
    return head[0] in ("[", "{", "[{") or (most and _JSON.match(head[0]) is not None)


def _read_as_json(file: File, settings: DataSettings, tabular: bool) -> InputTable:
    try:
        return read_json(file, settings)
    except InputError as error:
        raise InputError(f"{error} If it only looks like JSON, {_as_it_is(tabular)}.") from error


def _is_fast_text(head: list[str]) -> bool:
    """A table may have fastText's labels in a column. Its first line then has none, and is a few names."""
    labelled = [_FAST_TEXT.search(line.lstrip('"')) is not None for line in head]
    has_header = not labelled[0] and re.fullmatch(r'[\w" ]+(?:[,;|\t] ?[\w"]+)+', head[0])
    return head[0].startswith(("__label__", '"__label__')) or (2 * sum(labelled) > len(head) and not has_header)


def _read_fast_text(file: File) -> InputTable:
    def read(positions: Sequence[int]) -> Iterator[Cells]:
        lines = file.lines()
        for line in lines:
            # doccano writes these lines as one column of CSV, with its comments at the end.
            if line.startswith(('"__label__', '" ')):
                line = next(csv.reader(chain([line], lines)))[0]
            text = line.partition(" __comment__")[0]
            if text.strip():
                cells = _FAST_TEXT.sub("", text).strip(), _FAST_TEXT.findall(text)
                yield [cells[at] for at in positions], None

    return InputTable(["text", "label"], read, notices=file.notices)


def _check_for_labels(head: list[str], name: str) -> list[str]:
    """Lines that all start or end with a short cell are a table without a header, or prose that happens to look so.

    Prose has a space after its signs, and does not end in the same few words. It may well start with a speaker's name.
    """
    for sign, column in product(";|,\t:@ ", (2, 1)):
        found = [match for line in head if (match := _edge(line, sign, column))]
        if not found or len(found) < _NEARLY_ALL * len(head):
            continue
        cells = list(dict.fromkeys(match["cell"] for match in found))
        repeats = 1 < len(cells) <= len(found) / 2
        # Chinese prose has no space after its commas.
        tight = all(not match["gap"] and (sign != "," or match["cell"].isascii()) for match in found)
        shape = f"The lines of {name} {'start' if column == 1 else 'end'} with {listed(cells, 3)}, set off by {sign!r}"
        if sign in ";|,\t" and (repeats or (tight and not all(map(_THOUSANDS.search, head)))):
            given = "tab" if sign == "\t" else repr(sign)
            raise InputError(
                f"{shape}, so it may be a table. If so, use --set data.delimiter={given} --set data.header_row=0 "
                f"(1 if it has a header) --label-column {column}. If each line is one text, use {_WHOLE_LINES}."
            )
        # Prose repeats its first words too, but has many more of them than data has classes.
        few = len(cells) ** 2 <= len(found) or all(cell.lstrip("-").isdecimal() for cell in cells)
        has_words = all(any(map(str.isalnum, cell)) for cell in cells)
        if (repeats and few and has_words) if sign == " " else (repeats or (tight and sign == "@")):
            return [f"{shape}. They are read whole; if those are labels, save the file as a CSV with a header."]
    return []


def _edge(line: str, sign: str, column: int) -> re.Match[str] | None:
    """The short cell at the start of the line for column 1, or at its end for column 2."""
    cell = _CELL if sign != " " else r"(?P<cell>\S+)"
    between = rf" ?{re.escape(sign)}(?P<gap> *)"
    return re.match(rf"{cell}{between}\S", line[:80]) if column == 1 else re.search(rf"\S{between}{cell}$", line[-80:])
