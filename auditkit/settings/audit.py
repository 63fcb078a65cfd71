"""All settings of one audit, with the sections that concern it as a whole."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from auditkit.settings.attack import AttackSettings
from auditkit.settings.base import Names, Section, split_names
from auditkit.settings.data import DataSettings, SelectSettings
from auditkit.settings.explainers import (
    Corruption,
    EvoDropXSettings,
    ExplainSettings,
    IgSettings,
    LimeSettings,
    ShapSettings,
)
from auditkit.settings.model import ModelSettings

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?) *([dhms]) *"


def _seconds(value: object) -> object:
    if not isinstance(value, str) or re.fullmatch(r"\d+(\.\d+)?", value):
        return value
    if not re.fullmatch(f"(?:{_PART})+", value):
        raise ValueError(f"{value!r} is no duration. Write it as 90s, 10m or 1h30m")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, value))


_Duration = Annotated[float, BeforeValidator(_seconds), Field(gt=0, le=10**8)]


class FaithfulnessSettings(Section):
    corruptions: Annotated[tuple[Corruption, ...] | None, BeforeValidator(split_names)] = None
    """The corruptions to score besides the verdict's. Unset: all possible ones, unless the run stops early."""
    ceiling_passes: int = Field(default=300, ge=8)
    """The budget of the search for a document's best order, beyond two short passes a unit for its first guess."""
    long_text: int | None = Field(default=300, ge=128)
    """Above so many units, a curve has about 100 points. Empty: it always has one for every unit."""


class VerdictSettings(Section):
    """The bar that an explainer must clear, declared before the run."""

    faithfulness: float = Field(default=0.5, gt=0, le=1)
    """The threshold for the whole order of the words. A random order scores 0, and the best one 1."""
    top_words: float = Field(default=0.6, gt=0, le=1)
    """The threshold for the five words with the largest weights. Random words score 0, and the best five 1."""
    stability: float = Field(default=0.7, gt=0, le=1)
    """The threshold for the agreement of the rankings before and after harmless edits. Equal rankings score 1."""
    confidence: float = Field(default=0.95, ge=0.5, lt=1)
    """The confidence of every interval."""
    until_settled: bool = False
    """Stop each test once its outcome is settled. On by default where `quick` draws the sample."""
    min_documents: int = Field(default=15, ge=2)
    """The fewest distinct documents that can give a pass."""
    max_lost: float = Field(default=0.1, ge=0, lt=1)
    """The largest share of documents that may be without a score in a pass."""


class ReportSettings(Section):
    """Whose audit this is. These only label the report, so they block neither a resume nor a comparison."""

    title: str | None = Field(default=None, max_length=200)
    """The report's title."""
    owner: str | None = Field(default=None, max_length=200)
    """The person or team that answers for the model."""
    model_version: str | None = Field(default=None, max_length=200)
    """The model's version, as you name it."""
    intended_use: str | None = Field(default=None, max_length=2000)
    """What the model and its explanations are for."""


LABELS = tuple(f"report.{name}" for name in ReportSettings.model_fields)


class RunSettings(Section):
    """How a run is carried out. None of this shapes a result, so none of it is recorded or blocks a resume."""

    workers: PositiveInt | None = None
    """Processes that audit documents, each with its own copy of the model. Unset: as many as help and fit."""
    ray: str | None = Field(default=None, min_length=1)
    """The Ray cluster for the workers: HOST:PORT, ray://HOST:PORT or auto. It gets your texts and your model."""
    threads: PositiveInt | None = None
    """CPU threads for each worker. Unset: an equal share of the cores."""
    files: Names = ()
    """Files and folders that your own code reads, to be sent to a Ray cluster with it."""
    time: _Duration | None = None
    """Start no document that is expected to end later than this after the start: 90s, 10m, 1h30m."""
    timeout: _Duration | None = 600
    """The longest that one call of the model, on one batch, may take. Empty: no limit."""
    max_failures: PositiveInt = 10
    """Stop when this many documents in a row have failed with every explainer."""

    @property
    def has_workers(self) -> bool:
        return self.workers is not None or self.ray is not None


class Settings(Section):
    preset: Literal["quick", "standard", "paper"] = "quick"
    """`quick` stops once the verdicts are settled, `standard` measures more, and `paper` has the papers' settings."""
    seed: int = 0
    """Every random draw follows from this, the text, the explainer and the purpose."""
    explainers: Annotated[Names, Field(min_length=1)] = ("lime",)
    """Names, file.py:name, or column:NAME for attributions that are in the data."""
    redact: bool = False
    """Keep the documents' words out of the run folder."""
    data: DataSettings = DataSettings()
    select: SelectSettings = SelectSettings()
    model: ModelSettings = ModelSettings()
    explain: ExplainSettings = ExplainSettings()
    lime: LimeSettings = LimeSettings()
    shap: ShapSettings = ShapSettings()
    ig: IgSettings = IgSettings()
    evodropx: EvoDropXSettings = EvoDropXSettings()
    faithfulness: FaithfulnessSettings = FaithfulnessSettings()
    attack: AttackSettings = AttackSettings()
    verdict: VerdictSettings = VerdictSettings()
    report: ReportSettings = ReportSettings()
    run: RunSettings = RunSettings()
