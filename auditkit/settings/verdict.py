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
    until_settled: bool = False
    """Stop each test once its outcome is settled. On by default where `quick` draws the sample."""
    min_documents: int = Field(default=30, ge=2)
    """The fewest distinct documents that can give a pass. With `until_settled`, 15 by default."""
    max_lost: float = Field(default=0.1, ge=0, lt=1)
    """The largest share of documents that may be skipped, failed or missing in a pass."""
    max_untested: float = Field(default=0.25, ge=0, lt=1)
    """The largest share of audited documents on which the attack may have had nothing to try in a stability pass."""

    # The rest belong to version 2 of the rules.
    top_words: int = Field(default=5, ge=0)
    """The first words of an explanation, each of which must matter to the model in a faithfulness pass."""
    min_top_effect: float = Field(default=0.4, ge=0, le=1)
    """The share of the strongest word's effect that the first must have on average. The bar falls with the rank."""
    min_top_total: float = Field(default=0.6, ge=0, le=1)
    """The share that they must have together, on average, of the effect of as many of the strongest words."""
    min_served: float = Field(default=0.75, ge=0, le=1)
    """The share of documents whose explanation must be clearly better than chance, with no misleading top word."""
    min_class_documents: int = Field(default=3, ge=2)
    """A class with this many documents rules out a faithfulness pass if the explainer does not work for it."""
    min_response: float = Field(default=0.001, ge=0)
    """A document counts only if removing words moves the probability this far; a regressor's output, by this share."""
    min_candidates: int = Field(default=5, ge=0)
    """The edits that the attack must have tried on at least half of the documents in a stability pass."""
    max_backed: float = Field(default=0.33, gt=0)
    """The share of tested documents with an edit that really moves the model, from which the report says so."""
