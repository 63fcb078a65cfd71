"""Rows of cells as a spreadsheet has them: perhaps a title, then a header, then data with blank rows between."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median_low

from auditkit import reasons
from auditkit.data.columns import known_names
from auditkit.data.table import Cells, InputTable, as_text, name_key
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

Grid = Callable[[], Iterable[Sequence[object]]]

_HEAD = 100
_LONGEST_TITLE = 20


@dataclass(frozen=True)
class Header:
    # The header's row, from 1 and counting blank rows; 0 if the file has no header.
    number: int
    names: list[str]
    # How many filled rows stand above it.
    titles: int
    # Whether one of the names is a text column's.
    names_text: bool
    # How many of the names are known ones, such as "text" or "label".
    familiar: int
    # The share of the rows below that have as many cells.
    regularity: float


def find_header(rows: Iterable[Sequence[object]], settings: DataSettings) -> Header | None:
    """None if every row is blank, or the row that data.header_row names is."""
    numbered = ((number, row) for number, row in enumerate(rows, 1) if _extent(row))
    head = dict(islice(numbered, _HEAD + (settings.header_row or 0)))
    if not head:
        return None
    number = _guess(head, settings) if settings.header_row is None else settings.header_row
    if number and number not in head:
        return None
    cells = head[number] if number else [None] * max(map(len, head.values()))
    texts, others = known_names(settings)
    keys = _keys(cells)
    below = [row for at, row in head.items() if at > number]
    # Blank cells at the header's end are padding, unless the data is that wide too.
    names = [as_text(cell) or str(at) for at, cell in enumerate(cells, 1)]
    width = max([_extent(cells), *(min(_extent(row), len(cells)) for row in below)])
    return Header(
        number=number,
        names=names[:width],
        titles=sum(at < number for at in head),
        names_text=bool(keys & texts),
        familiar=len(keys & (texts | others)),
        regularity=sum(len(row) == len(cells) for row in below) / max(len(below), 1),
    )


def _guess(head: dict[int, Sequence[object]], settings: DataSettings) -> int:
    """The first row as wide as the data, unless one just below it is plainly the header."""
    texts, others = known_names(settings)
    width = median_low(_extent(row) for row in list(head.values())[len(head) // 2 :])
    top = list(head)[: _LONGEST_TITLE + 1]
    wide = [number for number in top if len(head[number]) >= width and _extent(head[number]) >= min(width, 2)] or top
    for number in top:
        keys = _keys(head[number])
        familiar = len(keys & (texts | others))
        # One familiar word alone may be a title, or a cell of the data.
        placed = number in wide and (number == wide[0] or number - 1 not in head or width == 1)
        if keys & texts and (familiar > 1 or placed):
            return number
    return wide[0]


def table_of_grid(
    grid: Grid, header: Header | None, settings: DataSettings, name: str, notices: list[str]
) -> InputTable:
    if header is None and settings.header_row:
        raise InputError(f"Row {settings.header_row} of {name} is blank or past its end. Correct data.header_row.")
    if header is None:
        raise InputError(f"{name} has no data rows.")
    width = len(header.names)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        rows = iter(grid())
        heading = next(islice(rows, header.number - 1, None)) if header.number else None
        for row in rows:
            # Files that were joined end to end repeat their header.
            if _extent(row) and (row != heading or width == 1) and not _is_rule(row):
                problem = reasons.EXTRA_CELLS if len(row) > width and _extent(row) > width else None
                yield [row[at] if at < len(row) else None for at in positions], problem

    guessed = settings.header_row is None
    if header.titles and guessed:
        notices = [*notices, f"The header of {name} is its row {header.number}; the rows above it are not read."]
    return InputTable(header.names, read, header_guessed=guessed, notices=notices)


def _extent(row: Sequence[object]) -> int:
    """How many cells the row has without the blank ones at its end."""
    extent = len(row)
    while extent and as_text(row[extent - 1]) is None:
        extent -= 1
    return extent


def _is_rule(row: Sequence[object]) -> bool:
    """The dashes under the header of a Markdown table."""
    if not any(isinstance(cell, str) and "--" in cell for cell in row[:2]):
        return False
    filled = [cell for cell in map(as_text, row) if cell]
    return len(filled) > 1 and all(re.fullmatch(":?--+:?", cell) for cell in filled)


def _keys(row: Sequence[object]) -> set[str]:
    return {name_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 200}
