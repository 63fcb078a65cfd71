"""How faithfulness is measured."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from auditkit.settings.base import Section, split_names
from auditkit.settings.explainers import Corruption


class FaithfulnessSettings(Section):
    corruptions: Annotated[tuple[Corruption, ...] | None, BeforeValidator(split_names)] = None
    """The corruptions to score besides the verdict's. Unset: those of zero, mask and delete that the model allows."""
    ceiling_passes: int = Field(default=1000, ge=8)
    """The budget of the search for the best order of a short text; a long one gets 8 passes a unit."""
    full_ceilings: PositiveInt | None = 5
    """Only so many first documents get that search, to show what a lean one loses. Empty: all do, and no lean one."""
    long_text: int | None = Field(default=300, ge=128)
    """Above so many units, curves have about 100 points and the ceiling is found in windows. Empty: never."""
