"""What a table's first rows show about each column."""

import re
from collections.abc import Callable
from itertools import islice

from auditkit.data.cells import joined, label_of, tokens_of, unpacked
from auditkit.data.rationales import are_spans, read_rationales
from auditkit.data.table import InputTable, as_text
from auditkit.document import count_words

_ROWS = 100
# Enough of a cell to tell a sentence from a label.
_CHARACTERS = 200


class Sample:
    def __init__(self, table: InputTable) -> None:
        self.rows = [cells for cells, _ in islice(table.read(range(len(table.columns))), _ROWS)]

    def has(self, column: int, value: str) -> bool:
        return any(as_text(cells[column]) == value for cells in self.rows)

    def is_prose(self, column: int) -> bool:
        texts = [cell for cells in self.rows if isinstance(cell := cells[column], str) and cell.strip()]
        sentences = [text for text in texts if len(re.findall(r"[^\W\d_]+", text[:_CHARACTERS])) >= 3 and " " in text]
        return 2 * len(sentences) > len(texts) and not self.holds_tokens(column)

    def has_words(self, column: int, least: int) -> bool:
        return self._mostly(column, lambda cell: count_words(str(cell)[:_CHARACTERS]) >= least)

    def holds_tokens(self, column: int) -> bool:
        return self._mostly(column, lambda cell: bool(tokens_of(cell)))

    def holds_objects(self, column: int, but_labels: bool) -> bool:
        return self._mostly(
            column, lambda cell: isinstance(cell, dict) and not (but_labels and label_of(cell) != str(cell))
        )

    def may_hold_labels(self, column: int) -> bool:
        """A word or two, or an object with an unknown tool's answers inside."""
        return self._mostly(column, lambda cell: isinstance(cell, dict) or count_words(str(cell)[:_CHARACTERS]) <= 2)

    def holds_spans(self, column: int) -> bool:
        return any(are_spans(unpacked(cells[column])) for cells in self.rows)

    def holds_rationales(self, column: int, text: int) -> bool:
        filled = [cells for cells in self.rows if as_text(cells[column]) not in (None, "[]")]
        return not filled or any(_fits(cells[column], cells[text]) for cells in filled)

    def _mostly(self, column: int, test: Callable[[object], bool]) -> bool:
        filled = [cells[column] for cells in self.rows if as_text(cells[column])]
        return 2 * sum(map(test, filled)) > len(filled)


def _fits(rationale: object, cell: object) -> bool:
    text, tokens = joined(cell)
    try:
        read_rationales(rationale, str(text), tokens)
    except ValueError:
        return False
    return True
