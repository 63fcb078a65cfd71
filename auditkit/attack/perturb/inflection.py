"""Lemmas and inflected forms, from lemminflect's dictionary. Nothing is guessed for a word that it lacks."""

from functools import lru_cache

import lemminflect

_PARTS = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
UNINFLECTED = frozenset({"NN", "VB", "VBP", "JJ", "RB"})
_lemmas = lru_cache(maxsize=65_536)(lemminflect.getAllLemmas)


def part_of(tag: str) -> str:
    """A Penn Treebank tag's word class; the tag itself for function words."""
    return _PARTS.get(tag[:2], tag)


def is_known(word: str) -> bool:
    return bool(_lemmas(word))


def all_lemmas(word: str) -> set[str]:
    """The word and its lemmas under any part of speech."""
    return {word}.union(*_lemmas(word).values())


@lru_cache(maxsize=65_536)
def _forms(lemma: str, tag: str) -> tuple[str, ...]:
    return lemminflect.getInflection(lemma, tag, inflect_oov=False) if tag[:2] in _PARTS else ()


def inflect(lemma: str, tag: str) -> str | None:
    """The lemma's usual form with that tag."""
    if tag in UNINFLECTED:
        return lemma
    return next(iter(_forms(lemma, tag)), None)


def has_one_past(lemma: str) -> bool:
    """Whether the verb's past is also its participle."""
    return inflect(lemma, "VBD") == inflect(lemma, "VBN")


def lemma_of(word: str, tag: str) -> str:
    """The lemma of which the word is that form, or "" if it cannot be."""
    lemmas = _lemmas(word).get(part_of(tag), ())
    if tag in UNINFLECTED:
        return word if word in lemmas else ""
    # The dictionary lists the singular among the plurals of every noun that can be a mass noun.
    return next((lemma for lemma in lemmas if word in _forms(lemma, tag)[: 1 if lemma == word else None]), "")


def can_be(word: str, *tags: str) -> bool:
    """Whether the word is a form with one of these tags."""
    return any(lemma_of(word, tag) for tag in tags)
