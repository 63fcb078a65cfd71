"""What decides whether a synonym swap is harmless."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from auditkit.settings.base import Section


@dataclass(frozen=True)
class MayBePath:
    """Marks a setting that may name a local file or folder, which a Ray cluster must then be sent."""

    # The values that have a meaning of their own, even if a file has the same name.
    keywords: tuple[str, ...] = ("none",)


class LanguageSettings(Section):
    synonyms: Annotated[str, MayBePath(("wordnet", "counter-fitted"))] = Field(default="wordnet", min_length=1)
    """Where substitutes come from: wordnet, counter-fitted, or a file of neighbours (JSON) or word vectors (text)."""

    candidates: int = Field(default=10, ge=1)
    """The most substitutes offered for one word."""

    tagger: Literal["pattern", "nltk", "flair"] = "pattern"
    """The part-of-speech tagger. TextBlob's pattern tagger needs no download."""

    encoder: Annotated[str, MayBePath(("none", "use"))] = Field(
        default="sentence-transformers/distiluse-base-multilingual-cased-v1", min_length=1
    )
    """The sentence encoder: a sentence-transformers hub id or folder; use, a TF-Hub URL or a SavedModel; or none."""

    language_model: Annotated[str, MayBePath()] = Field(default="openai-community/gpt2", min_length=1)
    """The causal language model behind perplexity: a hub id, a folder, or none."""

    rules: Literal["strict", "paper"] = "strict"
    """Which swaps count as harmless. The paper's rules are looser, and ignore the four thresholds."""

    min_similarity: float | None = Field(default=None, ge=-1, le=1)
    """δ: the lowest cosine between the attacked and the original text. Unset, it is calibrated for the encoder."""

    min_word_similarity: float | None = Field(default=None, ge=-1, le=1)
    """The lowest cosine between two words that are not on the reviewed list. Unset, it is calibrated too."""

    max_loss_rise: float = Field(default=6.0, ge=0)
    """How many nats one swap may add to the language model's loss."""

    max_perplexity_ratio: float = Field(default=2.0, ge=1)
    """How many times the original's perplexity all swaps together may reach."""

    def possible_paths(self) -> dict[str, str]:
        """The settings marked `MayBePath` whose value is set and is no keyword."""
        return {
            key: value
            for key, field in type(self).model_fields.items()
            for mark in field.metadata
            if isinstance(mark, MayBePath) and (value := getattr(self, key)) and value not in mark.keywords
        }
