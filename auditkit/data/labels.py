"""The data's labels, matched to the model's classes."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from auditkit.data.cells import NO_SINGLE_LABEL, REJECTED
from auditkit.data.source import Source
from auditkit.data.table import listed
from auditkit.document import count_words
from auditkit.errors import InputError

_SHORT_FORMS = {"neg": "negative", "neu": "neutral", "pos": "positive"}
# How R, SQL, pandas and spreadsheets write a missing value. One that names a class is that class.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "<na>", "\\n", NO_SINGLE_LABEL, REJECTED}
_WHOLE = re.compile(r"([+-]?\d{1,9})(?:[.,]0+)?(?:e\+?0+)?")

# A class, or for a multi-label model all the outputs that apply.
Label = int | tuple[int, ...]


@dataclass(frozen=True)
class Matching:
    # The model's class for each raw label. A mark for a missing value has no entry.
    classes: Mapping[str, Label]
    notices: list[str]


def match_labels(labels: Collection[str], source: Source, classes: Sequence[str]) -> Matching:
    """Gives the model's class for each of the data's labels, or an error that names those which match none."""
    return despite_totals(lambda some: match_classes(some, source, classes), labels, source)


def despite_totals(match: Callable[[Collection[str]], Matching], labels: Collection[str], source: Source) -> Matching:
    """Calls `match`. A row of totals or units has a word or two as its text, and its label must not stop the run."""
    try:
        return match(labels)
    except InputError:
        of_texts = {row.label for row in source.rows() if count_words(re.sub(r"\d", "", row.text[:200])) > 2}
        kept = [label for label in labels if label in of_texts]
        if not kept:
            raise
    matching = match(kept)
    notice = f"Rows labelled {listed(sorted(set(labels) - of_texts))} hold no sentence, and count as having no label."
    return Matching(matching.classes, [*matching.notices, notice])


def match_classes(labels: Collection[str], source: Source, classes: Sequence[str]) -> Matching:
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
    by_name = _found(rest, lambda label: _by_name(source.label_name(label), classes))
    if len(by_name) == len(rest):
        return Matching(matched | by_name, notices)
    by_number = _found(rest, lambda label: _by_number(label, source, classes))
    # A label_map shows that the data counts its classes in another way, so the other numbers cannot be trusted.
    if len(by_number) < len(rest) or mapped:
        known = by_name if mapped or by_name else by_number
        raise _mismatch([label for label in rest if label not in known] or rest, rest, source, classes)
    if source.class_names or not _are_placeholders(classes):
        pairs = {at: f"{source.label_name(label)!r} is {classes[at]!r}" for label, at in by_number.items()}
        shown = ", ".join(pairs[at] for at in sorted(pairs)[:6]) + (", …" if len(pairs) > 6 else "")
        notices.append(f"Labels are matched to the model's classes by number: {shown}. data.label_map changes that.")
    return Matching(matched | by_number, notices)


def _found(labels: Iterable[str], find: Callable[[str], int | None]) -> dict[str, int]:
    classes = {label: find(label) for label in labels}
    return {label: at for label, at in classes.items() if at is not None}


def find_class(value: str, classes: Sequence[str], option: str, aliases: Mapping[str, int] | None = None) -> int:
    """Gives the class that an option names: by the model's name for it, by the data's, or by its number."""
    found = _by_name(value, classes)
    if found is None:
        found = {_key(alias): at for alias, at in (aliases or {}).items()}.get(_key(value))
    if found is None and _key(value).isdecimal() and int(_key(value)) < len(classes):
        found = int(_key(value))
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


def _are_placeholders(classes: Iterable[str]) -> bool:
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
