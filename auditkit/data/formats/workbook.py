"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from auditkit.data import limits
from auditkit.data.columns import count_known
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import find_header, table_of_grid
from auditkit.data.table import InputTable, listed
from auditkit.errors import InputError, refusing


def read_workbook(file: File) -> InputTable:
    """Reads the sheet that data.sheet names, or else the one that has a column of texts."""
    settings = file.settings
    with _opened(file) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" or settings.sheet]
        headers = {sheet.title: find_header(_rows(sheet), settings) for sheet in sheets}
    filled = {title: header for title, header in headers.items() if header}
    if settings.sheet:
        titles = [title for title in headers if title.casefold() == settings.sheet.casefold()]
    else:
        titles = [title for title, header in filled.items() if count_known(header.names, settings)[0]]
        titles = titles or list(filled) or list(headers)[:1]
    if len(titles) != 1:
        choices = listed(titles or headers)
        raise InputError(f"Which sheet of {file.name} holds the texts? Choose from {choices} with data.sheet.")
    if len(filled) > 1 and not settings.sheet:
        file.notices.append(f"Of the sheets in {file.name}, {titles[0]!r} is read; data.sheet chooses another.")

    def grid() -> Iterator[list[object]]:
        with _opened(file) as book:
            yield from _rows(book[titles[0]])

    return table_of_grid(grid, file)


def _rows(sheet: Any) -> Iterator[list[object]]:
    from openpyxl.utils.escape import unescape

    # Many programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for row in sheet.iter_rows(values_only=True):
        yield [unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import openpyxl

    fault = f"{file.name} cannot be read as an .xlsx workbook without a password"
    with file.open() as stream, refusing(fault, "Save it as CSV."):
        if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > limits.WORKBOOK_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {limits.WORKBOOK_BYTES / 1e6:g} MB")
        # The book opens no file of its own, so there is nothing to close but the stream.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield book
