"""The bar that an explainer must clear, declared before the run."""

from pydantic import Field

from auditkit.settings.base import Section


class VerdictSettings(Section):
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
