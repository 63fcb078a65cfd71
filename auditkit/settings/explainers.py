"""What is explained, and the budgets of the built-in explainers."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from auditkit.settings.base import Section


class ExplainSettings(Section):
    unit: Literal["word", "sentence", "token"] = "word"
    """What is ranked. `sentence` suits long texts. `token` is the model's word pieces, and cannot be attacked."""
    target: str | None = None
    """Explain this class, by name or number, and not the predicted one."""
    counterfactual: str | None = None
    """Rank first the units that keep the model from predicting this class."""

    @model_validator(mode="after")
    def _one_class(self) -> Self:
        if self.target is not None and self.counterfactual is not None:
            raise ValueError("set target or counterfactual, not both")
        return self


class LimeSettings(Section):
    samples: int = Field(default=5000, ge=2)
    """Perturbed texts per explanation, for `lime`, `eli5` and `eli5-stock`. The default is the packages' own."""
    num_features: PositiveInt | None = 10
    """How many words `lime` shows. Empty, or more than the text has: all."""
    bow: bool = True
    """Whether `lime` hides all occurrences of a word together. Otherwise each has its own weight."""
    kernel_width: float = Field(default=25, gt=0)
    """How far from the text a sample of `lime` still counts, in hundredths of cosine distance."""


class ShapSettings(Section):
    passes: int = Field(default=500, ge=4)
    """The most model passes per explanation: the Partition explainer's `max_evals`."""


class IgSettings(Section):
    steps: int = Field(default=50, ge=2)
    """Points on the path of Integrated Gradients."""
    tolerance: float = Field(default=0.05, gt=0)
    """Flag an explanation whose completeness error is above this share of the change in the logit."""


class EvoDropXSettings(Section):
    search: Literal["seeded", "paper"] = "seeded"
    """`seeded` evolves from a constructed order within a budget; `paper` evolves from sentence order without one."""
    passes: int | None = Field(default=None, ge=8)
    """A strict budget of distinct model inputs per explanation. Unset: 1,000, and 20 more for each unit."""
    seeds: PositiveInt = 1
    """Independent runs of the evolution. The best is returned and all are recorded."""
    population: int = Field(default=24, ge=2)
    """Individuals per generation."""
    generations: NonNegativeInt = 200
    """The most generations per run."""
    crossover: float = Field(default=0.8, ge=0, le=1)
    """The probability that two parents are crossed."""
    mutation: float = Field(default=0.05, ge=0, le=1)
    """The probability that a used codon is redrawn."""
    tournament: PositiveInt = 3
    """Individuals per tournament."""
    elites: NonNegativeInt = 1
    """The best individuals that pass on unchanged."""
    max_moves: PositiveInt | None = None
    """The most moves in one individual. Unset: 32, or one fewer than the units if that is more."""
    clear_gain: float = Field(default=0.5, ge=0)
    """For `evodropx-robust`: the SRG that a change of order must gain for each unit of RBO that it costs."""

    def budget(self, units: int) -> int:
        """Return the passes for a text of so many units. At 200 units, the default equals LIME's."""
        return self.passes or 1000 + 20 * units


Corruption = Literal["zero", "mask", "delete", "replace"]
