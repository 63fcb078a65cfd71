"""The words that stay as they are: the user's phrases, and the model's class names."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex
from nltk.stem import PorterStemmer

from auditkit.attack.perturb.inflection import all_lemmas
from auditkit.attack.perturb.languages import lemma
from auditkit.attack.perturb.words import fold
from auditkit.document import cut_units

# Names such as "Sci/Tech", "not_spam" and "VeryNegative" hold several words.
_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+(?!\p{Ll})")
_stem = PorterStemmer().stem


class ClassNames:
    """Contains every form of the names' words. No synonym may remove one or bring one in."""

    def __init__(self, names: Sequence[str], language: str = "en") -> None:
        words = [word for name in names for word in _WORD.findall(name)]
        # "Chicken pox" is also written as one word.
        words += ["".join(_WORD.findall(name)) for name in names]
        self._language, self._stems = language, {stem for word in words for stem in stems(word, language)}

    def __contains__(self, word: str) -> bool:
        return not self._stems.isdisjoint(stems(word, self._language))


def stems(word: str, language: str) -> set[str]:
    """Two words that share one of these are forms of one word."""
    if language == "en":
        # The dictionary knows "women", and the stemmer covers the words that the dictionary lacks.
        return set(map(_stem, all_lemmas(fold(word))))
    return {(lemma(form, language) or form).lower() for form in (word.lower(), word.capitalize())} | {word.lower()}


def is_kept(text: str, phrases: tuple[str, ...], start: int, end: int) -> bool:
    """Whether `text[start:end]` overlaps one of the phrases, as whole words in any case."""
    return bool(phrases) and any(start < last and first < end for first, last in _spans(text, phrases))


@lru_cache(maxsize=8)
def _spans(text: str, phrases: tuple[str, ...]) -> list[tuple[int, int]]:
    units, words, spans = cut_units(text), _plain_words(text), []
    for wanted in filter(None, map(_plain_words, phrases)):
        firsts = [first for first in range(len(words)) if words[first : first + len(wanted)] == wanted]
        spans += [(units[first].start, units[first + len(wanted) - 1].end) for first in firsts]
    return spans


def _plain_words(text: str) -> list[str]:
    return [fold(unicodedata.normalize("NFKC", unit.text).casefold()) for unit in cut_units(text)]
