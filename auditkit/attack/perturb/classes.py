"""The names of the model's classes, which no substitute may remove from a text or bring into it."""

from collections.abc import Sequence

import regex
from nltk.stem import PorterStemmer

from auditkit.attack.perturb.inflection import all_lemmas
from auditkit.attack.perturb.words import fold

# Names such as "Sci/Tech", "not_spam" and "VeryNegative" hold several words.
_WORD = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
_stem = PorterStemmer().stem


class ClassNames:
    def __init__(self, names: Sequence[str]) -> None:
        words = [word for name in names for word in _WORD.findall(name)]
        # "Chicken pox" is also written as one word.
        words += ["".join(_WORD.findall(name)) for name in names]
        self._stems = {stem for word in words for stem in _stems(word)}

    def __contains__(self, word: str) -> bool:
        return not self._stems.isdisjoint(_stems(word))


def _stems(word: str) -> set[str]:
    """The dictionary knows "women"; the stemmer covers the words that the dictionary lacks."""
    return {_stem(lemma) for lemma in all_lemmas(fold(word))}
