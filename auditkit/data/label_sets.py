"""The data's labels for a multi-label model: each row has a set of them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from auditkit.data.cells import NO_SINGLE_LABEL, REJECTED, unpacked
from auditkit.data.labels import Label, Matching, despite_totals, match_classes
from auditkit.data.source import Source

_FLAGS = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


class Decision(NamedTuple):
    """What a multi-label model says of one text."""

    explained: int
    present: frozenset[int]

    def agrees_with(self, label: Label | None) -> bool:
        return (self.explained in self.present) == (self.explained in members(label))


def members(label: Label | Decision | None) -> Collection[int]:
    if isinstance(label, Decision):
        return label.present
    return (label,) if isinstance(label, int) else label or ()


def match_label_sets(cells: Collection[str], source: Source, classes: Sequence[str], named: int | None) -> Matching:
    """Matches cells of names or numbers, with a 0 or 1 for each output, or with one for the `named` output."""
    return despite_totals(lambda some: _match_sets(some, source, classes, named), cells, source)


def _match_sets(cells: Collection[str], source: Source, classes: Sequence[str], named: int | None) -> Matching:
    items = {cell: [cell] if cell in (*classes, NO_SINGLE_LABEL, REJECTED) else _items(cell) for cell in cells}
    flags = {cell: [_FLAGS.get(item.casefold()) for item in own] for cell, own in items.items()}
    widths = {len(own) if None not in own else None for own in flags.values()}
    if not source.label_map and not source.class_names:
        if widths == {len(classes)}:
            return Matching({cell: tuple(at for at, on in enumerate(own) if on) for cell, own in flags.items()}, [])
        if widths == {1} and named is not None and not any(cell.startswith("[") for cell in cells):
            notice = f"The label column is read as whether a document is {classes[named]!r}."
            return Matching({cell: (named,) if on else () for cell, (on,) in flags.items()}, [notice])
    mapping = {label: name for label, name in source.label_map.items() if name != "none" or name in classes}
    nothing = source.label_map.keys() - mapping.keys()
    parts = {item for own in items.values() for item in own} - nothing
    matching = match_classes(parts, replace(source, label_map=mapping), classes)
    found = {item: members(label) for item, label in matching.classes.items()} | dict.fromkeys(nothing, ())
    sets: dict[str, Label] = {}
    for cell, own in items.items():
        if found.keys() >= set(own):
            sets[cell] = tuple(sorted({at for item in own for at in found[item]}))
    return Matching(sets, matching.notices)


def _items(cell: str) -> list[str]:
    """Gives the items of a list in any brackets, or the names between commas, semicolons or bars."""
    bare = cell[1:-1] if cell[0] + cell[-1] in ("[]", "()", "{}") else cell
    value = unpacked(f"[{bare}]") if bare != cell else None
    items = map(str, value) if isinstance(value, list) else re.split(r"[,;|]", bare)
    return [item.strip() for item in items if item.strip()]
