"""What a caller from Python gives: names, which go into the settings, or objects."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from auditkit.errors import InputError
from auditkit.explainers.registry import name_of
from auditkit.settings.base import split_names


def name_given(given: Any) -> str | None:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def object_of(given: Any) -> Any:
    return given if name_given(given) is None else None


def named_explainers(given: Any) -> tuple[Any, dict[str, Any]]:
    """The names in order, and the objects among them."""
    if given is None or isinstance(given, str):
        return split_names(given), {}
    if isinstance(given, Mapping):
        if renamed := [name for name, each in given.items() if isinstance(each, str) and each != name]:
            raise InputError(f"Only an explainer object can be given another name, and {renamed[0]!r} is a string.")
        named = list(given.items())
    else:
        named = [(name_of(each), each) for each in (given if isinstance(given, Sequence) else [given])]
    return [name for name, _ in named], {name: each for name, each in named if not isinstance(each, str)}
