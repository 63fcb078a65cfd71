"""Text files: a document a line, unless the lines are plainly something else."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from auditkit.data.formats.delimited import find_delimiter, read_delimited
from auditkit.data.formats.file import File
from auditkit.data.formats.json_rows import read_json
from auditkit.data.table import InputTable, listed, table_of_items
from auditkit.errors import InputError

_HEAD = 200
_JSON = re.compile(r"""\{\s*(?:["']|$)|\[\s*(?:[{"]|\[\s*"|$)""")
_MARKUP = re.compile(r"<(?:\?xml|!doctype|html)\b|<\w[^<>]*>$|\{\\rtf|@relation \S+$|version https://git-lfs", re.I)
_FAST_TEXT = re.compile(r"(?<!\S)__label__([^\s,]+)(?:\s*,)?\s*")
_LABEL = r'"?(?P<label>-?\w[\w.-]{0,29}(?<!\.)(?: [\w-]{1,20})?)"?'
# A short cell at the end or at the start of a line, after the number of the column that it would be.
_EDGES = [
    (2, re.compile(rf"\S ?(?P<sign>[;|,\t@])(?P<gap> *){_LABEL}$")),
    (1, re.compile(rf"^{_LABEL} ?(?P<sign>[;|,\t:])(?P<gap> *)\S")),
    (1, re.compile(r"^(?P<label>-?\d|\[\w+\])(?P<sign>)(?P<gap> )")),
]


def read_text(file: File, tabular: bool) -> InputTable:
    """Reads a text file as what it holds. `tabular` says that its name promises a table, which counts for less."""
    settings, head = file.settings, file.head(_HEAD)
    if settings.delimiter == "none" and not tabular:
        return _read_lines(file, settings.header_row or 0)
    if head and settings.delimiter is None and settings.header_row is None:
        otherwise = "If it only looks so, " + ("name its data.delimiter." if tabular else "set data.delimiter=none.")
        if _MARKUP.match(head[0]):
            raise InputError(f"{file.name} starts like XML, HTML, RTF, ARFF or a Git LFS pointer. {otherwise}")
        if _JSON.match(head[0]) and (len(head[0]) <= 2 or 2 * sum(line[0] in '{}[]"' for line in head) > len(head)):
            try:
                return read_json(file)
            except InputError as error:
                raise InputError(f"{error} {otherwise}") from error
        if _is_fast_text(head):
            return table_of_items(lambda: _fast_text_rows(file), file.name)
    if tabular or _is_table(file):
        table = read_delimited(file)
    else:
        table = _read_lines(file, int(len(head) > 1 and head[0].casefold() == "text"))
    if len(table.columns) == 1 and not table.header_guessed and not settings.header_row and not settings.delimiter:
        _refuse_hidden_labels(head, file.name)
    return table


def _is_table(file: File) -> bool:
    """Tells a table that was saved as .txt, as Excel does, by its tabbed columns or its known column names."""
    settings = file.settings
    if settings.delimiter or settings.header_row is not None or settings.text_column not in (None, "text"):
        return True
    delimiter, header = find_delimiter(file)
    known, fits, _ = header.evidence if header else (0, False, 0)
    return fits and (delimiter == "\t" or known > 1)


def _read_lines(file: File, skipped: int) -> InputTable:
    return table_of_items(lambda: islice(filter(str.strip, file.lines()), skipped, None), file.name)


def _is_fast_text(head: list[str]) -> bool:
    """Tells fastText's lines from a table with such labels in a column, whose first line is a few names."""
    labelled = [_FAST_TEXT.search(line.lstrip('"')) is not None for line in head]
    has_header = not labelled[0] and re.fullmatch(r'[\w" ]+(?:[,;|\t] ?[\w"]+)+', head[0])
    return head[0].startswith(("__label__", '"__label__')) or (2 * sum(labelled) > len(head) and not has_header)


def _fast_text_rows(file: File) -> Iterator[dict[str, object]]:
    lines = file.lines()
    for line in lines:
        # doccano writes these lines as one column of CSV, with its comments at the end.
        if line.startswith(('"__label__', '" ')):
            line = next(csv.reader(chain([line], lines)))[0]
        text = line.partition(" __comment__")[0]
        if text.strip():
            yield {"text": _FAST_TEXT.sub("", text).strip(), "label": _FAST_TEXT.findall(text)}


def _refuse_hidden_labels(head: list[str], name: str) -> None:
    """Refuses lines that nearly all start or end with a label, which would be audited as a part of each text."""
    for column, edge in _EDGES:
        found = list(filter(None, (edge.search(line[:80] if column == 1 else line[-80:]) for line in head)))
        if not found or len(found) < 0.9 * len(head):
            continue
        labels = list(dict.fromkeys(match["label"] for match in found))
        # Prose has a space after its signs, except in Chinese and in numbers such as 1,000 or 10:30.
        tight = not any(match["gap"] or re.search(r"\d,\d{3}\b|\d:\d|[^ -~],", match.string) for match in found)
        if tight or 1 < len(labels) <= len(found) / 2:
            sign = found[0]["sign"].replace("\t", "tab")
            split = f"use --set data.delimiter={sign!r} --set data.header_row=0 --label-column {column}"
            raise InputError(
                f"The lines of {name} {'start' if column == 1 else 'end'} with {listed(labels, 3)}. If those are "
                f"labels, {split if sign else 'save it as a CSV'}. If not, use --set data.delimiter=none."
            )
