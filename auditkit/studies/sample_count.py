"""An explainer with another number of samples: a built-in one by its setting, a user's by the argument they name."""

import copy
import dataclasses
from functools import partial
from inspect import signature
from typing import Any

from auditkit.errors import InputError, refusing
from auditkit.explainers.base import Explainer
from auditkit.explainers.registry import BUILT_IN, COLUMN_PREFIX, as_explainer, load_plugin, make_explainer
from auditkit.settings.audit import Settings
from auditkit.settings.budgets import section_of


def with_samples(settings: Settings, argument: str | None, samples: int) -> Explainer:
    name, *others = settings.explainers
    if others:
        raise InputError(f"The study takes one explainer, not {','.join(settings.explainers)}.")
    if name in BUILT_IN and section_of(name) == "lime":
        if argument is not None:
            raise InputError(f"The samples of {name} are lime.samples. Drop --argument, which is for your own.")
        return make_explainer(f"{name}@{samples}", settings)
    if name in BUILT_IN or name.startswith(COLUMN_PREFIX):
        raise InputError(f"{name} has no number of samples. The study takes lime or eli5, eli5-stock, or your own.")
    if argument is None:
        raise InputError(f"Name the argument that sets the samples of {name}, as in --argument n_samples.")
    with refusing(f"{name} cannot be made with {argument}={samples}"):
        changed = _with_argument(name, argument, samples)
    return as_explainer(changed, name)


def _with_argument(name: str, argument: str, samples: int) -> Any:
    """Gives the user's explainer with this number as its argument or attribute. Their own object is not changed."""
    given = load_plugin(name)
    value: dict[str, Any] = {argument: samples}
    if isinstance(given, type):
        if _takes(given, argument):
            return given(**value)
        given = given()
    function = getattr(given, "explain", given)
    if _takes(function, argument):
        return partial(function, **value)
    if not hasattr(given, argument):
        raise InputError(
            f"{name} has no argument or attribute {argument!r}. Give --argument one that its constructor, its "
            "explain method or the function takes."
        )
    if dataclasses.is_dataclass(given) and not isinstance(given, type) and _takes(type(given), argument):
        return dataclasses.replace(given, **value)
    twin = copy.copy(given)
    setattr(twin, argument, samples)
    return twin


def _takes(function: Any, argument: str) -> bool:
    try:
        signature(function).bind_partial(**{argument: 0})
    except (TypeError, ValueError):
        return False
    return True
