"""From the settings to a source: a named data set, a hub data set, a file or a Python object."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress, cycle
from pathlib import Path

from auditkit.data.annotations import with_answers
from auditkit.data.columns import find_columns
from auditkit.data.formats.file import File
from auditkit.data.formats.frames import read_object, read_parquet
from auditkit.data.formats.json_rows import read_json
from auditkit.data.formats.lines import read_text
from auditkit.data.formats.workbook import read_workbook
from auditkit.data.hub import load_split
from auditkit.data.named import DATASETS
from auditkit.data.source import Source, read_context
from auditkit.data.table import InputTable, listed
from auditkit.errors import InputError, unknown
from auditkit.settings.data import DataSettings

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_READERS: dict[str, Callable[[File], InputTable]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), partial(read_text, tabular=True)),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    ".txt": partial(read_text, tabular=False),
}


def open_source(settings: DataSettings, table: object | None = None) -> Source:
    """Opens the data that `settings` name, or `table` if there is one. Names, files and columns are checked at once."""
    if table is not None:
        name = type(table).__name__
        return _source(name, f"the {name} given in Python", read_object(table, settings.split), settings)
    dataset = settings.dataset
    if not dataset:
        raise InputError("No data to audit. Give --dataset a file or a name, such as --dataset demo.")
    if dataset in DATASETS:
        return _open_named(dataset, settings, settings.dir or os.environ.get("AUDITKIT_DATA"))
    path = Path(os.path.expanduser(dataset))  # noqa: PTH111  (Path's raises for "~$book.xlsx")
    if os.path.exists(path) or _suffix_of(path) in _READERS:  # noqa: PTH110  (Path's raises for an over-long name)
        return _source(path.name, f"the file {path.name}", _read_file(path, settings), settings)
    for name, entry in DATASETS.items():
        if entry.hub_id == dataset and not settings.config:
            return _open_named(name, settings, None)
    if _HUB_ID.fullmatch(dataset):
        options = {"name": settings.config} if settings.config else {}
        rows, origin = load_split(dataset, settings.split, options, "save it as a file and give --dataset FILE")
        return replace(_source(dataset, origin, read_object(rows), settings), sampled=True)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file {dataset!r}. Check the path given to --dataset.")
    raise InputError(f"{unknown('data set', dataset, DATASETS)} --dataset also takes a file, or a hub id (owner/name).")


def _source(name: str, origin: str, table: InputTable, settings: DataSettings) -> Source:
    table = with_answers(table)
    columns = find_columns(table, settings, repr(name))
    class_names = None if columns.label is None else table.class_names.get(table.columns[columns.label])
    return Source(name, origin, table, columns, *read_context(table, columns.context), settings.label_map, class_names)


def _suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_file(path: Path, settings: DataSettings) -> InputTable:
    """Opens a file as a table. Any fault in reading it, now or later, is an InputError."""
    file = File(path, settings)
    reader = _READERS.get(_suffix_of(path))
    if reader is None:
        raise InputError(f"The format of {file.name} is not known. Save it as one of {', '.join(_READERS)}, or .gz.")
    if settings.split and reader is not read_json:
        raise InputError(f"{file.name} has no splits. Drop --split.")
    return replace(reader(file), notices=file.notices)


def _open_named(name: str, settings: DataSettings, folder: str | None) -> Source:
    """Opens a named data set from the package, from `folder` if there is one, or else from the hub."""
    entry = DATASETS[name]
    split = settings.split or entry.split
    published = "train" if entry.is_undivided and split == "test" else split
    if settings.config:
        raise InputError(f"data.config applies to a hub id, and not to {name}. Give --dataset the id, or drop it.")
    if entry.hub_id is None:
        table = _read_file(Path(__file__).with_name(f"{name}.csv"), settings)
        origin = f"{name}, which are model-written and model-labelled"
    elif folder:
        path = _local_copy(Path(folder).expanduser(), name, published)
        table = _read_file(path, settings.model_copy(update={"split": None}))
        origin = f"{name}/{path.name}, a local copy in the data folder"
    else:
        alternative = f"put a copy at DIR/{name}/{published}.csv and give --data-dir DIR (or set AUDITKIT_DATA)"
        rows, origin = load_split(entry.hub_id, published, entry.hub_options, alternative)
        table = read_object(rows)
    if entry.is_undivided and published == "train":
        table, origin = _part_of(table, split), f"the {split} part of {origin}"
    # A local copy may have the hub's column names, or plain `text` and `label`.
    usual = {"text_column": entry.text_column, "label_column": entry.label_column}
    defaults = {key: column for key, column in usual.items() if column in table.columns}
    source = _source(name, origin, table, settings.model_copy(update=defaults | settings.model_dump(exclude_none=True)))
    own_labels = settings.label_column in (None, "label", entry.label_column)
    return replace(
        source,
        sampled=entry.hub_id is not None,
        default_model=entry.default_model,
        class_names=list(entry.class_names) if entry.class_names and own_labels else source.class_names,
        published_rows=entry.sizes.get(split) if folder else None,
        clean=entry.clean,
    )


def _part_of(table: InputTable, split: str) -> InputTable:
    """Gives every fifth row as the split `test`, and the others as `train`."""
    is_kept = [(at == 0) == (split == "test") for at in range(5)]
    return replace(table, read=lambda positions: compress(table.read(positions), cycle(is_kept)))


def _local_copy(folder: Path, name: str, split: str) -> Path:
    if not folder.is_dir():
        raise InputError(f"The data folder {str(folder)!r} does not exist. Correct --data-dir or AUDITKIT_DATA.")
    paths = [path for path in sorted((folder / name).glob("*"), reverse=True) if _suffix_of(path) in _READERS]
    splits = {Path(path.name.removesuffix(".gz")).stem: path for path in paths}
    if split in splits:
        return splits[split]
    others = f"choose one of {listed(sorted(splits))} with --split, " if splits else ""
    raise InputError(
        f"The data folder has no {str(folder / name / f'{split}.csv')!r}. Put a copy there, {others}"
        f"or read it from the hub with --dataset {DATASETS[name].hub_id}."
    )
