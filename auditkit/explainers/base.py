"""What an explainer answers, and the protocol."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from auditkit.arrays import Floats, Ints
from auditkit.explainers.task import Task
from auditkit.records.schema import Claim
from auditkit.settings.explainers import Corruption


@dataclass(frozen=True)
class Explanation:
    """An answer that says more than weights. It is taken as it is, so pass the weights through `task.orient`."""

    weights: Floats
    """One per unit: its signed support for the explained class."""
    explicit_order: Ints | None = None
    """The positions, most important first. The weights must not rise along it. To give only an order, weigh all 0."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Numbers for the record, as plain JSON, without the document's words."""
    flags: tuple[str, ...] = ()
    """Warnings for the report's reader, without the document's words."""
    # The corruptions under which the explainer maximised SRG itself.
    optimised: tuple[Corruption, ...] = ()
    signed: bool = True
    """False if the weights say only how much each unit matters, and not whether it supports or opposes the class."""
    # The spans of the words that the answer named and that are several units each, as in Chinese or Japanese.
    words: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        # A user's explainer may give lists.
        object.__setattr__(self, "weights", np.asarray(self.weights))
        if self.explicit_order is not None:
            object.__setattr__(self, "explicit_order", np.asarray(self.explicit_order))

    @property
    def order(self) -> Ints:
        """Highest weight first, ties by position."""
        return np.argsort(-self.weights, kind="stable") if self.explicit_order is None else self.explicit_order

    @property
    def claim(self) -> Claim:
        """What a reader is told: `signs` and sizes of the units' effects, only their `sizes`, or only an `order`."""
        if not self.signed:
            return "sizes"
        is_only_ordered = self.explicit_order is not None and (self.weights >= 0).all()
        return "order" if is_only_ordered else "signs"

    @property
    def shown(self) -> Ints:
        """The positions as a reader meets them: the largest weight of either sign first.

        A unit with a weight of 0 is not shown, unless `explicit_order` gives it a place.
        """
        order = self.order
        by_size = order[np.argsort(-np.abs(self.weights[order]), kind="stable")]
        return by_size[self.weights[by_size] != 0] if self.explicit_order is None else by_size


class Explainer(Protocol):
    """What is audited. A plain function of the task will do as well."""

    def explain(self, task: Task) -> Any:
        """One weight per unit of `task.units`, or weighted words, tokens or spans. Positive supports `task.target`."""
