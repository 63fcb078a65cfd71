"""All settings of one audit."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from auditkit.settings.attack import AttackSettings
from auditkit.settings.base import Section, split_names
from auditkit.settings.data import DataSettings, SelectSettings
from auditkit.settings.explainers import (
    EvoDropXSettings,
    ExplainSettings,
    IgSettings,
    LimeSettings,
    ShapSettings,
)
from auditkit.settings.faithfulness import FaithfulnessSettings
from auditkit.settings.model import ModelSettings
from auditkit.settings.report import ReportSettings
from auditkit.settings.run import RunSettings
from auditkit.settings.verdict import VerdictSettings


class Settings(Section):
    preset: Literal["quick", "standard", "paper"] = "quick"
    """`quick` stops once the verdicts are settled, `standard` measures more, and `paper` has the papers' settings."""
    seed: int = 0
    """Every random draw follows from this, the text, the explainer and the purpose."""
    explainers: Annotated[tuple[str, ...], BeforeValidator(split_names), Field(min_length=1)] = ("lime",)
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
