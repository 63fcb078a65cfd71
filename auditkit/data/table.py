"""What every format is read into: named columns, and rows that can be streamed again and again."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from numbers import Integral

from auditkit.data import limits
from auditkit.errors import InputError

# A row's cells, and why it cannot be trusted, if so.
Cells = tuple[Sequence[object], str | None]


@dataclass(frozen=True)
class InputTable:
    columns: Sequence[str]
    # Streams the cells of the columns at these positions.
    read: Callable[[Sequence[int]], Iterator[Cells]]
    # What a column's numbers stand for, where the format says.
    class_names: Mapping[str, list[str]] = field(default_factory=dict)
    # True if we chose the header row ourselves, so that it might really be the first document.
    header_guessed: bool = False
    # Every guess about the file and its columns.
    notices: list[str] = field(default_factory=list)
    # In an annotation tool's export: the columns of the questions that were answered with a class, and with spans.
    choices: Sequence[int] = ()
    marks: Sequence[int] = ()
    # Every cell is a string, also where it stands for a number.
    untyped: bool = False


def table_of_items(items: Callable[[], Iterable[object]], name: str) -> InputTable:
    """Makes a table of texts, pairs, texts with a class number, or mappings. A nested key is a column `outer.inner`."""
    keys: dict[str, None] = {}
    for item in items():
        keys.update(dict.fromkeys(_by_column(item)))
        if len(keys) > limits.COLUMNS:
            raise InputError(f"{name} has more than {limits.COLUMNS:,} columns. Give each row the same keys.")
    columns = list(keys)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        wanted = [columns[position] for position in positions]
        for cells in map(_by_column, items()):
            yield [cells.get(column) for column in wanted], None

    return InputTable(columns, read)


def _by_column(item: object) -> dict[str, object]:
    if isinstance(item, Mapping):
        return _flatten(item)
    if isinstance(item, list | tuple):
        if len(item) == 2 and isinstance(item[0], str):
            return {"text": item[0], "label" if isinstance(item[1], Integral) else "text_pair": item[1]}
        return {str(number): cell for number, cell in enumerate(item, 1)}
    return {"text": item}


def _flatten(item: Mapping[object, object], prefix: str = "", depth: int = 3) -> dict[str, object]:
    cells: dict[str, object] = {}
    for key, cell in item.items():
        cells[f"{prefix}{key}"] = cell
        # A mapping to numbers alone is a value, such as words with their weights, and not a group of columns.
        if isinstance(cell, dict) and depth and any(isinstance(inner, str | dict) for inner in cell.values()):
            cells |= _flatten(cell, f"{prefix}{key}.", depth - 1)
    return cells


def as_text(cell: object) -> str | None:
    """Gives a cell as it would be typed, so that 1, 1.0 and "1" are one label in every format, or None if empty."""
    if isinstance(cell, bytes):
        # Impala and older Spark store text as bytes.
        cell = cell.decode(errors="surrogateescape")
    if isinstance(cell, str):
        return cell.strip() or None
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell)


def listed(values: Iterable[object], most: int = 12) -> str:
    """Lists users' values for a message: quoted, so that no control character gets through, and cut short."""
    shown = [str(value) for value in islice(values, most + 1)]
    quoted = [repr(value if len(value) <= 60 else value[:60] + "…") for value in shown[:most]]
    return ", ".join(quoted) + (", …" if len(shown) > most else "")
