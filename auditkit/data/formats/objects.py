"""Python objects as tables: a list, a pandas DataFrame or a `datasets.Dataset`."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from auditkit.data.table import Cells, InputTable, listed, table_of_items
from auditkit.errors import InputError

_BATCH = 1024


def read_object(data: Any, split: str | None) -> InputTable:
    """Makes a table of a Python object. `split` chooses among those of a DatasetDict."""
    if _is_a(data, "datasets", "DatasetDict"):
        if split not in data and (split or len(data) != 1):
            raise InputError(f"Choose one of the DatasetDict's splits, {listed(data)}, with split=NAME.")
        return read_dataset(data[split or next(iter(data))])
    if split:
        raise InputError(f"A {type(data).__name__} has no splits. Drop split={split!r}.")
    if _is_a(data, "datasets", "Dataset"):
        return read_dataset(data)
    if _is_a(data, "pandas", "DataFrame") or _is_a(data, "pandas", "Series"):
        return _read_frame(data if data.ndim == 2 else data.to_frame("text"))
    endless = _is_a(data, "datasets", "IterableDataset")
    if endless or isinstance(data, str | bytes | Mapping | set) or not isinstance(data, Iterable):
        raise InputError(
            f"A {type(data).__name__} is not a data set that can be audited. Give a list of texts, pairs or dicts, "
            "a DataFrame or a datasets.Dataset."
        )
    items = _plain(data) if hasattr(data, "tolist") else list(data)
    return table_of_items(lambda: items, "The list")


def read_dataset(dataset: Any) -> InputTable:
    columns = list(dataset.column_names)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        names = [columns[at] for at in positions]
        # As Arrow, so that a format set for training is ignored and no image or sound is decoded.
        for batch in dataset.select_columns(names).with_format("arrow").iter(_BATCH):
            yield from (([row[name] for name in names], None) for row in batch.to_pylist())

    class_names = {name: list(feature.names) for name, feature in dataset.features.items() if hasattr(feature, "names")}
    return InputTable(columns, read, class_names)


def _read_frame(frame: Any) -> InputTable:
    def read(positions: Sequence[int]) -> Iterator[Cells]:
        for start in range(0, len(frame), _BATCH):
            batch = frame.iloc[start : start + _BATCH, list(positions)].astype(object)
            for cells in batch.where(batch.notna(), None).itertuples(index=False, name=None):
                yield [_plain(cell) for cell in cells], None

    return InputTable([str(name) for name in frame.columns], read)


def _plain(value: Any) -> Any:
    """Turns NumPy's arrays and scalars into Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_a(data: object, module: str, name: str) -> bool:
    """Checks a type without importing its module: whoever made such an object already has."""
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))
