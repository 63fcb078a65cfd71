"""How faithfulness is measured."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from auditkit.settings.base import Section, split_names
from auditkit.settings.explainers import Corruption


class FaithfulnessSettings(Section):
    corruptions: Annotated[tuple[Corruption, ...] | None, BeforeValidator(split_names)] = None
    """The corruptions to score besides the verdict's. Unset: all possible ones, unless the run stops early."""
    ceiling_passes: int = Field(default=300, ge=8)
    """The budget of the search for a document's best order, beyond two short passes a unit for its first guess."""
    long_text: int | None = Field(default=300, ge=128)
    """Above so many units, a curve has about 100 points. Empty: it always has one for every unit."""
