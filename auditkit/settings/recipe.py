"""A recipe: the audits behind one table, at two sizes, and the figures that were published."""

from typing import Self

from pydantic import Field, model_validator

from auditkit.settings.base import Section
from auditkit.settings.presets import Choices
from auditkit.settings.samples import SampleSettings
from auditkit.settings.training import TrainSettings


class TrainedModel(TrainSettings):
    dataset: str | None = None
    """The data set to train on, if it is not the one that is audited."""


class Case(Section):
    """A data set and a model."""

    settings: Choices = {}
    runs: dict[str, Choices] = {}
    """Audits that only this case has, after the recipe's."""
    train: TrainedModel | None = None
    """Makes the model with `auditkit train`, unless `--model` names another."""
    published: str | None = None
    """The block of the recipe's `published` to show beside ours."""


class Size(Section):
    settings: Choices = {}
    cases: dict[str, Case] = Field(min_length=1)


class Recipe(Section):
    recipe: str
    """The table's title."""
    figures: tuple[str, ...] = ()
    """The table's columns."""
    differences: tuple[tuple[str, str], ...] = ()
    """Pairs of runs. Each adds a row with the first less the second, on the documents that both measured."""
    ratios: tuple[tuple[str, str], ...] = ()
    """Pairs of runs. Each adds a row with the first's mean over the second's, on the documents that both measured."""
    settings: Choices = {}
    """What all audits share. A size's settings win over these, then a case's, then a run's."""
    runs: dict[str, Choices] = {}
    """The audits of each case. One gives a row under its own name, or with several explainers a row for each."""
    samples: SampleSettings | None = None
    """Runs the study of LIME's sample count in place of audits."""
    sizes: dict[str, Size] = Field(min_length=1)
    published: dict[str, dict[str, dict[str, float]]] = {}
    """Figures by block, row and column."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.samples is None) != bool(self.runs and self.figures):
            raise ValueError("it needs either [runs] and figures, or [samples]")
        runs = set(self.runs)
        for size in self.sizes.values():
            for name, case in size.cases.items():
                runs.update(case.runs)
                if case.published not in (None, *self.published):
                    raise ValueError(f"the case {name} names {case.published!r}, which is not under [published]")
        for pair in (*self.differences, *self.ratios):
            if not runs.issuperset(pair):
                raise ValueError(f"it compares {pair[0]!r} with {pair[1]!r}, but has no such pair under [runs]")
        return self
