"""CSV and TSV."""

from contextlib import suppress
from itertools import islice

from auditkit.data.formats.file import File
from auditkit.data.formats.grid import Header, find_header, table_of_grid
from auditkit.data.formats.quoting import HEAD_LINES, NO_DELIMITER, Dialect, QuotingError, find_dialect
from auditkit.data.table import InputTable
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

_DELIMITERS = (",", ";", "\t", "|")
# A delimiter is believed if more than this share of the rows have as many cells as the header.
_REGULAR = 0.7


def read_delimited(file: File, settings: DataSettings) -> InputTable:
    delimiter, _ = _find_delimiter(file, settings)
    dialect, notices = find_dialect(file, delimiter, settings)
    header = find_header(dialect.rows(file), settings)
    if header and not header.number and header.regularity < 1:
        notices.append(
            f"Not all rows of {file.name} have {len(header.names)} cells. A text that holds {delimiter!r} and is not "
            "in quotes is cut there."
        )
    return table_of_grid(lambda: dialect.rows(file), header, settings, file.name, [*file.notices, *notices])


def is_table(file: File, settings: DataSettings) -> bool:
    """Excel saves tables as .txt too. They have tabbed columns or an unmistakable header."""
    if settings.delimiter or settings.header_row is not None or settings.text_column not in (None, "text"):
        return True
    delimiter, header = _find_delimiter(file, settings)
    regular = header is not None and len(header.names) > 1 and header.regularity > _REGULAR
    return bool(header and regular and (delimiter == "\t" or header.familiar > 1))


def _find_delimiter(file: File, settings: DataSettings) -> tuple[str, Header | None]:
    """The one that gives the header with the most known column names, then the most rows of the header's width."""
    # csv.Sniffer and CleverCSV ignore the names, and so split a file of one column at the commas in its texts.
    if settings.delimiter is not None:
        delimiter = {"tab": "\t", "\\t": "\t", "none": NO_DELIMITER}.get(settings.delimiter, settings.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n\\':
            raise InputError(
                f"data.delimiter is {settings.delimiter!r}. Give one character, such as ';', or 'tab' or 'none'."
            )
        return delimiter, None
    headers = {}
    for delimiter in (NO_DELIMITER, *_DELIMITERS):
        with suppress(QuotingError):
            header = find_header(Dialect(delimiter).rows(file, HEAD_LINES), settings)
            if header and (delimiter == NO_DELIMITER or _splits(file, delimiter, header)):
                headers[delimiter] = header

    def evidence(delimiter: str) -> tuple[int, bool, float, int]:
        header = headers[delimiter]
        return (
            header.familiar,
            delimiter != NO_DELIMITER and header.regularity > _REGULAR,
            header.regularity,
            len(header.names),
        )

    best = max(headers, key=evidence, default=",")
    return best, headers.get(best)


def _splits(file: File, delimiter: str, header: Header) -> bool:
    """Whether the delimiter occurs in the header's line at all."""
    return len(next(islice(Dialect(delimiter).rows(file), max(header.number - 1, 0), None))) > 1
