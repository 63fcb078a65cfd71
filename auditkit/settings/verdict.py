"""The bar that an explainer must clear, declared before the run."""

from pydantic import Field

from auditkit.settings.base import Section

LATEST_RULES = 2


class VerdictSettings(Section):
    rules: int = Field(default=LATEST_RULES, ge=1, le=LATEST_RULES)
    """The version of the rules that judge the run. 1 is that of the first release."""
    faithfulness: float = Field(default=0.5, gt=0, le=1)
    """The share of the best attainable SRG that an explainer must reach. 0 is a random order, 1 the best."""
    stability: float = Field(default=0.7, gt=0, le=1)
    """The fresh-seed RBO that an explainer must keep under attack. 1 is an unchanged ranking."""
    confidence: float = Field(default=0.95, ge=0.5, le=0.999)
    """The confidence of every interval. A verdict needs the whole interval on one side of its threshold."""
    min_documents: int = Field(default=30, ge=2)
    """The fewest distinct documents that can give a pass."""
    max_lost: float = Field(default=0.1, ge=0, lt=1)
    """The largest share of documents that may be skipped, failed or missing in a pass."""
    max_untested: float = Field(default=0.25, ge=0, lt=1)
    """The largest share of audited documents on which the attack may have had nothing to try in a stability pass."""
