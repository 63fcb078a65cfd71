"""What decides whether an edit is harmless."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from auditkit.settings.base import Section, split_names

EditKind = Literal["synonyms", "form", "typos"]
NAMED_SOURCES = ("contextual", "wordnet", "counter-fitted")


def _language_code(code: str) -> str:
    if not re.fullmatch("auto|[a-z]{2}", code):
        raise ValueError(f"{code!r} is neither auto nor a two-letter code in small letters, such as de")
    return code


def _in_order(kinds: tuple[str, ...]) -> tuple[str, ...]:
    """So that two runs with the same kinds have the same settings."""
    return tuple(kind for kind in get_args(EditKind) if kind in kinds)


_Kinds = Annotated[tuple[EditKind, ...], Field(min_length=1), BeforeValidator(split_names), AfterValidator(_in_order)]


class LanguageSettings(Section):
    edits: _Kinds | None = None
    """Of synonyms, form and typos. Unset: synonyms and form, and typos in a text that has too few of those."""

    language: Annotated[str, AfterValidator(_language_code)] = "auto"
    """The texts' language as a two-letter code, or auto to tell it from each text."""

    synonyms: str = Field(default="contextual", min_length=1)
    """Where substitutes come from: contextual, wordnet, counter-fitted, or a file (JSON, word vectors or MyThes)."""

    keep_class_names: bool = True
    """No synonym may replace or form a word of one of the model's class names."""

    keep_words: Annotated[tuple[str, ...], BeforeValidator(split_names)] = ()
    """Words or phrases that are never edited, in any case, such as the names of your products."""

    masked_model: str = Field(default="distilbert/distilroberta-base", min_length=1)
    """The masked language model that proposes and ranks contextual substitutes: a hub id or a folder."""

    entailment_model: str = Field(default="cross-encoder/nli-deberta-v3-xsmall", min_length=1)
    """The model that tells how alike a word and its contextual substitute are: a hub id or a folder."""

    min_confidence: float = Field(default=0.68, ge=0, le=1)
    """The lowest score of a contextual substitute. A lower one gives more edits, and more that change the meaning."""

    multilingual_model: str = Field(default="FacebookAI/xlm-roberta-base", min_length=1)
    """The masked language model that checks synonyms in a language other than English: a hub id, a folder, or none."""

    candidates: int = Field(default=10, ge=1)
    """The most substitutes offered for one word."""

    tagger: Literal["pattern", "nltk", "flair"] = "pattern"
    """The part-of-speech tagger. TextBlob's pattern tagger needs no download."""

    encoder: str = Field(default="sentence-transformers/distiluse-base-multilingual-cased-v1", min_length=1)
    """The sentence encoder: a sentence-transformers hub id or folder; use, a TF-Hub URL or a SavedModel; or none."""

    language_model: str = Field(default="openai-community/gpt2", min_length=1)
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

    @model_validator(mode="before")
    @classmethod
    def _without_networks(cls, given: Any) -> Any:
        """Whoever has switched off both of XAIFooler's networks should not get others to download by default."""
        if isinstance(given, dict) and given.get("encoder") == given.get("language_model") == "none":
            return {"synonyms": "wordnet", "multilingual_model": "none", **given}
        return given

    @property
    def first_kinds(self) -> tuple[EditKind, ...]:
        """The kinds of edit that are tried in every text."""
        return self.edits or ("synonyms", "form")

    def possible_paths(self) -> dict[str, str]:
        """The settings that may name a local file or folder, which a Ray cluster must then be sent."""
        networks = ("masked_model", "entailment_model", "multilingual_model", "language_model")
        # These values have a meaning of their own, even if a file has the same name.
        keywords = {"synonyms": NAMED_SOURCES, "encoder": ("none", "use"), **dict.fromkeys(networks, ("none",))}
        return {key: value for key, value in self if key in keywords and value not in keywords[key]}
