"""A keyboard's punctuation and a typesetter's, and the full stop at the end of a text."""

from collections.abc import Iterator

import regex

from auditkit.attack.perturb.languages import has_dictionary, is_ordinary_word, lemma
from auditkit.attack.perturb.prose import Prose, Word, is_name

# The marks that open and close a quotation, where they are not “ and ”.
_MARKS = {
    **dict.fromkeys(("de", "cs", "sk", "sl", "bg", "lt", "et", "is", "ka"), ("„", "“")),
    **dict.fromkeys(("pl", "hu", "ro", "hr"), ("„", "”")),
    **dict.fromkeys(("es", "it", "ca", "pt", "el", "ru", "uk", "be", "no", "fa", "ar", "hy"), ("«", "»")),
    **dict.fromkeys(("sv", "fi"), ("”", "”")),
    "fr": ("«\u00a0", "\u00a0»"),
    "da": ("»", "«"),
    "ja": ("「", "」"),
}
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}，。：、"
_OPENS = rf"(?<![^\s(\[—–¿¡{_UNSPACED}])"
_CLOSES = rf"(?![^\W{_UNSPACED}])"
_QUOTED = r"""(?P<quoted>[^"“”„«»「」\n]{1,400}?)"""
# A straight mark after a digit may stand for inches.
_STRAIGHT = regex.compile(rf'{_OPENS}"(?![\s,;:)]){_QUOTED}(?<![\s\d])"{_CLOSES}')
_TYPESET = regex.compile(
    rf"{_OPENS}(?:[“„”]{_QUOTED}(?<!\s)[”“]|«\s?{_QUOTED}\s?»|»(?!\s){_QUOTED}«|「{_QUOTED}」){_CLOSES}"
)
_SINGLY_QUOTED = r"(?P<quoted>\p{L}(?:[^'‘’\n]|(?<=\p{L})['’](?=\p{L})){1,80}+)"
# Apostrophes look like single quotes in: 'em, 'til, the actors' lines, nothin'.
_STRAIGHT_SINGLE = regex.compile(
    rf"{_OPENS}'(?!(?:em|till?|tis|twas|cause|bout|n)\b){_SINGLY_QUOTED}(?<![\s\d]| \w*(?:s|in))'{_CLOSES}"
)
_TYPESET_SINGLE = regex.compile(rf"{_OPENS}‘{_SINGLY_QUOTED}(?<!\s)’{_CLOSES}")
_APOSTROPHE = regex.compile(r"(?<=\p{L})['’](?=\p{L})")

# A dash stands between words. Beside a digit or a lone letter it may be a minus sign or a range.
_LEFT, _RIGHT = r"(?<=[\p{L}\p{M}]{2}[!?,)\"”]?", r"[\"“¿¡]?\p{L})"
_DASHES_AND_DOTS = [
    (regex.compile(rf"{_LEFT} )-(?= {_RIGHT}"), "–"),
    (regex.compile(rf"{_LEFT} )–(?= {_RIGHT}"), "-"),
    (regex.compile(rf"{_LEFT})--(?={_RIGHT}|{_LEFT} )--(?= {_RIGHT}"), "—"),
    (regex.compile(rf"{_LEFT} ?)—(?= ?{_RIGHT}"), "--"),
    (regex.compile(r"(?<![.…])\.{3}(?![.…\d])"), "…"),
    (regex.compile(r"(?<![.…])…(?![.…\d])"), "..."),
]

_STOPS = {"zh": "。", "ja": "。", "hi": "।", "ne": "।", "bn": "।", "pa": "।", "ur": "۔", "hy": "։", "am": "።"}
# These scripts end a sentence with a space, or with a mark that their writers seldom type.
_WITHOUT_STOP = ("th", "lo", "km", "my", "dz")
_STOP = regex.compile(rf" ?[.{''.join(_STOPS.values())}]")
_CHARACTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")
_LETTERS = regex.compile(r"[\p{L}\p{M}'’]{2,}")
# Shortened words that dictionaries list as words, and any without a vowel.
_ABBREVIATION = regex.compile(
    r"etc|usw|ecc|enz|approx|inc|co|al|min|max|misc|esp|[b-df-hj-np-tv-xz]+|[бвгджзк-нп-тф-щ]+"
)
_LONGEST_ABBREVIATION = 5


def typography(prose: Prose) -> Iterator[tuple[int, int, str]]:
    """Swaps quotes, dashes, ellipses and apostrophes. Both marks of a quotation are one edit."""
    quotes = {_STRAIGHT: _MARKS.get(prose.language, ("“", "”")), _TYPESET: ('"', '"'), _TYPESET_SINGLE: ("'", "'")}
    if prose.language == "en":
        quotes[_STRAIGHT_SINGLE] = ("‘", "’")
    for pattern, (opening, closing) in quotes.items():
        for match in pattern.finditer(prose.visible):
            yield match.start(), match.end(), opening + prose.text[slice(*match.span("quoted"))] + closing
    for pattern, substitute in _DASHES_AND_DOTS:
        for match in pattern.finditer(prose.visible):
            yield match.start(), match.end(), substitute
    for word in prose.words:
        for match in _APOSTROPHE.finditer(prose.visible, word.start, word.end):
            if not is_name(word):
                yield match.start(), match.end(), "’" if match[0] == "'" else "'"


def full_stop(prose: Prose) -> Iterator[tuple[int, int, str]]:
    """Adds or drops the last full stop."""
    if not prose.words or prose.language in _WITHOUT_STOP or not _can_end_sentence(prose.words[-1]):
        return
    end = prose.words[-1].end
    text, tail = prose.visible, prose.visible[end:].rstrip()
    # A Spanish question or exclamation may lack its closing mark.
    is_open = text.rfind("¿") > text.rfind("?") or text.rfind("¡") > text.rfind("!")
    if _STOP.fullmatch(tail):
        yield end, end + len(tail), ""
    elif not tail and not is_open:
        yield end, end, _STOPS.get(prose.language, ".")


def _can_end_sentence(word: Word) -> bool:
    """Whether it is a whole word, and no number, abbreviation or part of an emoticon."""
    if _CHARACTER.fullmatch(word.text):
        return True
    if not _LETTERS.fullmatch(word.text) or _ABBREVIATION.fullmatch(word.folded):
        return False
    if regex.search(r"(?:\w\.|[:;=]-?)$", word.prose.visible[max(0, word.start - 2) : word.start]):
        return False
    language, has_case = word.language, word.text.lower() != word.text.upper()
    if len(word.text) > _LONGEST_ABBREVIATION or not has_case or not has_dictionary(language):
        return True
    return is_ordinary_word(word.text, language) or (language == "de" and bool(lemma(word.text, language)))
