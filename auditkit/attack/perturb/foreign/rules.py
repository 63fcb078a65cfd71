"""Which words may be replaced, and by which forms of their synonyms, as far as dictionaries can tell."""

from collections.abc import Iterator
from functools import cache

import regex

from auditkit.attack.perturb.languages import (
    has_frequencies,
    is_function_word,
    is_negation,
    is_number_word,
    lemma,
    zipf,
)
from auditkit.attack.perturb.neighbours import NeighbourSource
from auditkit.attack.perturb.prose import Prose, Word
from auditkit.attack.perturb.words import match_case
from auditkit.document import cut_units

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]+")
_CLASS_WORD = regex.compile(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+(?!\p{Ll})")
_NEGATING_PREFIX = regex.compile(r"un|on|o|u|i[nmlr]?|d[eéi]s?|a|an|anti|non|miss|nicht|ni?e|не|бе[зс]")
# On the Zipf scale: once in a million words, and at most three times as common in English.
_MIN_ZIPF, _MAX_ENGLISH_LEAD = 3.0, 0.5
# Articles, pronouns and auxiliaries are commoner than any adjective.
_MAX_CONTENT_ZIPF = 6.2
_MAX_ENDING = 4
_CLAUSE_WORDS = 15


def substitutes(prose: Prose, word: Word, source: NeighbourSource, class_names: tuple[str, ...]) -> list[str]:
    """In the source's order, each one unit."""
    language = prose.language
    if not _is_replaceable(prose, word):
        return []
    spelt = _dictionary_spelling(prose, word)
    barred = _class_lemmas(class_names, language)
    if _lemmas(spelt, language) & barred:
        return []
    usable = (
        match_case(other, word.text)
        for other in _synonyms(spelt, source, language)
        if _LETTERS.fullmatch(other)
        and len(cut_units(other)) == 1
        and _is_content_word(other, language)
        and not (is_function_word(spelt, language) and is_function_word(other, language))
        and not _lemmas(other, language) & (barred | _lemmas(spelt, language))
    )
    return list(dict.fromkeys(usable))


def may_share_meaning(word: str, substitute: str, language: str) -> bool:
    """Neither is a negation or a number, nor the other with a negating prefix."""
    if any(is_negation(each, language) or is_number_word(each, language) for each in (word, substitute)):
        return False
    short, long = sorted((word.lower(), substitute.lower()), key=len)
    return not (long.endswith(short) and _NEGATING_PREFIX.fullmatch(long.removesuffix(short)))


def _is_replaceable(prose: Prose, word: Word) -> bool:
    if word.is_glued or not _LETTERS.fullmatch(word.text) or prose.is_name(word):
        return False
    return _is_content_word(word.text, prose.language) and not _has_particle(word, prose.language)


def _is_content_word(word: str, language: str) -> bool:
    """Stop word lists also hold common nouns and adjectives, such as "gut" and "bueno". Those inflect."""
    if not is_function_word(word, language):
        return True
    base = lemma(word, language) or word.lower()
    if any(is_negation(each, language) or is_number_word(each, language) for each in (word, base)):
        return False
    is_romance = language in ("es", "pt", "fr", "ca")
    # Irregular forms and infinitives in such a list are those of auxiliaries and quantifiers.
    if base[:3].lower() != word[:3].lower() or (is_romance and base.endswith(("ar", "er", "ir"))):
        return False
    endings = ("s", "es") if is_romance else ("e", "en", "i")
    declines = any(lemma(form + ending, language) == base for form in (base, word.lower()) for ending in endings)
    return declines and zipf(base, language) < _MAX_CONTENT_ZIPF


def _has_particle(word: Word, language: str) -> bool:
    """German and Dutch put a part of some verbs at the end of the clause: "kam gestern an" is "ankommen"."""
    later = word.following(_CLAUSE_WORDS)
    if language not in ("de", "nl") or not word.text.islower():
        return False
    base = lemma(word.text, language) or word.text
    last = (other for other in later if other.next is None or other.next.folded in ("und", "oder", "en", "of"))
    return base.endswith("n") and any(lemma(other.folded + base, language) for other in last)


def _dictionary_spelling(prose: Prose, word: Word) -> str:
    """In small letters, unless it is a German noun."""
    if prose.language != "de" or word.text.islower():
        return word.text.lower()
    shows_case = word.text.istitle() and not word.starts_sentence
    is_noun = shows_case or not (lemma(word.text.lower(), "de") or "").islower()
    return word.text.capitalize() if is_noun else word.text.lower()


def _synonyms(word: str, source: NeighbourSource, language: str) -> Iterator[str]:
    """Those listed for the word as it stands, then those of its base form with the word's ending."""
    base = lemma(word, language) or word
    found = _listed(word, source, language)
    if base.lower() != word.lower():
        inflected = (_inflect(other, base, word, language) for other in _listed(base, source, language))
        found += [form for form in inflected if form]
    return (other for other in found if not source.is_thesaurus or _is_everyday_pair(word, other, language))


def _is_everyday_pair(word: str, other: str, language: str) -> bool:
    """A thesaurus also lists rare words and English ones, and words so general that they count as stop words."""
    if is_function_word(word, language) or is_function_word(other, language):
        return False
    least = max(_MIN_ZIPF, zipf(other, "en", "small") - _MAX_ENGLISH_LEAD)
    return not has_frequencies(language) or zipf(other, language) >= least


def _listed(word: str, source: NeighbourSource, language: str) -> list[str]:
    """A capital marks a noun in German, and a name elsewhere."""
    found = source.nearest(word) or source.nearest(word.lower())
    if word[0].isupper():
        nouns = [other for other in found if other.istitle()]
        # Some files are in small letters throughout.
        return nouns or [other.title() for other in found if (lemma(other.title(), language) or "").istitle()]
    return [other for other in found if other == other.lower()]


def _inflect(other: str, base: str, form: str, language: str) -> str | None:
    """By analogy: rápido is to rápidas as ligero to ligeras. The dictionary must know the result as such a form."""
    stem = max(size for size in range(len(base) + 1) if form.startswith(base[:size]))
    dropped, added = base[stem:], form[stem:]
    if len(dropped) > _MAX_ENDING or stem < 2 or not other.endswith(dropped):
        return None
    if language in ("de", "nl") and dropped and _is_separable(other, language):
        return None
    inflected = other.removesuffix(dropped) + added
    return inflected if lemma(inflected, language) == other else None


def _is_separable(verb: str, language: str) -> bool:
    """Inflected, "aufzeigen" falls into two words: "zeigt auf". Its participle shows that: "aufgezeigt"."""
    cuts = ((verb[:cut], verb[cut:]) for cut in range(2, len(verb) - 3))
    return any(
        lemma(f"{particle}ge{participle}", language) or lemma(f"{particle}zu{rest}", language) == verb
        for particle, rest in cuts
        for participle in (rest, rest[:-2] + "t", rest[:-2] + "d")
    )


def _lemmas(word: str, language: str) -> set[str]:
    forms = (word.lower(), word.capitalize())
    return {word.lower(), *(found.lower() for form in forms if (found := lemma(form, language)))}


@cache
def _class_lemmas(names: tuple[str, ...], language: str) -> set[str]:
    return {found for name in names for word in _CLASS_WORD.findall(name) for found in _lemmas(word, language)}
