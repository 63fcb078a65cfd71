"""Where the words that an explainer lists stand in the text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from auditkit.document import LETTER
from auditkit.explainers.alignment import Span

_IN_WORD = rf"[{LETTER}\p{{M}}_]"
# Python's `\W+`, which LIME and shap split at, ends a word at a vowel sign. Korean tools cut the particles off.
_IN_FRAGMENT = rf"[{LETTER}--\p{{Hangul}}]"


def locate_words(text: str, pairs: Sequence[tuple[str, float]]) -> tuple[list[Span], int]:
    """Return a span for each occurrence of each weighted word, and the number of words that have none.

    A word is not found inside a longer listed word. It is found inside a listed phrase, since a model of word pairs
    gives weights to both. A list without capitals stands for any case, and one with capitals for its own spellings.
    """
    if len({word for word, _ in pairs}) < len(pairs):
        raise ValueError(
            "The explanation repeats a token, and its tokens in order do not spell the text. Give spans, or LIME's "
            "result object in place of its as_list()."
        )
    has_capitals = any(word != word.lower() for word, _ in pairs)
    folded = text.casefold()
    taken = np.zeros(len(text), dtype=bool)
    spans: list[Span] = []
    missing = 0
    stripped = [(word.strip(), weight) for word, weight in pairs]
    for word, weight in sorted(stripped, key=lambda pair: (-len(pair[0]), pair[0] not in text)):
        found = _occurrences(text, word, has_capitals) if word and word.casefold() in folded else []
        if len(word.split()) == 1:
            found = [(start, end) for start, end in found if not taken[start:end].any()]
            for start, end in found:
                taken[start:end] = True
        spans += [(start, end, weight) for start, end in found]
        missing += not found
    return spans, missing


def _occurrences(text: str, word: str, keeps_case: bool) -> list[tuple[int, int]]:
    """Return the spans of the word as a whole word or, if it never is one, as a fragment that other tools cut."""
    for inside in (_IN_WORD, _IN_FRAGMENT):
        before = f"(?<!{inside})" if regex.match(inside, word[0], regex.V1) else ""
        after = f"(?!{inside})" if regex.match(inside, word[-1], regex.V1) else ""
        matches = list(regex.finditer(before + regex.escape(word) + after, text, regex.V1 | regex.IGNORECASE))
        exact = [match for match in matches if match[0] == word]
        if matches:
            return [match.span() for match in (exact if exact and keeps_case else matches)]
    return []


def lime_spans(result: Any, text: str, target: int) -> list[Span] | list[tuple[str, float]]:
    """Return the weights for the target class in the object that LIME's `explain_instance` returns.

    They come as spans, with a weight of 0 for the words that LIME does not show. If LIME was given another text,
    such as a cleaned one, its positions say nothing and its words are returned.
    """
    if target in result.local_exp:
        weights = dict(result.local_exp[target])
    elif len(result.predict_proba) == 2:
        # LIME explains class 1 by default, and the other class's probability is one minus that.
        weights = {feature: -weight for feature, weight in result.local_exp[1 - target]}
    else:
        raise ValueError("LIME's result is for another class. Call explain_instance with labels=[task.target].")
    indexed = result.domain_mapper.indexed_string
    if len(indexed.raw) != len(text) or indexed.raw.casefold() != text.casefold():
        return [(str(indexed.word(feature)), weight) for feature, weight in weights.items()]
    return word_spans(indexed, weights)


def word_spans(indexed: Any, weights: dict[int, float]) -> list[Span]:
    """Return a span for each word in LIME's `IndexedString`, with its weight or else 0."""
    starts = np.cumsum([0, *map(len, indexed.as_list)]).tolist()
    spans = []
    for feature, pieces in enumerate(indexed.positions):
        spans += [(starts[piece], starts[piece + 1], weights.get(feature, 0.0)) for piece in np.ravel(pieces)]
    return spans
