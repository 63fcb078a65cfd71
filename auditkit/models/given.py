"""A caller's object on its way to an adapter, and how its kind is told without importing any library."""

from dataclasses import dataclass, replace
from typing import Any

from auditkit.models.tabular import Layout
from auditkit.settings.model import ModelSettings


@dataclass(frozen=True)
class Given:
    """What the user gave as the model. `thing` is None while only its name is known."""

    thing: Any
    name: str
    settings: ModelSettings
    pairs: bool = False
    # What it was loaded from, for its hash.
    source: bytes = b""
    layout: Layout | None = None

    def with_settings(self, **changes: Any) -> "Given":
        return replace(self, settings=self.settings.model_copy(update=changes))


def is_a(thing: Any, class_name: str) -> bool:
    return any(kind.__name__ == class_name for kind in type(thing).__mro__)


def is_from(thing: Any, library: str) -> bool:
    """False for a user's subclass, which may do more with a text than the library does."""
    return type(thing).__module__.partition(".")[0] == library
