"""CSV and TSV, read by the `csv` module."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from auditkit.data import limits
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import Header, find_header, table_of_grid
from auditkit.data.table import InputTable
from auditkit.errors import InputError

# In a file of one column, commas belong to the text. No line holds this character.
_NO_DELIMITER = "\0"
_SPELLED = {"tab": "\t", "\\t": "\t", "none": _NO_DELIMITER}
_HEAD_LINES = 1_000
_UNQUOTED = {"quoting": csv.QUOTE_NONE}


def read_delimited(file: File) -> InputTable:
    """Reads a table in the delimiter and the style of quoting that fit it."""
    delimiter, _ = find_delimiter(file)
    spaced = any(f'{delimiter} "' in line.replace('""', "") for line in file.head(_HEAD_LINES))
    dialect = {"delimiter": delimiter, "skipinitialspace": spaced, "strict": True}
    dialect |= _UNQUOTED if file.settings.quoted is False else _find_quoting(file, dialect)
    if "quoting" in dialect and file.settings.quoted is None:
        file.notices.append(f"No cell of {file.name} is read as quoted, so its quotation marks are part of the texts.")
    return replace(table_of_grid(lambda: _rows(file.lines(), dialect), file), untyped=True)


def find_delimiter(file: File) -> tuple[str, Header | None]:
    """Gives the delimiter under which the header has the most known names and fits its rows best, and that header."""
    # csv.Sniffer knows neither titles nor column names, and splits a file of one column at the commas in its texts.
    head = [line[:100_000] for line in islice(file.lines(), _HEAD_LINES)]
    given = file.settings.delimiter
    headers: dict[str, Header] = {}
    # In a tie the first wins: a sign that texts seldom hold is the likelier delimiter.
    for delimiter in [_SPELLED.get(given, given)] if given else [_NO_DELIMITER, *"\t|;,"]:
        header = find_header(_rows(head, {"delimiter": delimiter}), file.settings)
        if header and (header.is_split or not headers):
            headers[delimiter] = header
    best = max(headers, key=lambda delimiter: headers[delimiter].evidence, default=",")
    return best, headers.get(best)


def _find_quoting(file: File, dialect: dict[str, Any]) -> dict[str, Any]:
    """Gives a style in which the whole file is well-formed, since a lenient reading would merge rows in silence."""
    # Texts seldom hold tabs or bars, so many programs write them between cells and quote nothing.
    delimiter, may_be_unquoted = dialect["delimiter"], not file.settings.quoted
    faults = []
    for style in ({}, {"escapechar": "\\"}):
        try:
            quoted = _shape(file, dialect | style)
        except InputError as fault:
            faults.append(fault)
            continue
        # In such a file one text may start with a quote and a later one end with it, which is well-formed too.
        if may_be_unquoted and delimiter in ("\t", "|") and _shape(file, dialect | _UNQUOTED) > quoted:
            return _UNQUOTED
        return style
    if may_be_unquoted and delimiter in ("\t", _NO_DELIMITER):
        return _UNQUOTED
    raise faults[0]


def _shape(file: File, dialect: dict[str, Any]) -> tuple[int, int]:
    """Rates a reading: first by how few rows differ from the first row of several cells, then by how many it has."""
    widths = Counter(len(row) for row in _rows(file.lines(), dialect) if row)
    whole = widths[next((width for width in widths if width > 1), 1)]
    return whole - widths.total(), whole


def _rows(lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[list[str]]:
    # The limit is shared with the caller's own use of csv, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    if "escapechar" in dialect:
        lines = map(_with_escaped_backslashes, lines)
    reader = csv.reader(lines, **dialect)
    finished = 0
    try:
        for row in reader:
            yield row
            finished = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"The row at line {finished + 1:,} of the data has a quotation mark that is not closed, or not at the end "
            f'of its cell ({error}). Put such a text in quotes, and double those inside it: "a ""good"" film". If no '
            "cell is quoted, use --set data.quoted=false."
        ) from error


def _with_escaped_backslashes(line: str) -> str:
    """pandas escapes quotes and backslashes. R escapes only quotes, which shows where a backslash stands alone."""
    stands_alone = "\\" in re.sub(r'\\["\\]', "", line)
    return re.sub(r'\\(?!")', r"\\\\", line) if stands_alone else line
