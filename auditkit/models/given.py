"""A caller's object on its way to an adapter, and how its kind is told without importing any library."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from auditkit.models.function import Function, FunctionModel
from auditkit.models.tabular import InTable, Layout
from auditkit.settings.model import ModelSettings


@dataclass(frozen=True)
class Given:
    thing: Any
    name: str
    settings: ModelSettings
    pairs: bool = False
    # What it was loaded from, for its hash.
    source: bytes = b""
    layout: Layout | None = None

    def with_settings(self, **changes: Any) -> "Given":
        return replace(self, settings=self.settings.model_copy(update=changes))

    def as_function(self, function: Function, classes: Iterable[object] = (), **limit: Any) -> FunctionModel:
        """Return the adapter that calls `function`. `limit` is its `cut` and `count`, if it has a length limit."""
        wanted = list(getattr(getattr(self.thing, "__self__", self.thing), "feature_names_in_", ()))
        if self.layout and (self.layout.types or wanted):
            function = InTable(function, self.layout, wanted)
        options = {"pairs": self.pairs, "classes": [str(each) for each in classes], "source": self.source, **limit}
        return FunctionModel(function, self.name, self.settings, **options)


def is_a(thing: Any, class_name: str) -> bool:
    return any(kind.__name__ == class_name for kind in type(thing).__mro__)


def is_from(thing: Any, library: str) -> bool:
    """False for a user's subclass, which may do more with a text than the library does."""
    return type(thing).__module__.partition(".")[0] == library
