"""How `auditkit recommend` spends its documents."""

from pydantic import Field, PositiveInt

from auditkit.settings.base import Section

FEWEST_RACED = 10


class RecommendSettings(Section):
    race_documents: int = Field(default=24, ge=FEWEST_RACED)
    """The most documents for the race. It takes a third of those chosen, and leaves the rest to confirm the winner."""
    step: PositiveInt = 4
    """Documents between two looks at the results. A larger step keeps more workers busy."""
