"""Parquet, a batch of the wanted columns at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from auditkit.data.formats.file import File
from auditkit.data.table import Cells, InputTable
from auditkit.errors import InputError, describe
from auditkit.settings.data import DataSettings

_BATCH = 1024


def read_parquet(file: File, settings: DataSettings) -> InputTable:
    with _opened(file) as parquet:
        schema = parquet.schema_arrow

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        names = [schema.names[at] for at in positions]
        with _opened(file) as parquet:
            for batch in parquet.iter_batches(_BATCH, columns=names, use_threads=False):
                for cells in zip(*(_cells(batch.column(name)) for name in names), strict=True):
                    yield cells, None

    # `datasets` stores what its label numbers stand for.
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    class_names = {name: feature["names"] for name, feature in features.items() if "names" in feature}
    return InputTable(schema.names, read, class_names)


def _cells(column: Any) -> list[object]:
    """Impala and older Spark store text as bytes."""
    cells: list[object] = column.to_pylist()
    if "binary" in str(column.type):
        return [cell.decode() if isinstance(cell, bytes) and _is_utf8(cell) else cell for cell in cells]
    return cells


def _is_utf8(cell: bytes) -> bool:
    return cell.decode(errors="ignore").encode() == cell


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        # Without a buffer size, a whole row group's column is read at once.
        with file.bytes() as stream:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
    except pyarrow.ArrowException as error:
        raise InputError(f"{file.name} is not a whole Parquet file ({describe(error)}). Export it again.") from error
