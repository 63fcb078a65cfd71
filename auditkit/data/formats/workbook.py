"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from auditkit.data import limits
from auditkit.data.formats.file import File
from auditkit.data.formats.grid import Header, find_header, table_of_grid
from auditkit.data.table import InputTable, listed
from auditkit.errors import InputError, describe
from auditkit.settings.data import DataSettings


def read_workbook(file: File, settings: DataSettings) -> InputTable:
    with _opened(file) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" or settings.sheet]
        headers = {sheet.title: find_header(_rows(sheet), settings) for sheet in sheets}
    title = _choose_sheet(file, headers, settings.sheet)

    def grid() -> Iterator[Sequence[object]]:
        with _opened(file) as book:
            yield from _rows(book[title])

    several = not settings.sheet and sum(header is not None for header in headers.values()) > 1
    notices = [f"Of the sheets in {file.name}, {title!r} is read; data.sheet chooses another."] if several else []
    return table_of_grid(grid, headers[title], settings, file.name, notices)


def _choose_sheet(file: File, headers: dict[str, Header | None], wanted: str | None) -> str:
    if wanted:
        matches = [title for title in headers if title.casefold() == wanted.casefold()]
        fault = f"has no sheet {wanted!r}"
    else:
        filled = {title: header for title, header in headers.items() if header}
        matches = [title for title, header in filled.items() if header.names_text] or list(filled) or list(headers)[:1]
        fault = "has several sheets that could hold the texts"
    if len(matches) != 1:
        raise InputError(f"{file.name} {fault}. Choose from {listed(matches or headers)} with --set data.sheet=NAME.")
    return matches[0]


def _rows(sheet: Any) -> Iterator[list[object]]:
    from openpyxl.utils.escape import unescape

    # Many programs write a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for row in sheet.iter_rows(values_only=True):
        yield [unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import openpyxl

    try:
        with file.bytes() as stream:
            if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > limits.WORKBOOK_BYTES:
                raise InputError(
                    f"{file.name} unpacks to more than the limit of {limits.WORKBOOK_BYTES / 1e6:g} MB for a "
                    "workbook. Save the sheet as CSV."
                )
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            with closing(book):
                yield book
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(
            f"{file.name} is damaged, has a password, or is not an .xlsx workbook ({describe(error)}). "
            "Save it again as .xlsx or CSV."
        ) from error
