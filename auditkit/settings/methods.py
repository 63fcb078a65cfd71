"""Every attack method, in one table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Method:
    description: str
    # How edits are looked for. None for a method that edits nothing.
    search: Literal["grouped", "greedy", "random"] | None
    # What the search maximises: the change in the ranking, in the weights, or in their centre of mass.
    objective: Literal["ranking", "distance", "centre"] = "ranking"
    # Whether an explainer that survives it has shown enough for a stability pass.
    supports_pass: bool = False
    measures_stability: bool = True
    # The user's function chose the edits and the search.
    custom: bool = False

    @property
    def edits(self) -> bool:
        return self.search is not None


DEFAULT_METHOD, NO_ATTACK = "xaifooler", "none"
# With fewer edits than this to choose from, a search is no real test of a document's explanation.
ENOUGH_EDITS = 5

METHODS = {
    DEFAULT_METHOD: Method(
        "Makes many edits at once, and explains only a few copies in full", "grouped", supports_pass=True
    ),
    "greedy": Method(
        "XAIFooler's Algorithm 1: word by word, a full explanation per candidate", "greedy", supports_pass=True
    ),
    "random": Method("Baseline: random harmless edits", "random"),
    "l2": Method("Baseline: maximises the Euclidean distance between the weights", "greedy", "distance"),
    "lom": Method("Baseline: moves the weights' centre of mass", "greedy", "centre"),
    "inherency": Method("Baseline: no edit, only another seed", None),
    NO_ATTACK: Method("Faithfulness only", None, measures_stability=False),
}
_CUSTOM = Method("A function of yours that changes the recipe", "grouped", supports_pass=True, custom=True)


def method_named(name: str) -> Method:
    """Any name outside the table is a user's own attack: a file, a Python function, or a pseudonym for one."""
    return METHODS.get(name, _CUSTOM)
