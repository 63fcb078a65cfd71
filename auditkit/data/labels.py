"""The data's labels, matched to the classes of a model or the outputs of a multi-label one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any
from unicodedata import normalize

from auditkit.data.cells import NO_SINGLE_LABEL, REJECTED, unpacked
from auditkit.data.source import Source
from auditkit.data.table import listed
from auditkit.document import count_words
from auditkit.errors import InputError

_SHORT_FORMS = {"neg": "negative", "neu": "neutral", "pos": "positive"}
# How R, SQL, pandas and spreadsheets write a missing value. One that names a class is that class.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "<na>", "\\n", NO_SINGLE_LABEL, REJECTED}
_WHOLE = re.compile(r"([+-]?\d{1,9})(?:[.,]0+)?(?:e\+?0+)?")
_FLAGS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}

# A class, or for a multi-label model all the outputs that apply.
Label = int | tuple[int, ...]
# The Label for each of the data's own, except the marks for a missing value, and notices.
Matching = tuple[Mapping[Any, Label], list[str]]


def match_labels(labels: set[str], source: Source, classes: Sequence[str], named: int | None) -> Matching:
    """Matches the labels, or names those that match no class in an error. `named` is the output in model.label."""
    if not classes:
        return {}, []
    match = partial(_match_sets, named=named) if source.multi_label else _match_classes
    try:
        return match(labels, source, classes)
    except InputError:
        # A row of totals or units has a word or two as its text, and its label must not stop the run.
        rows = (row for row in source.rows() if count_words(re.sub(r"\d", "", row.text[:200])) > 2)
        kept = labels & {row.label for row in rows}
        if not kept:
            raise
    matched, notices = match(kept, source, classes)
    notices.append(f"Rows labelled {listed(sorted(labels - kept))} hold no sentence, and count as having no label.")
    return matched, notices


def _match_classes(labels: set[str], source: Source, classes: Sequence[str]) -> tuple[dict[str, int], list[str]]:
    """Matches the labels in data.label_map first, and then all the others by name, or else all of them by number."""
    mapped = {_key(label): find_class(name, classes, "data.label_map") for label, name in source.label_map.items()}
    matched, rest, missing = {}, [], []
    for label in sorted(labels):
        name = source.label_name(label)
        found = mapped.get(_key(label), mapped.get(_key(name)))
        if found is not None:
            matched[label] = found
        elif _key(label) in _MISSING and _by_name(name, classes) is None:
            missing.append(label)
        else:
            rest.append(label)
    notices = [f"Rows labelled {listed(missing)} count as having no label."] if missing else []
    by_name: dict[str, Any] = {label: _by_name(source.label_name(label), classes) for label in rest}
    if None not in by_name.values():
        return matched | by_name, notices
    by_number: dict[str, Any] = {label: _by_number(label, source, classes) for label in rest}
    # A label_map shows that the data counts its classes in another way, so the other numbers cannot be trusted.
    if None in by_number.values() or mapped:
        meant = by_name if mapped or set(by_name.values()) != {None} else by_number
        raise _mismatch([label for label in rest if meant[label] is None], rest, source, classes)
    if source.class_names or not _are_placeholders(classes):
        pairs = {at: f"{source.label_name(label)!r} is {classes[at]!r}" for label, at in by_number.items()}
        shown = ", ".join(pairs[at] for at in sorted(pairs)[:6]) + (", …" if len(pairs) > 6 else "")
        notices.append(f"Labels are matched to the model's classes by number: {shown}. data.label_map changes that.")
    return by_number, notices


def _match_sets(cells: set[str], source: Source, classes: Sequence[str], named: int | None) -> Matching:
    """Matches cells of names or numbers, with a 0 or 1 for each output, or with one for the `named` output."""
    items = {cell: [cell] if cell in (*classes, NO_SINGLE_LABEL, REJECTED) else _items(cell) for cell in cells}
    flags = {cell: [_FLAGS.get(item.casefold()) for item in own] for cell, own in items.items()}
    widths = {len(own) if None not in own else None for own in flags.values()}
    if not source.label_map and not source.class_names:
        if widths == {len(classes)}:
            return {cell: tuple(compress(range(len(classes)), own)) for cell, own in flags.items()}, []
        if widths == {1} and named is not None and not any(cell.startswith("[") for cell in cells):
            notice = f"The label column is read as whether a document is {classes[named]!r}."
            return {cell: (named,) if on else () for cell, (on,) in flags.items()}, [notice]
    # In data.label_map, "none" stands for no output at all.
    mapping = {label: name for label, name in source.label_map.items() if name != "none" or name in classes}
    nothing = source.label_map.keys() - mapping.keys()
    names = {cell: set(own) - nothing for cell, own in items.items()}
    found, notices = _match_classes(set().union(*names.values()), replace(source, label_map=mapping), classes)
    sets = {}
    for cell, own in names.items():
        if own <= found.keys():
            sets[cell] = tuple(sorted({found[name] for name in own}))
    return sets, notices


def _items(cell: str) -> list[str]:
    """Gives the items of a list in any brackets, or the names between commas, semicolons or bars."""
    bare = cell[1:-1] if cell[0] + cell[-1] in ("[]", "()", "{}") else cell
    value = unpacked(f"[{bare}]") if bare != cell else None
    items = map(str, value) if isinstance(value, list) else re.split(r"[,;|]", bare)
    return [item.strip() for item in items if item.strip()]


def find_class(value: str, classes: Sequence[str], option: str, aliases: Mapping[str, int] | None = None) -> int:
    """Gives the class that an option names: by the model's name for it, by the data's, or by its number."""
    others = {str(at): at for at in range(len(classes))} | {_key(name): at for name, at in (aliases or {}).items()}
    found = _by_name(value, classes)
    if found is None:
        found = others.get(_key(value))
    if found is None:
        raise InputError(
            f"{option} names the class {value!r}, but the model's are {listed(classes, 30)}. "
            f"Give one of those, or a number from 0 to {len(classes) - 1}."
        )
    return found


def _key(name: str) -> str:
    key = " ".join(re.sub(r"_|(?<=\w)-(?=\w)", " ", normalize("NFKC", name).casefold()).split())
    whole = _WHOLE.fullmatch(key)
    return str(int(whole[1])) if whole else _SHORT_FORMS.get(key, key)


def _by_name(name: str, classes: Sequence[str]) -> int | None:
    exact = [at for at, other in enumerate(classes) if other == name]
    matches = exact or [at for at, other in enumerate(classes) if _key(other) == _key(name)]
    return matches[0] if len(matches) == 1 else None


def _by_number(label: str, source: Source, classes: Sequence[str]) -> int | None:
    """Gives None if the data and the model both name their classes: the names differ, and numbers would hide that."""
    placeholders = _are_placeholders(classes)
    if source.class_names:
        fits = placeholders and len(source.class_names) == len(classes)
        return _by_name(source.label_name(label), source.class_names) if fits else None
    if not placeholders and all(_WHOLE.fullmatch(name) for name in classes):
        return None
    key = _key(label)
    if len(classes) == 2:
        key = {"false": "0", "true": "1"}.get(key, key)
    return {str(at): at for at in range(len(classes))}.get(key)


def _are_placeholders(classes: Sequence[str]) -> bool:
    """Tells names such as LABEL_0 or 0, which do not say what a class means."""
    return all(_key(name) in (f"{at}", f"label {at}", f"class {at}") for at, name in enumerate(classes))


def _mismatch(strays: Sequence[str], labels: Sequence[str], source: Source, classes: Sequence[str]) -> InputError:
    names = [source.label_name(label) for label in (labels if len(labels) <= 4 else strays[:3])]
    example = ",".join(f"{name[:40]}=CLASS" for name in names) + ("" if len(labels) <= 4 else ",…")
    return InputError(
        f"The labels {listed(map(source.label_name, strays))} in {source.name!r} match none of the model's classes, "
        f"{listed(classes, 30)}, by name or by number from 0. Give each its class with "
        f"--set {'data.label_map=' + example!r}, or audit without labels: --label-column none."
    )
