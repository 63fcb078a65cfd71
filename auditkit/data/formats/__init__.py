"""Files as tables, by their suffix."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from auditkit.data.formats.file import File
from auditkit.data.formats.json_rows import read_json
from auditkit.data.formats.lines import read_text
from auditkit.data.formats.parquet import read_parquet
from auditkit.data.formats.workbook import read_workbook
from auditkit.data.table import Cells, InputTable
from auditkit.errors import InputError, describe
from auditkit.settings.data import DataSettings

READERS: dict[str, Callable[[File, DataSettings], InputTable]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), partial(read_text, tabular=True)),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    ".txt": partial(read_text, tabular=False),
}


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(path: Path, settings: DataSettings) -> InputTable:
    """Opens a file as a table. Any fault in reading it, now or later, is an InputError."""
    name = repr(str(path))
    reader = READERS.get(suffix_of(path))
    with _plain_errors(name):
        if path.is_dir():
            raise InputError(f"{name} is a folder. Give --dataset a file in it, or a name and --data-dir the folder.")
        if not path.is_file():
            raise InputError(f"There is no file {name}. Check the path given to --dataset.")
        if reader is None:
            raise InputError(f"The format of {name} is not known. Save it as one of {', '.join(READERS)}, or .gz.")
        if settings.split and reader is not read_json:
            raise InputError(f"{name} has no splits. Drop --split.")
        table = reader(File(path, settings.encoding), settings)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        with _plain_errors(name):
            yield from table.read(positions)

    return replace(table, read=read)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged or cut short, or needs data.encoding ({describe(error)}).") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read ({describe(error)}). Check the file and its permissions.") from error
