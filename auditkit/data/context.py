"""The columns that a model reads beside the text, with the types that pandas gives them."""

import csv
import io
from dataclasses import dataclass, field
from typing import Any

from auditkit.data.table import InputTable


@dataclass(frozen=True)
class Context:
    """Each column's values in all rows, and its type. A type depends on the whole column, so all are read at once."""

    values: dict[str, list[Any]] = field(default_factory=dict)
    types: dict[str, Any] = field(default_factory=dict)

    def of_row(self, index: int) -> dict[str, Any]:
        return {name: column[index] for name, column in self.values.items()}


def read_context(table: InputTable, positions: list[int]) -> Context:
    """Reads the columns at these positions. A CSV's cells become what `pandas.read_csv` makes of them."""
    if not positions:
        return Context()
    import pandas as pd

    names = [table.columns[position] for position in positions]
    # The cells of a broken row may have slipped, and must not decide a column's type.
    rows = [None if problem else cells for cells, problem in table.read(positions)]
    filler = next(filter(None, rows), [None] * len(names))
    filled = [row or filler for row in rows]
    if table.untyped:
        written = io.StringIO()
        csv.writer(written, quoting=csv.QUOTE_ALL).writerows(filled)
        written.seek(0)
        frame = pd.read_csv(written, names=names, skip_blank_lines=False, low_memory=False)
    else:
        frame = pd.DataFrame(filled, columns=names)
    return Context({name: frame[name].tolist() for name in names}, frame.dtypes.to_dict())
