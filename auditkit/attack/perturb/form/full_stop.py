"""The full stop at the end of a text, added or dropped."""

from collections.abc import Iterator

import regex

from auditkit.attack.perturb.languages import has_dictionary, is_ordinary_word, lemma
from auditkit.attack.perturb.prose import Prose, Word

_STOPS = {"zh": "。", "ja": "。", "hi": "।", "ne": "।", "bn": "।", "pa": "।", "ur": "۔", "hy": "։", "am": "።"}
# These scripts end a sentence with a space, or with a mark that their writers seldom type.
_WITHOUT_STOP = ("th", "lo", "km", "my", "dz")
_STOP = regex.compile(rf" ?[.{''.join(_STOPS.values())}]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_LETTERS = regex.compile(r"[\p{L}\p{M}'’]{2,}")
# Shortened words that dictionaries list as words, and any without a vowel.
_ABBREVIATION = regex.compile(
    r"etc|usw|ecc|enz|approx|inc|co|al|min|max|misc|esp|[b-df-hj-np-tv-xz]+|[бвгджзк-нп-тф-щ]+"
)
_LONGEST_ABBREVIATION = 5


def full_stop(prose: Prose) -> Iterator[tuple[int, int, str]]:
    if not prose.words or prose.language in _WITHOUT_STOP or not _can_end_sentence(prose, prose.words[-1]):
        return
    end = prose.words[-1].end
    tail = prose.visible[end:].rstrip()
    if _STOP.fullmatch(tail):
        yield end, end + len(tail), ""
    elif not tail and not _has_open_mark(prose.visible):
        yield end, end, _STOPS.get(prose.language, ".")


def _can_end_sentence(prose: Prose, word: Word) -> bool:
    """A whole word: no number, abbreviation or part of an emoticon."""
    if _UNSPACED.fullmatch(word.text):
        return True
    if not _LETTERS.fullmatch(word.text) or _ABBREVIATION.fullmatch(word.folded):
        return False
    if regex.search(r"(?:\w\.|[:;=]-?)$", prose.visible[max(0, word.start - 2) : word.start]):
        return False
    language, has_case = prose.language, word.text.lower() != word.text.upper()
    if len(word.text) > _LONGEST_ABBREVIATION or not has_case or not has_dictionary(language):
        return True
    return is_ordinary_word(word.text, language) or (language == "de" and lemma(word.text, language) is not None)


def _has_open_mark(text: str) -> bool:
    """A Spanish question or exclamation that lacks its closing mark."""
    return text.rfind("¿") > text.rfind("?") or text.rfind("¡") > text.rfind("!")
