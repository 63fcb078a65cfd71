"""Which language a text is in, and what dictionaries that need no download know of its words."""

import math
from contextlib import suppress
from functools import cache, lru_cache

import regex
import stopwordsiso
import wordfreq
from num2words import num2words
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from simplemma.strategies import DEFAULT_DICTIONARY_FACTORY
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
from wordfreq.preprocess import preprocess_text

from auditkit.attack.perturb import words
from auditkit.attack.perturb.data import read_rows
from auditkit.attack.perturb.inflection import is_known
from auditkit.attack.perturb.markup import hide_markup
from auditkit.document import Document

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)*")
_LATIN = regex.compile(r"\p{Latin}")
_SAMPLE_CHARACTERS = 2000
# Frequencies are on the Zipf scale: 3 is once in a million words, 6 once in a thousand.
_UNLISTED = 2.0
_PLAINLY_ENGLISH = 5.0
# How much commoner a text's words must be in another language than in English: in all, and on average.
_MIN_LEAD, _MIN_MEAN_LEAD = 2.5, 0.5
_RIVALS = 6
_SURE, _CERTAIN = 0.5, 0.95
_WORDFREQ_CODES = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}
_SIMPLEMMA_CODES = {"no": "nb", "hr": "hbs", "bs": "hbs", "sr": "hbs"}
_NEGATIONS = {code: set(listed) for code, *listed in read_rows("negations.txt")}
_stop_words = cache(stopwordsiso.stopwords)


@lru_cache(maxsize=1024)
def detect(text: str) -> str:
    """A two-letter code. A text in Latin letters is English unless it is clearly in another language."""
    found = _WORD.findall(hide_markup(text)[:_SAMPLE_CHARACTERS])
    sample = " ".join(found)
    if not found or (words.is_english(sample) and _commonness(found, "en") >= _PLAINLY_ENGLISH * len(found)):
        return "en"
    is_latin = 2 * len(_LATIN.findall(sample)) >= sum(map(len, found))
    ranked = [(code, chance) for code, chance in _identifier().rank(sample) if is_latin or code != "en"]
    first, chance = ranked[0]
    # The last three are not written in words that a list could be asked for.
    is_unlisted = not has_frequencies(first) or first in ("zh", "ja", "ko")
    if is_unlisted and (not is_latin or (chance >= _SURE and not words.is_english(sample))):
        return str(first)
    # Letter sequences mislead in a short text, so its words choose among the likeliest languages.
    rivals = [code for code, _ in ranked if has_frequencies(code)][: 1 if chance >= _CERTAIN else _RIVALS]
    best: str = max(rivals, key=lambda code: _commonness(found, code))
    # A foreign name or title does not make a text foreign.
    plain = [word for word in found[1:] if not word.istitle()]
    found = [found[0], *plain] if len(plain) > 1 else found
    lead = _commonness(found, best) - _commonness(found, "en")
    # Jargon is listed in no language, though a few of its short words happen to be common in one.
    listed = [zipf(word, best, "small") > 0 for word in found if len(word) > 2]
    is_recognised = chance >= _SURE or 2 * sum(listed) > len(listed)
    is_clear = is_recognised and lead >= max(_MIN_LEAD, 0 if chance >= _CERTAIN else _MIN_MEAN_LEAD * len(found))
    return best if is_clear or not is_latin else "en"


def in_sentences(document: Document, language: str) -> Document:
    """Each language has its own abbreviations, after which no sentence ends. `language` may be "auto"."""
    return document.sentences(detect(document.text) if language == "auto" else language)


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Latin would claim the English of medicine and law.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 and code != "la"])
    return identifier


def _commonness(found: list[str], language: str) -> float:
    return sum(max(_UNLISTED, zipf(word, language, "small")) for word in found)


@cache
def has_frequencies(language: str) -> bool:
    return _WORDFREQ_CODES.get(language, language) in wordfreq.available_languages("small")


def zipf(word: str, language: str, wordlist: str = "best") -> float:
    """The base-10 logarithm of the word's uses in a billion; 0 if wordfreq lacks the word or the language."""
    if not has_frequencies(language):
        return 0.0
    code = _WORDFREQ_CODES.get(language, language)
    # wordfreq's own look-up needs further packages to cut Korean, Japanese and Chinese into words.
    spelt = preprocess_text(word.replace("’", "'"), code)  # type: ignore[arg-type]  # wordfreq passes a code too
    share = wordfreq.get_frequency_dict(code, wordlist).get(spelt)
    return math.log10(share) + 9 if share else 0.0


def has_dictionary(language: str) -> bool:
    return _SIMPLEMMA_CODES.get(language, language) in SUPPORTED_LANGUAGES


def lemma(word: str, language: str) -> str:
    """The dictionary's entry for exactly this spelling and case, or "" if it has none."""
    if not has_dictionary(language):
        return ""
    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(_SIMPLEMMA_CODES.get(language, language)).get(word, "")


def is_ordinary_word(word: str, language: str) -> bool:
    """Whether the dictionary has it in small letters, as it has no name."""
    folded = words.fold(word)
    if is_function_word(folded, language):
        return True
    if language == "en":
        return is_known(folded.partition("'")[0])
    is_also_name = language != "de" and lemma(word.capitalize(), language).istitle()
    return lemma(folded, language).islower() and not is_also_name


def is_function_word(word: str, language: str) -> bool:
    """A stop word, a negation or a number word."""
    folded = words.fold(word)
    listed = words.is_stop_word(folded) if language == "en" else folded in _stop_words(language)
    return listed or is_negation_or_number(folded, language)


def is_negation_or_number(word: str, language: str) -> bool:
    return word.lower() in _NEGATIONS.get(language, ()) or word.lower() in number_words(language)


@cache
def number_words(language: str) -> frozenset[str]:
    spelt: list[str] = []
    cardinals = [*range(101), *range(200, 1001, 100), 10**6, 2 * 10**6, 10**9, 2 * 10**9]
    for form, numbers in (("cardinal", cardinals), ("ordinal", list(range(1, 21)))):
        # num2words lacks some languages, and the ordinals of others.
        with suppress(NotImplementedError):
            spelt += [num2words(number, lang=language, to=form) for number in numbers]
    return frozenset(_WORD.findall(" ".join(spelt).lower()))
