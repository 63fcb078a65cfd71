"""Small numbers that count something, in digits or in words: "3 days" and "three days"."""

from collections.abc import Iterator
from functools import cache

import regex
from num2words import num2words

from auditkit.attack.perturb.inflection import lemma_of
from auditkit.attack.perturb.languages import is_function_word, is_number_word, lemma
from auditkit.attack.perturb.prose import Prose, Word

_LARGEST = 20
# The smallest number whose word never inflects, and how a plural ends. "One" is also an article or a pronoun.
_LANGUAGES = {
    "en": (2, ""), "de": (2, ""), "nl": (2, "en|s"), "sv": (2, "r|n"), "da": (2, "e|r"), "no": (2, "r"),
    "es": (2, "s"), "fr": (2, "s|x"), "it": (2, "i|e"), "pt": (3, "s"), "ca": (3, "s"),
}  # fmt: skip
_MONEY = regex.compile(
    r"(?:d[oó]l+ar|euro|cent|céntimo|centavo|pound|buck|peso|franc|franken|kron|reai)(?:e?[sr]|i|or)?"
)


def small_numbers(prose: Prose) -> Iterator[tuple[int, int, str]]:
    if prose.language not in _LANGUAGES:
        return
    for word in prose.words:
        other = _spellings(prose.language).get(word.folded)
        if other and _stands_alone(prose, word) and _precedes_plural(prose, word) and not _is_label(prose, word):
            if prose.is_all_capitals:
                other = other.upper()
            elif word.starts_sentence and not prose.has_no_capitals:
                other = other.capitalize()
            yield word.start, word.end, other


@cache
def _spellings(language: str) -> dict[str, str]:
    spelt = {str(n): num2words(n, lang=language) for n in range(_LANGUAGES[language][0], _LARGEST + 1)}
    return spelt | {word: digits for digits, word in spelt.items()}


def _stands_alone(prose: Prose, word: Word) -> bool:
    """No part of a range, a rating, a time or a longer number."""
    before = prose.visible[max(0, word.start - 4) : word.start]
    if word.is_glued or regex.search(r"(?:[^\s(\"“„«¿¡]|\d\W+)$", before) or prose.is_name(word):
        return False
    near = word.preceding(2) + word.following(1)
    if "out of" in " ".join(other.folded for other in [*word.preceding(2)[::-1], word, *word.following(3)]):
        return False
    return not any(other.text[0].isdigit() or _is_cardinal(other, prose.language) for other in near)


def _is_cardinal(word: Word, language: str) -> bool:
    # The "and" of "a hundred and one" is among num2words' words too.
    return is_number_word(word.text, language) and word.folded not in ("and", "y", "e", "et", "i", "og", "first")


def _precedes_plural(prose: Prose, word: Word) -> bool:
    """Dates, times and titles have no plural after them. In English, an adjective may come first."""
    language, noun = prose.language, word.next
    if language == "en" and noun and (lemma_of(noun.folded, "JJ") or noun.folded in ("more", "other")):
        noun = noun.next
    if noun is None or _MONEY.fullmatch(noun.folded) or prose.is_name(noun):
        return False
    if language == "en":
        is_plural = noun.folded == "people" or lemma_of(noun.folded, "NNS") not in (None, noun.folded)
        return is_plural and not is_function_word(noun.text, language)
    is_inflected = lemma(noun.text, language) not in (None, noun.text)
    return is_inflected and bool(regex.search(rf"..(?:{_LANGUAGES[language][1]})$", noun.folded))


def _is_label(prose: Prose, word: Word) -> bool:
    """After a name or a noun, a number tells which one: "Rocky 2", "size 8 shoes"."""
    before, language = word.previous, prose.language
    if before is None:
        return False
    if before.text[0].isupper() and not prose.is_all_capitals and before.text != "I":
        is_past = lemma_of(before.folded, "VBD") not in (None, before.folded)
        is_verb = is_past if language == "en" else _is_verb(before, language)
        return not (before.starts_sentence and (is_verb or is_function_word(before.text, language)))
    return not (language == "de" or is_function_word(before.text, language) or _is_verb(before, language))


def _is_verb(word: Word, language: str) -> bool:
    """Or, in English, any other word that cannot be a noun."""
    folded = word.folded
    if language == "en":
        is_noun = lemma_of(folded, "NN") or lemma_of(folded, "NNS")
        inflected = ("VBD", "VBN", "VBG", "JJ") if is_noun else ("VBD", "VBN", "VBG", "JJ", "VB", "VBZ", "RB")
        return any(lemma_of(folded, tag) for tag in inflected) or lemma_of(folded, "VBZ") in ("take", "last", "need")
    infinitive = lemma(folded, language) or folded
    return infinitive != folded and bool(regex.search("(?:[aei]r|re|en)$", infinitive))
