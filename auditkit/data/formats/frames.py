"""Data that brings its own columns and types: Python objects, and Parquet files."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from auditkit.data.formats.file import File
from auditkit.data.table import Cells, InputTable, listed, table_of_items
from auditkit.errors import InputError, refusing

_BATCH = 1024


def read_object(data: Any, split: str | None = None) -> InputTable:
    """Makes a table of a list, a DataFrame or a `datasets.Dataset`. `split` chooses among those of a DatasetDict."""
    # The libraries' objects are known by their methods, so that neither has to be imported.
    is_from_datasets = hasattr(data, "with_format")
    if is_from_datasets and isinstance(data, dict):
        if split not in data and (split or len(data) != 1):
            raise InputError(f"Choose one of the DatasetDict's splits, {listed(data)}, with split=NAME.")
        return read_object(data[split or next(iter(data))])
    if split:
        raise InputError(f"A {type(data).__name__} has no splits. Drop split={split!r}.")
    if is_from_datasets and hasattr(data, "__len__"):
        # As Arrow, so that a format set for training is ignored and no image or sound is decoded.
        arrow = data.with_format("arrow")
        return _table_of_arrow(data.features.arrow_schema, lambda names: arrow.select_columns(names).iter(_BATCH))
    if hasattr(data, "iloc"):
        return _table_of_frame(data if data.ndim == 2 else data.to_frame("text"))
    if is_from_datasets or isinstance(data, str | bytes | Mapping | set) or not isinstance(data, Iterable):
        raise InputError(
            f"A {type(data).__name__} is not a data set that can be audited. Give a list of texts, pairs or dicts, "
            "a DataFrame or a datasets.Dataset."
        )
    items = list(_plain(data))
    return table_of_items(lambda: items, "The list")


def read_parquet(file: File) -> InputTable:
    import pyarrow.parquet

    plainly = partial(refusing, f"{file.name} is not a whole Parquet file", "Export it again.")

    def batches(names: list[str]) -> Iterator[Any]:
        with file.open() as stream, plainly():
            # Without a buffer size, a whole row group's column is read at once.
            parquet = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield from parquet.iter_batches(_BATCH, columns=names, use_threads=False)

    with file.open() as stream, plainly():
        return _table_of_arrow(pyarrow.parquet.read_schema(stream), batches)


def _table_of_arrow(schema: Any, batches: Callable[[list[str]], Iterable[Any]]) -> InputTable:
    """Makes a table from an Arrow schema and a function that streams the named columns."""

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        names = [schema.names[at] for at in positions]
        for batch in batches(names):
            for row in batch.to_pylist():
                yield [row[name] for name in names], None

    # `datasets` stores in the schema what its label numbers stand for.
    features = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {}).get("features", {})
    class_names = {name: feature["names"] for name, feature in features.items() if "names" in feature}
    return InputTable(schema.names, read, class_names)


def _table_of_frame(frame: Any) -> InputTable:
    def read(positions: Sequence[int]) -> Iterator[Cells]:
        for start in range(0, len(frame), _BATCH):
            batch = frame.iloc[start : start + _BATCH, list(positions)].astype(object)
            for cells in batch.where(batch.notna(), None).itertuples(index=False, name=None):
                yield [_plain(cell) for cell in cells], None

    return InputTable([str(name) for name in frame.columns], read)


def _plain(value: Any) -> Any:
    """Turns NumPy's arrays and scalars into Python's."""
    return value.tolist() if hasattr(value, "tolist") else value
