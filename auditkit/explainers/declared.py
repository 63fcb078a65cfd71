"""The settings of a user's explainer, as JSON that is the same in every process."""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Mapping, Set
from contextlib import suppress
from enum import Enum
from inspect import signature
from pathlib import PurePath
from typing import Any

import numpy as np
from pydantic import BaseModel

from auditkit.errors import refusing

_CREDENTIAL = re.compile(
    r"(^|[_-])(api_?key|key|token|secret|password|auth|authorization|credentials?)$", re.IGNORECASE
)
# An address may hold a password or a key.
_SIGNED_ADDRESS = re.compile(r"://.*[@?]")
_PLAIN = (int, float, str, tuple, Enum, PurePath, np.generic)
# A longer value, such as a lexicon, is recorded as its hash.
_LONGEST = 300
_DEEPEST = 4


def declared_settings(name: str, explainer: object) -> dict[str, Any]:
    """The explainer's settings, for the report and for telling whether a resumed run has the same explainer.

    They are its `settings`, an attribute or a method, or else what scikit-learn's `get_params()` gives. An explainer
    that has neither is read: its plain attributes, the defaults of its arguments, and the keywords of a partial.
    """
    owner = getattr(explainer, "function", explainer) if not hasattr(explainer, "settings") else explainer
    with refusing(f"The explainer {name} failed to give its settings"):
        offered = getattr(owner, "settings", None) or getattr(owner, "get_params", None) or _arguments(owner)
        plain = _plain(offered() if callable(offered) else offered, _DEEPEST)
    return {key: _short(value) for key, value in plain.items()} if isinstance(plain, dict) else {}


def _arguments(explainer: Any) -> dict[str, Any]:
    """Return its public numbers, strings and tuples. A list or a dict may be a cache, which changes as it works."""
    function = getattr(explainer, "explain", explainer)
    holder = getattr(function, "__self__", function)
    found: dict[str, Any] = {}
    for source in (*reversed(type(holder).__mro__), holder):
        found.update(getattr(source, "__dict__", {}))
    # A compiled function may not show its signature. That of a partial has its keywords as defaults.
    with suppress(ValueError, TypeError):
        for parameter in signature(function).parameters.values():
            found[parameter.name] = parameter.default
    return {key: value for key, value in found.items() if isinstance(value, _PLAIN) and not key.startswith("_")}


def _plain(value: Any, depth: int) -> Any:
    """Return the value as JSON. Any other object becomes its type, since its `repr` may hold a memory address."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    elif isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case Enum() | PurePath():
            return str(value)
        case float():
            return value if math.isfinite(value) else str(value)
        case str() if _SIGNED_ADDRESS.search(value):
            return "(withheld)"
        case None | int() | str():
            return value
        case Mapping() if depth:
            return {
                str(key): "(withheld)"
                if isinstance(each, str) and _CREDENTIAL.search(str(key))
                else _plain(each, depth - 1)
                for key, each in value.items()
            }
        case Set() if depth:
            return sorted((_plain(each, depth - 1) for each in value), key=str)
        case list() | tuple() if depth:
            return [_plain(each, depth - 1) for each in value]
    return f"({type(value).__name__})"


def _short(value: Any) -> Any:
    written = json.dumps(value, sort_keys=True)
    return value if len(written) <= _LONGEST else f"(sha256 {hashlib.sha256(written.encode()).hexdigest()[:16]})"
