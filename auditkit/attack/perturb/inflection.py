"""Lemmas and inflected forms, from lemminflect's dictionary. Nothing is guessed for a word that it lacks."""

from functools import lru_cache

import lemminflect

_PARTS = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
UNINFLECTED = frozenset({"NN", "VB", "VBP", "JJ", "RB"})


def part_of(tag: str) -> str:
    """A Penn Treebank tag's word class; the tag itself for function words."""
    return _PARTS.get(tag[:2], tag)


@lru_cache(maxsize=65_536)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    return lemminflect.getAllLemmas(word)


def is_known(word: str) -> bool:
    return bool(_lemmas(word))


def all_lemmas(word: str) -> set[str]:
    """The word and its lemmas under any part of speech."""
    return {word}.union(*_lemmas(word).values())


@lru_cache(maxsize=65_536)
def _forms(lemma: str, tag: str) -> tuple[str, ...]:
    return lemminflect.getInflection(lemma, tag, inflect_oov=False) if tag[:2] in _PARTS else ()


def inflect(lemma: str, tag: str) -> str | None:
    if tag in UNINFLECTED:
        return lemma
    return next(iter(_forms(lemma, tag)), None)


def lemma_of(word: str, tag: str) -> str | None:
    """The lemma of which the word is that form, if it can be."""
    lemmas = _lemmas(word).get(part_of(tag), ())
    if tag in UNINFLECTED:
        return word if word in lemmas else None
    # The dictionary lists the singular among the plurals of every noun that can be a mass noun.
    found = (lemma for lemma in lemmas if word in _forms(lemma, tag)[: 1 if lemma == word else None])
    return next(found, None)
