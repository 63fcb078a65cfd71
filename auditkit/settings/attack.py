"""The attack: its search, its budget, and what it must leave alone."""

from fractions import Fraction
from math import ceil
from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from auditkit.errors import unknown
from auditkit.plugins import is_file_reference
from auditkit.settings.language import LanguageSettings
from auditkit.settings.methods import DEFAULT_METHOD, METHODS, Method, method_named


class AttackSettings(LanguageSettings):
    method: str = DEFAULT_METHOD
    """One of `auditkit list attacks`, or file.py:name for a function that turns the recipe into your own attack."""
    k: PositiveInt | None = None
    """The top words that are protected and compared. Unset: 5, or a third of the words if that is less."""
    p: float = Field(default=0.75, gt=0, lt=1)
    """RBO's persistence: the lower, the more weight lies on the first ranks."""
    mass: float | None = Field(default=None, ge=0.5, lt=1)
    """Sets p so that the top k ranks carry this share of RBO's weight."""
    similarity: Literal["rbo", "jaccard", "kendall", "spearman"] = "rbo"
    """What the search lowers. Verdicts always use RBO."""
    rate: float = Field(default=0.1, gt=0, le=1)
    """The share of the words that may be swapped."""
    min_swaps: PositiveInt = 3
    """The swaps allowed however short the text is."""
    sentence_words: PositiveInt = 150
    """With sentences as units, those just below the top k are open to edits, until they hold this many words."""
    max_probability_change: float = Field(default=0.1, ge=0)
    """How far the explained probability may move; for a regressor's output above 1, as a share of it."""
    rankings: Literal["signed", "paper"] = "signed"
    """`paper` ignores the signs of the weights, counts a substitute as another word, and may swap a repeated word."""
    blame: bool = True
    """Reject a candidate whose change the model clearly backs, and record the model's share of the one that is kept."""
    keep_substitutes_out: bool = False
    """Reject a candidate that brings a new word into the top k, whether or not the model backs it."""
    require_drop: bool = True
    """Reject a candidate in which no top-k word has dropped in rank."""
    order: Literal["ascending", "random"] = "ascending"
    """The order in which `greedy`, `l2` and `lom` visit words: the least important first, or at random."""
    choice: Literal["best", "random"] = "best"
    """Which of a word's candidates they take."""
    success_rbo: float = Field(default=0.5, ge=0, le=1)
    """An attack that reaches this RBO is labelled a success."""
    stop_early: bool = False
    """End the search at the first success."""
    fresh_seeds: int = Field(default=3, ge=1)
    """Seeds, never used by the search, with which the final pair is explained again. 1 gives each text its own."""
    search_seeds: PositiveInt = 1
    """Seeds on which the search judges each candidate. More cost more, and find swaps that work on any seed."""
    finalists: PositiveInt | None = None
    """The edited copies that `xaifooler` explains in full. Unset: from 1 to 32, by what an explanation costs."""

    def budget(self, words: int) -> int:
        """The most edits in a text of so many words."""
        return max(self.min_swaps, ceil(Fraction(str(self.rate)) * words))

    @property
    def traits(self) -> Method:
        """The method's row in the table of methods."""
        return method_named(self.method)

    @property
    def chooses_at_random(self) -> bool:
        return self.traits.search == "random" or self.choice == "random"

    @field_validator("method")
    @classmethod
    def _known(cls, method: str) -> str:
        if method not in METHODS and not is_file_reference(method):
            raise unknown("attack", method, METHODS)
        return method

    @model_validator(mode="after")
    def _fits_the_search(self) -> Self:
        if self.method == DEFAULT_METHOD and (self.order, self.choice) != ("ascending", "best"):
            raise ValueError("order and choice are for a word-by-word search; add --attack greedy")
        return self
