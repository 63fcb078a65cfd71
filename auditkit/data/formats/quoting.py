"""How a delimited file quotes its cells."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee
from typing import Literal

from auditkit.data import limits
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import find_header
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

# Stands for "no delimiter": in a file of one column, commas belong to the text.
NO_DELIMITER = "\0"
HEAD_LINES = 10_000
# Texts seldom hold these, so many programs write them between cells and quote nothing.
_SAFE = ("\t", "|", NO_DELIMITER)


class QuotingError(InputError):
    """The file is not well-formed in one style of quoting; it may be in another."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # How a quote is written inside a quoted cell. With `escaped`, a backslash is written twice; with `backslashed`
    # it is not. With `none`, no cell is quoted.
    quotes: Literal["doubled", "escaped", "backslashed", "none"] = "doubled"
    strict: bool = False
    # A space may stand between a delimiter and an opening quote, as in typed files.
    spaced: bool = False

    def rows(self, file: File, lines: int | None = None) -> Iterator[list[str]]:
        return (row for _, row in self.numbered(islice(file.lines(), lines), file.name))

    def numbered(self, lines: Iterator[str], name: str) -> Iterator[tuple[int, list[str]]]:
        """Each row, after the number of lines that it takes."""
        # The limit is shared with the caller's own use of csv, so it is never lowered.
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
        reader = csv.reader(
            (re.sub(r'\\(?!")', r"\\\\", line) for line in lines) if self.quotes == "backslashed" else lines,
            delimiter=self.delimiter,
            strict=self.strict,
            skipinitialspace=self.spaced,
            escapechar="\\" if self.quotes in ("escaped", "backslashed") else None,
            quoting=csv.QUOTE_NONE if self.quotes == "none" else csv.QUOTE_MINIMAL,
        )
        finished = 0
        try:
            for row in reader:
                yield reader.line_num - finished, row
                finished = reader.line_num
        except csv.Error as error:
            raise QuotingError(
                f"The row at line {finished + 1:,} of {name} has a quotation mark that is not closed, or not at the "
                f'end of its cell ({error}). Put such a text in quotes, and double those inside it: "a ""good"" film".'
            ) from error


def find_dialect(file: File, delimiter: str, settings: DataSettings) -> tuple[Dialect, list[str]]:
    """The first style in which the whole file is well-formed, and what the reader must know about that choice.

    A lenient reading would merge rows in silence.
    """
    spaced = any(f'{delimiter} "' in line.replace('""', "") for line in islice(file.lines(), HEAD_LINES))
    doubled = Dialect(delimiter, strict=True, spaced=spaced)
    unquoted = replace(doubled, quotes="none")
    if settings.quoted is False:
        return unquoted, []
    try:
        return _if_well_formed(file, doubled, settings)
    except QuotingError as fault:
        # R's write.table puts a backslash before a quote, also between tabs.
        escaped = replace(doubled, quotes="escaped" if _escapes_backslashes(file, delimiter) else "backslashed")
        try:
            return _if_well_formed(file, escaped, settings)
        except QuotingError:
            if delimiter in ("\t", NO_DELIMITER) and not settings.quoted:
                return unquoted, []
            raise InputError(f"{fault} If no cell is quoted, use --set data.quoted=false.") from fault


def _if_well_formed(file: File, dialect: Dialect, settings: DataSettings) -> tuple[Dialect, list[str]]:
    if dialect.delimiter in _SAFE and not settings.quoted:
        return _unless_merged(file, dialect, settings)
    deque(dialect.rows(file), maxlen=0)
    return dialect, []


def _unless_merged(file: File, quoted: Dialect, settings: DataSettings) -> tuple[Dialect, list[str]]:
    """Where nothing is quoted, one text may start with a quote and a later one end with it. That is well-formed too.

    Then each of their lines is a whole row, while a cell that really holds a line break leaves both lines short.
    """
    header = find_header(quoted.rows(file), settings)
    width, delimiter = len(header.names) if header else 1, quoted.delimiter
    (parsed, raw), number, suspect, is_quoted = tee(file.lines()), 1, 0, False
    for count, row in quoted.numbered(parsed, file.name):
        lines = list(islice(raw, count))
        cells = [line.count(delimiter) + 1 for line in (lines[0], lines[-1])]
        if count > 1 or len(row) < cells[0]:
            whole = cells == [width, width] or (count > 1 and min(cells) >= width)
            suspect, is_quoted = suspect or number, is_quoted or not whole
        # Only a program that quotes would double a quote in a quoted cell.
        is_quoted = is_quoted or any('"' in cell and '"' + cell.replace('"', '""') in "".join(lines) for cell in row)
        number += count
    if is_quoted or not suspect:
        return quoted, []
    if width > 1:
        notice = "is read as part of the text, since each line is a whole row; data.quoted=true joins the lines"
    elif file.path.name.lower().removesuffix(".gz").endswith(".csv"):
        return quoted, []
    else:
        notice = "opens a text of several lines; data.quoted=false reads a row a line"
    dialect = replace(quoted, quotes="none") if width > 1 else quoted
    return dialect, [f"The quote in line {suspect:,} of {file.name} {notice}."]


def _escapes_backslashes(file: File, delimiter: str) -> bool:
    """Whether every backslash stands before a character that needs one. Otherwise they are text, as in C:\\new."""
    needed = {*"\"'\\\n", delimiter}
    return all(needed.issuperset(re.findall(r"(?s)\\(.)", line)) for line in file.lines())
