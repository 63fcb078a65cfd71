"""The rows to train on and the rows to test on, which share no text."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from auditkit.data import Row, Source, open_source
from auditkit.data.named import DATASETS
from auditkit.data.table import listed
from auditkit.errors import InputError
from auditkit.seeds import derive_seed
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.values import Value

_HELD_OUT_SHARE = 0.2


class Examples(Value):
    """What a model is trained and tested on."""

    classes: list[str]
    train_origin: str
    train_rows: int
    test_origin: str
    test_rows: int
    notices: list[str]


def load_examples(
    data: DataSettings, settings: TrainSettings, test_rows: int | None = None
) -> tuple[Examples, list[Row], list[Row]]:
    """Return a description of the rows, those to train on, and at most so many to test on. Each label is a class.

    The test rows come from the test split if there is one, and are a fifth of the others if not.
    """
    source = _training_source(data)
    held_out = _test_source(data, source, settings.test)
    train, notices = _draw(source, settings)
    if held_out is None:
        train, test = _split(train, source, settings.seed)
    else:
        test, more = _draw(held_out, settings)
        unseen = {row.fields for row in test}
        apart = [row for row in train if row.fields not in unseen]
        if len(apart) < len(train):
            more.append(f"{len(train) - len(apart):,} training rows were left out because their text is a test row's.")
        train, notices = apart, list(dict.fromkeys(notices + more))
    classes, test = _classes(source, train, test), test[:test_rows]
    test_origin = held_out.origin if held_out else f"{source.origin}, held out from each class"
    sizes = {"train_rows": len(train), "test_rows": len(test)}
    examples = Examples(classes=classes, train_origin=source.origin, test_origin=test_origin, notices=notices, **sizes)
    return examples, train, test


def _training_source(data: DataSettings) -> Source:
    if not data.dataset:
        raise InputError("No data to train on. Give --dataset a labelled file or a name, such as --dataset s2d.")
    if data.split is not None:
        return open_source(data)
    if data.dataset in DATASETS:
        return open_source(data.model_copy(update={"split": "train"}) if DATASETS[data.dataset].hub_id else data)
    source = open_source(data)
    return open_source(data.model_copy(update={"split": "train"})) if source.sampled else source


def _test_source(data: DataSettings, source: Source, test: str | None) -> Source | None:
    if not source.sampled:
        return None if test is None else open_source(data.model_copy(update={"dataset": test, "split": None}))
    held_out = open_source(data.model_copy(update={"split": test}))
    return None if held_out.origin == source.origin else held_out


def _draw(source: Source, settings: TrainSettings) -> tuple[list[Row], list[str]]:
    """Return at most `limit` usable rows, with their classes' names as labels, and the notices about them."""
    if source.columns.label is None:
        raise InputError(f"Training needs labels, and {source.name!r} has none. Name their column with --label-column.")
    unusable = 0

    def usable() -> Iterable[Row]:
        nonlocal unusable
        for row in source.rows():
            if row.problem is None and row.label is not None:
                yield row
            else:
                unusable += 1

    # The memory does not grow with the data.
    rows = heapq.nsmallest(settings.limit, usable(), key=lambda row: derive_seed(settings.seed, row.index))
    if not rows:
        raise InputError(f"No row of {source.origin} has both a text and a label. Check the columns and the split.")
    left_out = [f"{unusable:,} rows of {source.origin} have no usable text or no label."] if unusable else []
    return [_named(row, source) for row in rows], [*source.table.notices, *left_out]


def _split(rows: list[Row], source: Source, seed: int) -> tuple[list[Row], list[Row]]:
    """Hold out a share of each class's distinct texts, so that a repeated text is never on both sides."""
    texts = defaultdict(set)
    for row in rows:
        texts[row.label].add(row.fields)
    if len(texts) > max(2, len(rows) // 2):
        raise InputError(
            f"{source.name!r} has {len(texts):,} different labels in {len(rows):,} rows, too few rows a class to train "
            "on. Check --label-column."
        )
    held = set()
    for own in texts.values():
        shuffled = sorted(own, key=lambda text: (derive_seed(seed, repr(text)), text))
        held.update(shuffled[: round(_HELD_OUT_SHARE * len(own))])
    if not held:
        raise InputError(f"{source.name!r} is too small to hold rows out: a class needs at least 3 different texts.")
    return [row for row in rows if row.fields not in held], [row for row in rows if row.fields in held]


def _named(row: Row, source: Source) -> Row:
    name = source.label_name(str(row.label))
    return replace(row, label=source.label_map.get(str(row.label), source.label_map.get(name, name)))


def _classes(source: Source, train: list[Row], test: list[Row]) -> list[str]:
    """Return the classes in the data set's own order, or else sorted. Numbers go by value, so 10 comes after 2."""
    found = {str(row.label) for row in train}
    if len(found) < 2:
        raise InputError(
            f"A classifier needs two classes, and the rows to train on have {listed(sorted(found)) or 'none'}. "
            "Check --label-column, --limit and --test."
        )
    strays = sorted({str(row.label) for row in test} - found)
    if strays:
        raise InputError(
            f"Test rows have the labels {listed(strays)}, which no training row has. Raise --limit, or check --test."
        )
    known = [name for name in source.class_names or () if name in found]
    rest = found - set(known)
    return known + sorted(rest, key=int if all(name.removeprefix("-").isdecimal() for name in rest) else str)
