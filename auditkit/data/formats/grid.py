"""Rows of cells as a spreadsheet has them: perhaps a title, then a header, then data with blank rows between."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from auditkit import reasons
from auditkit.data.columns import count_known
from auditkit.data.formats.file import File
from auditkit.data.table import Cells, InputTable, as_text
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

Grid = Iterable[Sequence[object]]

_HEAD = 100
_LONGEST_TITLE = 20
# A cell of the line under the header of a Markdown table.
_RULE = re.compile(r"\s*(?::?--+:?)?\s*")


class Header(NamedTuple):
    # The header's row, from 1 and counting blank rows; 0 if the file has no header.
    number: int
    names: list[str]
    has_title: bool
    is_split: bool
    # How many of the names are known ones, whether most rows below have as many cells, and which share of them.
    evidence: tuple[int, bool, float]


def find_header(rows: Grid, settings: DataSettings) -> Header | None:
    """Finds the row that names the columns. Gives None if every row is blank, or the one in data.header_row is."""
    filled = ((number, row) for number, row in enumerate(rows, 1) if _extent(row))
    head = dict(islice(filled, _HEAD + (settings.header_row or 0)))
    if not head or (settings.header_row and settings.header_row not in head):
        return None
    number = _guess(head, settings) if settings.header_row is None else settings.header_row
    cells = head[number] if number else [None] * median_low(map(len, head.values()))
    below = [row for at, row in head.items() if at > number]
    # Blank cells at the header's end are padding, unless the data is that wide too.
    width = max(map(_extent, [cells, *below]))
    names = [as_text(cell) or str(at) for at, cell in enumerate(cells[:width], 1)]
    fitting = sum(len(row) == len(cells) for row in below) / max(len(below), 1)
    evidence = sum(count_known(cells, settings)), len(cells) > 1 and fitting > 0.7, fitting
    return Header(number, names, number > min(head), len(cells) > 1, evidence)


def _guess(head: dict[int, Sequence[object]], settings: DataSettings) -> int:
    """Gives the number of the first row as wide as the data, unless one just below it is plainly the header."""
    width = median_low(_extent(row) for row in list(head.values())[len(head) // 2 :])
    top = list(head)[: _LONGEST_TITLE + 1]
    wide = [number for number in top if len(head[number]) >= width and _extent(head[number]) >= min(width, 2)] or top
    for number in top:
        texts, others = count_known(head[number], settings)
        # One known word alone may be a title, or a cell of the data.
        placed = number in wide and (number == wide[0] or number - 1 not in head or width == 1)
        if texts and (texts + others > 1 or placed):
            return number
    return wide[0]


def table_of_grid(grid: Callable[[], Grid], file: File) -> InputTable:
    """Makes a table of the rows under the header. `grid` reads the rows afresh each time that it is called."""
    header, given = find_header(grid(), file.settings), file.settings.header_row
    if header is None and given:
        raise InputError(f"Row {given} of {file.name} is blank or past its end. Correct data.header_row.")
    if header is None:
        raise InputError(f"{file.name} has no data rows.")
    if header.has_title and given is None:
        file.notices.append(f"The header of {file.name} is its row {header.number}; the rows above it are not read.")
    width = len(header.names)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        rows = iter(grid())
        heading = next(islice(rows, header.number - 1, None)) if header.number else None
        for row in filter(_extent, rows):
            # Files that were joined end to end repeat their header.
            if width == 1 or not (row == heading or all(_RULE.fullmatch(str(cell)) for cell in row)):
                problem = reasons.EXTRA_CELLS if _extent(row) > width else None
                yield [row[at] if at < len(row) else None for at in positions], problem

    return InputTable(header.names, read, header_guessed=given is None)


def _extent(row: Sequence[object]) -> int:
    """Counts the row's cells without the blank ones at its end."""
    extent = len(row)
    while extent and as_text(row[extent - 1]) is None:
        extent -= 1
    return extent
