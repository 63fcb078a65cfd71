"""From the settings to a source: a named data set, a hub data set, a file or a Python object."""

import os
import re
from dataclasses import replace
from pathlib import Path

from auditkit.data.annotations import with_answers
from auditkit.data.columns import find_columns
from auditkit.data.formats import SUFFIXES, read_file, suffix_of
from auditkit.data.formats.objects import read_dataset, read_object
from auditkit.data.hub import load_split
from auditkit.data.named import DATASETS, NamedSet
from auditkit.data.source import Source
from auditkit.data.table import InputTable, listed
from auditkit.errors import InputError, unknown
from auditkit.settings.data import DataSettings

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def open_source(settings: DataSettings, table: object | None = None) -> Source:
    """The data that `settings` name, or `table` if there is one. Names, files and columns are checked at once."""
    if table is not None:
        name = type(table).__name__
        return _source(name, f"the {name} given in Python", read_object(table, settings.split), settings)
    dataset = settings.dataset
    if not dataset:
        raise InputError("No data to audit. Give --dataset a file or a name, such as --dataset demo.")
    if dataset in DATASETS:
        return _open_named(dataset, settings)
    path = Path(os.path.expanduser(dataset))  # noqa: PTH111  (Path's raises for "~$book.xlsx")
    if os.path.exists(path) or suffix_of(path) in SUFFIXES:  # noqa: PTH110  (Path's raises for an over-long name)
        return _source(path.name, f"the file {path.name}", read_file(path, settings), settings)
    if _HUB_ID.fullmatch(dataset):
        return _open_hub_id(dataset, settings)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"There is no file {dataset!r}. Check the path given to --dataset.")
    raise InputError(f"{unknown('data set', dataset, DATASETS)} --dataset also takes a file, or a hub id (owner/name).")


def _source(name: str, origin: str, table: InputTable, settings: DataSettings) -> Source:
    table = with_answers(table)
    columns = find_columns(table, settings, repr(name))
    class_names = None if columns.label is None else table.class_names.get(table.columns[columns.label])
    return Source(name, origin, table, columns, class_names=class_names, label_map=settings.label_map)


def _open_named(name: str, settings: DataSettings) -> Source:
    entry = DATASETS[name]
    if settings.config:
        raise InputError(f"data.config applies to a hub id, and not to {name}. Give --dataset the id, or drop it.")
    if entry.hub_id is None:
        table = read_file(Path(__file__).with_name(f"{name}.csv"), settings)
        return _named_source(name, f"{name}, which are model-written and model-labelled", table, entry, settings)
    folder = settings.dir or os.environ.get("AUDITKIT_DATA")
    if not folder:
        return _open_named_on_hub(name, entry.hub_id, settings)
    split = settings.split or entry.split
    path = _local_copy(Path(folder).expanduser(), name, split)
    table = read_file(path, settings.model_copy(update={"split": None}))
    source = _named_source(name, f"{name}/{path.name}, a local copy in the data folder", table, entry, settings)
    return replace(source, published_rows=entry.sizes.get(split))


def _open_named_on_hub(name: str, hub_id: str, settings: DataSettings) -> Source:
    entry = DATASETS[name]
    split = settings.split or entry.split
    alternative = f"put a copy at DIR/{name}/{split}.csv and give --data-dir DIR (or set AUDITKIT_DATA)"
    loaded = load_split(hub_id, split, entry.hub_options, alternative)
    return _named_source(name, loaded.origin, read_dataset(loaded.dataset), entry, settings)


def _named_source(name: str, origin: str, table: InputTable, entry: NamedSet, settings: DataSettings) -> Source:
    # A local copy may have the hub's column names, or plain `text` and `label`.
    usual = {"text_column": entry.text_column, "label_column": entry.label_column}
    defaults = {key: column for key, column in usual.items() if column in table.columns}
    given = settings.model_dump(exclude_none=True)
    source = _source(name, origin, table, settings.model_copy(update=defaults | given))
    own_labels = settings.label_column in (None, "label", entry.label_column)
    return replace(
        source,
        sampled=entry.hub_id is not None,
        default_model=entry.default_model,
        class_names=list(entry.class_names) if entry.class_names and own_labels else source.class_names,
        clean=entry.clean,
    )


def _local_copy(folder: Path, name: str, split: str) -> Path:
    if not folder.is_dir():
        raise InputError(f"The data folder {str(folder)!r} does not exist. Correct --data-dir or AUDITKIT_DATA.")
    splits: dict[str, Path] = {}
    for path in sorted((folder / name).glob("*")):
        if suffix_of(path) in SUFFIXES:
            splits.setdefault(Path(path.name.removesuffix(".gz")).stem, path)
    if split in splits:
        return splits[split]
    others = f"choose one of {listed(splits)} with --split, " if splits else ""
    raise InputError(
        f"The data folder has no {str(folder / name / f'{split}.csv')!r}. Put a copy there, {others}"
        f"or read it from the hub with --dataset {DATASETS[name].hub_id}."
    )


def _open_hub_id(hub_id: str, settings: DataSettings) -> Source:
    for name, entry in DATASETS.items():
        if entry.hub_id == hub_id and not settings.config:
            return _open_named_on_hub(name, hub_id, settings)
    options = {"name": settings.config} if settings.config else {}
    loaded = load_split(hub_id, settings.split, options, "save it as a file and give --dataset FILE")
    return replace(_source(hub_id, loaded.origin, read_dataset(loaded.dataset), settings), sampled=True)
