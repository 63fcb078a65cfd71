"""A data set as a stream of rows."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from auditkit import reasons
from auditkit.data import limits
from auditkit.data.cells import joined, label_of, labels_of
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

    @property
    def fields(self) -> Text:
        """What the model is given."""
        return self.text if self.pair is None else (self.text, self.pair)


@dataclass(frozen=True)
class Source:
    name: str
    # Where the rows came from, to follow "the 872 rows of".
    origin: str
    table: InputTable
    columns: Columns
    # A named or hub data set, from which a sample is drawn.
    sampled: bool = False
    default_model: str | None = None
    # The names of the labels 0, 1, …, where the data set has them.
    class_names: list[str] | None = None
    # For a local copy: the rows in the published split.
    published_rows: int | None = None
    clean: Callable[[str], str] | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    # A list of labels then stays a list, written out.
    multi_label: bool = False

    @property
    def notices(self) -> list[str]:
        return [*self.table.notices, *self.columns.notices]

    def label_name(self, label: str) -> str:
        """A row's label as the data set names it: "1" is "positive" in imdb."""
        if self.class_names and label not in self.class_names:
            return {str(number): name for number, name in enumerate(self.class_names)}.get(label, label)
        return label

    def rows(self) -> Iterator[Row]:
        """Every row, read afresh and one at a time."""
        columns = self.columns
        roles = (columns.text, columns.pair, columns.label, columns.rationale, columns.group, *columns.extra.values())
        wanted = sorted({position for position in roles if position is not None})
        slots = [None if position is None else wanted.index(position) for position in roles]
        for index, (cells, problem) in enumerate(self.table.read(wanted)):
            yield self._row(index, [None if slot is None else cells[slot] for slot in slots], problem)

    def _row(self, index: int, cells: Sequence[object], problem: str | None) -> Row:
        text_cell, pair_cell, label_cell, rationale_cell, group_cell, *extra = cells
        columns = self.columns
        text_cell, tokens = joined(text_cell) if columns.text in columns.tokenised else (text_cell, None)
        pair_cell = joined(pair_cell)[0] if columns.pair in columns.tokenised else pair_cell
        text, fault = self._text(text_cell)
        pair, pair_fault = (None, None) if columns.pair is None else self._text(pair_cell)
        problem = problem or fault or pair_fault
        rationales: Rationales = ()
        if rationale_cell is not None and problem is None:
            try:
                # A span may take in the spaces at the text's end.
                uncut = text_cell if isinstance(text_cell, str) and not self.clean else text
                rationales = read_rationales(rationale_cell, uncut, tokens)
            except ValueError:
                problem = reasons.BAD_RATIONALE
        label = as_text(labels_of(label_cell)) if self.multi_label else label_of(label_cell)
        # The hub's mark for a withheld label.
        if label == "-1" and self.class_names and label not in self.class_names:
            label = None
        others = dict(zip(self.columns.extra, extra, strict=True))
        return Row(index, text, pair, label, rationales, as_text(group_cell), problem, others)

    def _text(self, cell: object) -> tuple[str, str | None]:
        if isinstance(cell, list | tuple | dict | bytes):
            return "", reasons.NOT_A_TEXT
        text = as_text(cell)
        if text is None:
            return "", reasons.EMPTY_TEXT
        # Spans computed elsewhere count the leading spaces.
        if isinstance(cell, str) and (self.columns.extra or self.columns.rationale is not None):
            text = cell.rstrip()
        if not text.isascii() and _SURROGATE.search(text):
            return _SURROGATE.sub("\ufffd", text[:_EXCERPT]), reasons.BROKEN_CHARACTER
        if len(text) > limits.DOCUMENT_CHARACTERS:
            return text[:_EXCERPT], reasons.TOO_MANY_CHARACTERS.filled(limit=limits.DOCUMENT_CHARACTERS)
        if self.clean:
            text = self.clean(text)
        return text, None if text else reasons.EMPTY_TEXT
