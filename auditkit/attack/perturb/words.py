"""What can be told from a word's spelling and place: stop words, names, case, and whether a text is English."""

from functools import lru_cache

import regex

from auditkit.attack.perturb.data import read_rows
from auditkit.attack.perturb.inflection import is_known
from auditkit.document import Document, cut_units

_STOP_WORDS = set().union(*read_rows("stop-words.txt"))
_PLAIN = regex.compile(r"\p{Latin}{2,}")
# A word that is glued to another: well-made, and/or, example.com, #tag, me@home, f**k.
_GLUED_BEFORE = regex.compile(r"(?:\w[-‐‑/\\=&*]|[#@])$")
_GLUED_AFTER = regex.compile(r"[-‐‑/\\=&*@]\w|\.(?:com|org|net)\b|://")
_OPENING_QUOTE = regex.compile(r"(?:^|[\s(])[\"“'‘](?:[\w'’]+,? ){0,4}$")
_CLOSING_QUOTE = regex.compile(r"(?:,? [\w'’]+){0,4}[.,!?]?[\"”'’](?!\w)")
_SENTENCE_END = regex.compile(r"[.!?…\n]")
_NUMBERS = regex.compile(
    r"zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|[mb]illion)s?"
    r"|first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|half|twice"
)
# How far around a word, in characters, quotation marks are looked for.
_REACH = 80
_MIN_ENGLISH_SHARE = 0.7


def fold(word: str) -> str:
    return word.lower().replace("’", "'")


def is_stop_word(word: str) -> bool:
    folded = fold(word)
    return folded.endswith("n't") or folded.partition("'")[0] in _STOP_WORDS


def is_plain(word: str) -> bool:
    """One unit of letters that is neither a stop word nor a number."""
    return bool(_PLAIN.fullmatch(word)) and not is_stop_word(word) and not _NUMBERS.fullmatch(fold(word))


def match_case(word: str, model: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[:1].isupper() else word


def starts_sentence(document: Document, position: int) -> bool:
    if position == 0:
        return True
    previous = document.units[position - 1]
    start = previous.end if previous.is_word else previous.start
    return bool(_SENTENCE_END.search(document.text[start : document.units[position].start]))


def is_replaceable(document: Document, position: int) -> bool:
    """A plain English word that stands alone, and is not part of a name, a title or a short quotation."""
    unit = document.units[position]
    before, after = document.text[max(0, unit.start - _REACH) : unit.start], document.text[unit.end : unit.end + _REACH]
    return (
        is_plain(unit.text)
        and not (_GLUED_BEFORE.search(before) or _GLUED_AFTER.match(after))
        # A user's own spans may cut a word into pieces.
        and not (before[-1:].isalnum() or after[:1].isalnum())
        and not (_OPENING_QUOTE.search(before) and _CLOSING_QUOTE.match(after))
        and not _is_name(document, position)
        and is_english(document.text)
    )


def _is_name(document: Document, position: int) -> bool:
    word = document.units[position].text
    if word.islower() or document.text.isupper():
        return False
    previous = document.units[position - 1].text if position else ""
    following = document.units[position + 1].text if position + 1 < len(document) else ""
    if word.isupper():
        # One word in capitals is shouted. A short one is an acronym, and several are a title.
        return len(word) < 4 or any(other.isupper() and len(other) > 1 for other in (previous, following))
    is_title = following[:1].isupper() and following != "I"
    return is_title or not word.istitle() or not starts_sentence(document, position)


@lru_cache(maxsize=256)
def is_english(text: str) -> bool:
    """Whether most words are English. Unknown capitalised words are left out, as they may be names."""
    words = [unit.text for unit in cut_units(text) if unit.text[0].isalpha()]
    known = [is_stop_word(word) or is_known(fold(word).partition("'")[0]) for word in words]
    counted = [english for word, english in zip(words, known, strict=True) if english or not word[0].isupper()]
    return bool(counted) and sum(counted) >= _MIN_ENGLISH_SHARE * len(counted)
