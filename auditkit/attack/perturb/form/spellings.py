"""Other spellings of a word: "color" and "colour", "3 days" and "three days"."""

from collections.abc import Iterator
from functools import cache

import regex
from num2words import num2words

from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.inflection import can_be, lemma_of
from auditkit.attack.perturb.languages import is_function_word, lemma, number_words
from auditkit.attack.perturb.prose import Prose, Word, is_name
from auditkit.attack.perturb.words import match_case

_REGIONAL = dict(map(str.split, read_lines("scowl-spellings.txt.gz")))
_REGIONAL |= {british: american for american, british in _REGIONAL.items()}
_LARGEST = 20
# The smallest number whose word never inflects, and how a plural ends. "One" is also an article or a pronoun.
_LANGUAGES = {
    "en": (2, ""), "de": (2, ""), "nl": (2, "en|s"), "sv": (2, "r|n"), "da": (2, "e|r"), "no": (2, "r"),
    "es": (2, "s"), "fr": (2, "s|x"), "it": (2, "i|e"), "pt": (3, "s"), "ca": (3, "s"),
}  # fmt: skip
_MONEY = regex.compile(
    r"(?:d[oó]l+ar|euro|cent|céntimo|centavo|pound|buck|peso|franc|franken|kron|reai)(?:e?[sr]|i|or)?"
)
# The "and" of "a hundred and one" is among num2words' words too.
_NO_CARDINALS = {"and", "y", "e", "et", "i", "og", "first"}


def spellings(prose: Prose) -> Iterator[tuple[int, int, str]]:
    for word in prose.words:
        stem, number = word.folded.removesuffix("'s"), _numbers(prose.language).get(word.folded)
        if prose.language == "en" and stem in _REGIONAL and not is_name(word):
            yield word.start, word.end, match_case(_REGIONAL[stem], word.text) + word.text[len(stem) :]
        if number and _stands_alone(word) and _precedes_plural(word) and not _is_label(word):
            if word.starts_sentence and not prose.has_no_capitals:
                number = number.capitalize()
            yield word.start, word.end, number.upper() if prose.is_all_capitals else number


@cache
def _numbers(language: str) -> dict[str, str]:
    """Maps each small number's digits to its word, and back."""
    numbers = range(_LANGUAGES[language][0], _LARGEST + 1) if language in _LANGUAGES else ()
    spelt = {str(number): num2words(number, lang=language) for number in numbers}
    return spelt | {word: digits for digits, word in spelt.items()}


def _stands_alone(word: Word) -> bool:
    """Whether the number is no part of a name, a range, a rating, a time or a longer number."""
    before = word.prose.visible[max(0, word.start - 4) : word.start]
    if word.is_glued or regex.search(r"(?:[^\s(\"“„«¿¡]|\d\W+)$", before) or is_name(word):
        return False
    if "out of" in f"{word.at(-2)} {word.at(-1)}, {word.at(1)} {word.at(2)} {word.at(3)}":
        return False
    cardinals = number_words(word.language) - _NO_CARDINALS
    return not any(near[:1].isdigit() or near in cardinals for near in map(word.at, (-2, -1, 1)))


def _precedes_plural(word: Word) -> bool:
    """Dates, times and titles have no plural after them. In English, an adjective may come first."""
    language, noun = word.language, word.next
    if language == "en" and noun and (can_be(noun.folded, "JJ") or noun.folded in ("more", "other")):
        noun = noun.next
    if noun is None or _MONEY.fullmatch(noun.folded) or is_name(noun):
        return False
    if language == "en":
        is_plural = noun.folded == "people" or lemma_of(noun.folded, "NNS") not in ("", noun.folded)
        return is_plural and not is_function_word(noun.text, language)
    is_inflected = lemma(noun.text, language) not in ("", noun.text)
    return is_inflected and bool(regex.search(rf"..(?:{_LANGUAGES[language][1]})$", noun.folded))


def _is_label(word: Word) -> bool:
    """After a name or a noun, a number tells which one: "Rocky 2", "size 8 shoes"."""
    before, language = word.previous, word.language
    if before is None:
        return False
    if before.text[0].isupper() and not word.prose.is_all_capitals and before.text != "I":
        is_past = lemma_of(before.folded, "VBD") not in ("", before.folded)
        is_verb = is_past if language == "en" else _is_verb(before.folded, language)
        return not (before.starts_sentence and (is_verb or is_function_word(before.text, language)))
    return not (language == "de" or is_function_word(before.text, language) or _is_verb(before.folded, language))


def _is_verb(word: str, language: str) -> bool:
    """In English, an adjective counts too, and so does any other word that cannot be a noun."""
    if language != "en":
        return lemma(word, language) != word and lemma(word, language).endswith(("ar", "er", "ir", "re", "en"))
    if can_be(word, "VBD", "VBN", "VBG", "JJ") or lemma_of(word, "VBZ") in ("take", "last", "need"):
        return True
    return can_be(word, "VB", "VBZ", "RB") and not can_be(word, "NN", "NNS")
