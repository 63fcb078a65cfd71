"""The study of how many samples an explainer needs."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from auditkit.settings.base import Section, split_names

_Counts = Annotated[
    tuple[Annotated[int, Field(ge=2)], ...],
    BeforeValidator(split_names),
    Field(min_length=1),
    AfterValidator(lambda counts: tuple(sorted(set(counts)))),
]


class SampleSettings(Section):
    argument: str | None = None
    """The argument or attribute that sets the samples of a user's explainer."""
    counts: _Counts = (1000, 2000, 3000, 4000, 5000, 6000, 7000)
    """The sample counts to try."""
    reference: int = Field(default=5000, ge=2)
    """The count of the explanation with which all others are compared."""
    seeds: int = Field(default=2, ge=2)
    """Explanations per document and count."""
    agreement: float = Field(default=0.9, gt=0, le=1)
    """The mean RBO between seeds that is wanted."""
