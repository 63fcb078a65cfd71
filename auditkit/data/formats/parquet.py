"""Parquet, a batch of the wanted columns at a time."""

import json
from collections.abc import Iterator, Sequence

from auditkit.data.formats.file import File
from auditkit.data.table import Cells, InputTable
from auditkit.errors import InputError, describe
from auditkit.settings.data import DataSettings


def read_parquet(file: File, settings: DataSettings) -> InputTable:
    import pyarrow.parquet

    try:
        with file.bytes() as stream:
            schema = pyarrow.parquet.read_schema(stream)
    except pyarrow.ArrowException as error:
        raise InputError(f"{file.name} is not a whole Parquet file ({describe(error)}). Export it again.") from error

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        names = [schema.names[at] for at in positions]
        with file.bytes() as stream:
            # Without a buffer size, a whole row group's column is read at once.
            parquet = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            for batch in parquet.iter_batches(1024, columns=names, use_threads=False):
                yield from (([row[name] for name in names], None) for row in batch.to_pylist())

    # `datasets` stores what its label numbers stand for.
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    class_names = {name: feature["names"] for name, feature in features.items() if "names" in feature}
    return InputTable(schema.names, read, class_names)
