"""A data set as a stream of rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from auditkit import reasons
from auditkit.data import limits
from auditkit.data.cells import label_of, labels_of, tokens_of
from auditkit.data.columns import Columns
from auditkit.data.rationales import Rationales, read_rationales
from auditkit.data.table import InputTable, as_text
from auditkit.document import Text

_SURROGATE = re.compile("[\ud800-\udfff]")
# What a record keeps of a text that is skipped for its length.
_EXCERPT = 200


@dataclass(frozen=True, slots=True)
class Row:
    # Among the data rows, from 0.
    index: int
    text: str
    pair: str | None = None
    label: str | None = None
    rationales: Rationales = ()
    group: str | None = None
    # Why this row cannot be audited. It never quotes the row, so equal reasons can be counted.
    problem: str | None = None
    # The raw cells of the attribution columns.
    extra: Mapping[str, object] = field(default_factory=dict)
    # The values that the model reads beside the text, by column.
    context: Mapping[str, object] = field(default_factory=dict)

    @property
    def fields(self) -> Text:
        """What the model is given."""
        return self.text if self.pair is None else (self.text, self.pair)


def read_context(table: InputTable, positions: list[int]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Gives the type and the values of each column at these positions. A type depends on the whole column."""
    if not positions:
        return {}, {}
    import pandas as pd

    names = [table.columns[position] for position in positions]
    # The cells of a broken row may have slipped, and must not decide a column's type.
    rows = [None if problem else cells for cells, problem in table.read(positions)]
    filler = next(filter(None, rows), [None] * len(names))
    frame = pd.DataFrame([row or filler for row in rows], columns=names)
    if table.untyped:
        # A CSV's cells become what `pandas.read_csv` makes of them.
        written = io.StringIO(frame.to_csv(index=False, header=False, quoting=csv.QUOTE_ALL))
        frame = pd.read_csv(written, names=names, skip_blank_lines=False, low_memory=False)
    return frame.dtypes.to_dict(), {name: frame[name].tolist() for name in names}


@dataclass(frozen=True)
class Source:
    name: str
    # Where the rows came from, to follow "the 872 rows of".
    origin: str
    table: InputTable
    columns: Columns
    # Of the columns that the model reads beside the text, by name.
    context_types: Mapping[str, Any]
    context_values: Mapping[str, list[Any]]
    label_map: Mapping[str, str]
    # The names of the labels 0, 1, …, where the data set has them.
    class_names: list[str] | None
    # A named or hub data set, from which a sample is drawn.
    sampled: bool = False
    default_model: str | None = None
    # For a local copy: the rows in the published split.
    published_rows: int | None = None
    clean: Callable[[str], str] | None = None
    # A list of labels then stays a list, written out.
    multi_label: bool = False

    def label_name(self, label: str) -> str:
        """Gives a row's label as the data set names it: "1" is "positive" in imdb."""
        if self.class_names and label not in self.class_names:
            return {str(number): name for number, name in enumerate(self.class_names)}.get(label, label)
        return label

    def rows(self) -> Iterator[Row]:
        """Yields every row, read afresh and one at a time."""
        columns = self.columns
        roles = {columns.text, columns.pair, columns.label, columns.rationale, columns.group, *columns.extra.values()}
        wanted = [position for position in roles if position is not None]
        for index, (cells, problem) in enumerate(self.table.read(wanted)):
            yield self._row(index, dict(zip(wanted, cells, strict=True)), problem)

    def _row(self, index: int, cells: Mapping[int | None, object], problem: str | None) -> Row:
        columns = self.columns
        text, fault = self._text(cells, columns.text)
        pair, pair_fault = (None, None) if columns.pair is None else self._text(cells, columns.pair)
        problem = problem or fault or pair_fault
        # Marks refer to the cell's tokens, and a span may take in the spaces at its end.
        rationales = read_rationales(cells.get(columns.rationale), text if self.clean else cells[columns.text])
        if rationales is None:
            problem = problem or reasons.BAD_RATIONALE
        label = as_text(labels_of(cells.get(columns.label))) if self.multi_label else label_of(cells.get(columns.label))
        # The hub's mark for a withheld label.
        if label == "-1" and self.class_names and label not in self.class_names:
            label = None
        extra = {name: cells[position] for name, position in columns.extra.items()}
        group = as_text(cells.get(columns.group))
        context = {name: values[index] for name, values in self.context_values.items()}
        return Row(index, text, pair, label, rationales or (), group, problem, extra, context)

    def _text(self, cells: Mapping[int | None, object], position: int) -> tuple[str, str | None]:
        """Gives the text at a position, and the reason why it cannot be audited, if there is one."""
        tokens = tokens_of(cells[position]) if position in self.columns.tokenised else None
        cell = cells[position] if tokens is None else " ".join(tokens)
        if isinstance(cell, list | tuple | dict):
            return "", reasons.NOT_A_TEXT
        text = as_text(cell) or ""
        # Spans computed elsewhere count the leading spaces.
        if isinstance(cell, str) and (self.columns.extra or self.columns.rationale is not None):
            text = cell.rstrip()
        if not text.isascii() and _SURROGATE.search(text):
            return _SURROGATE.sub("\ufffd", text[:_EXCERPT]), reasons.BROKEN_CHARACTER
        if len(text) > limits.DOCUMENT_CHARACTERS:
            return text[:_EXCERPT], reasons.TOO_MANY_CHARACTERS.filled(limit=limits.DOCUMENT_CHARACTERS)
        text = self.clean(text) if self.clean else text
        return text, None if text else reasons.EMPTY_TEXT
