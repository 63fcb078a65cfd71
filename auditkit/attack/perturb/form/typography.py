"""A keyboard's quotes, apostrophes, dashes and dots, and a typesetter's."""

from collections.abc import Iterator

import regex

from auditkit.attack.perturb.prose import Prose

# The marks that open and close a quotation, where they are not “ and ”.
_MARKS = {
    language: marks
    for languages, marks in {
        "de cs sk sl bg lt et is ka": ("„", "“"),
        "pl hu ro hr": ("„", "”"),
        "es it ca pt el ru uk be no fa ar hy": ("«", "»"),
        "fr": ("«\u00a0", "\u00a0»"),
        "sv fi": ("”", "”"),
        "da": ("»", "«"),
        "ja": ("「", "」"),
    }.items()
    for language in languages.split()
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


def quotes(prose: Prose) -> Iterator[tuple[int, int, str]]:
    """Both marks of a pair change in one edit."""
    styles = [
        (_STRAIGHT, _MARKS.get(prose.language, ("“", "”"))),
        (_TYPESET, ('"', '"')),
        (_TYPESET_SINGLE, ("'", "'")),
    ]
    if prose.language == "en":
        styles.append((_STRAIGHT_SINGLE, ("‘", "’")))
    for pattern, (opening, closing) in styles:
        for match in pattern.finditer(prose.visible):
            yield match.start(), match.end(), opening + prose.text[slice(*match.span("quoted"))] + closing


def apostrophes(prose: Prose) -> Iterator[tuple[int, int, str]]:
    for word in prose.words:
        for match in _APOSTROPHE.finditer(word.text):
            if not prose.is_name(word):
                yield word.start + match.start(), word.start + match.end(), "’" if match[0] == "'" else "'"


def dashes_and_ellipses(prose: Prose) -> Iterator[tuple[int, int, str]]:
    for pattern, substitute in _DASHES_AND_DOTS:
        for match in pattern.finditer(prose.visible):
            yield match.start(), match.end(), substitute
