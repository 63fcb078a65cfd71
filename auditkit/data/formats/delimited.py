"""CSV, TSV, and text files with a document a line."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from auditkit.data import limits
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import Header, find_header, table_of_grid
from auditkit.data.table import Cells, InputTable
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

# Stands for "no delimiter": in a file of one column, commas belong to the text.
_NONE = "\0"
_DELIMITERS = (",", ";", "\t", "|")
_HEAD_LINES = 10_000
# A delimiter is believed if more than this share of the rows have as many cells as the header.
_REGULAR = 0.7
_DOUBLED: dict[str, Any] = {}
_BACKSLASHED: dict[str, Any] = {"escapechar": "\\"}
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}


class _QuotingError(InputError):
    """The file is not well-formed in one style of quoting; it may be in another."""


def read_delimited(file: File, settings: DataSettings) -> InputTable:
    delimiter, _ = _find_delimiter(file, settings)
    dialect = _find_quoting(file, delimiter)
    header = find_header(_rows(file, dialect), settings)
    return table_of_grid(lambda: _rows(file, dialect), header, settings, file.name, file.notices)


def read_lines(file: File, settings: DataSettings) -> InputTable:
    """Excel saves tables as .txt too, so one with tabbed columns or an unmistakable header is read as a table."""
    delimiter, header = _find_delimiter(file, settings)
    asked = settings.delimiter or settings.header_row is not None or settings.text_column not in (None, "text")
    regular = header is not None and len(header.names) > 1 and header.regularity > _REGULAR
    if asked or (header and regular and (delimiter == "\t" or header.familiar > 1)):
        return read_delimited(file, settings)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        return (([line.removesuffix("\n")], None) for line in file.lines() if line.strip())

    return InputTable(["text"], read, notices=file.notices)


def _rows(file: File, dialect: dict[str, Any], lines: int | None = None) -> Iterator[list[str]]:
    # The limit is shared with the caller's own use of csv, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    reader = csv.reader(islice(file.lines(), lines), **dialect)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error as error:
        raise _QuotingError(
            f"The row at line {finished + 1:,} of {file.name} has a quotation mark that is not closed, or not at the "
            f'end of its cell ({error}). Put such a text in quotes, and double those inside it: "a ""good"" film".'
        ) from error


def _find_delimiter(file: File, settings: DataSettings) -> tuple[str, Header | None]:
    """The one that gives the header with the most known column names, then the most rows of the header's width."""
    # csv.Sniffer and CleverCSV ignore the names, and so split a file of one column at the commas in its texts.
    if settings.delimiter is not None:
        delimiter = {"tab": "\t", "\\t": "\t"}.get(settings.delimiter, settings.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\\':
            raise InputError(f"data.delimiter is {settings.delimiter!r}. Give one character, such as ';', or 'tab'.")
        return delimiter, None
    headers = {}
    for delimiter in (_NONE, *_DELIMITERS):
        with suppress(_QuotingError):
            header = find_header(_rows(file, {"delimiter": delimiter}, _HEAD_LINES), settings)
            if header and (delimiter == _NONE or _splits(file, delimiter, header)):
                headers[delimiter] = header

    def evidence(delimiter: str) -> tuple[int, bool, float, int]:
        header = headers[delimiter]
        return (
            header.familiar,
            delimiter != _NONE and header.regularity > _REGULAR,
            header.regularity,
            len(header.names),
        )

    best = max(headers, key=evidence, default=",")
    return best, headers.get(best)


def _splits(file: File, delimiter: str, header: Header) -> bool:
    """Whether the delimiter occurs in the header's line at all."""
    return len(next(islice(_rows(file, {"delimiter": delimiter}), max(header.number - 1, 0), None))) > 1


def _find_quoting(file: File, delimiter: str) -> dict[str, Any]:
    """The first style in which the whole file is well-formed; a lenient reading would merge rows in silence."""
    styles = [_DOUBLED, _UNQUOTED if delimiter in ("\t", _NONE) else _BACKSLASHED]
    faults = []
    for style in styles:
        dialect = {"delimiter": delimiter, "strict": True, "skipinitialspace": _is_spaced(file, delimiter), **style}
        try:
            deque(_rows(file, dialect), maxlen=0)
        except _QuotingError as fault:
            faults.append(fault)
        else:
            return dialect
    raise InputError(str(faults[0]))


def _is_spaced(file: File, delimiter: str) -> bool:
    """Whether the file has a space between a delimiter and an opening quote, as typed files do."""
    return any(f'{delimiter} "' in line.replace('""', "") for line in islice(file.lines(), _HEAD_LINES))
