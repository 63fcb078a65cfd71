"""The words of a text in any language, with what their place tells: neighbours, sentence starts and names."""

from collections.abc import Iterator

import regex

from auditkit.attack.perturb.languages import is_function_word, is_ordinary_word, lemma, zipf
from auditkit.attack.perturb.markup import hide_markup
from auditkit.attack.perturb.words import fold
from auditkit.document import Document, Unit, cut_units

_SPACE = regex.compile(r"[ \u00a0]+")
_SENTENCE_END = regex.compile(r"[.!?…\n。！？।؟]")
# After these a full stop ends no sentence, and a name follows.
_TITLE = regex.compile(r"\p{Lu}|Mrs?|Ms|Dra?|Prof|St|Sra?|Srta|Hr|Fr|Mme|Sig")
# Part of something longer: well-made, and/or, f**k, 50%.
_GLUED_BEFORE = regex.compile(r"(?<=\w[-‐‑/&*+]|\w\*\*|[\ufffc$€£#])")
_GLUED_AFTER = regex.compile(r"[-‐‑/&*+]\w|\*\*\w|[\ufffc%]")
_GERMAN_DETERMINER = regex.compile(
    r"d(?:er|ie|as|em|en|es)|(?:[kmds]?ein|ihr|unser|dies|jed)(?:e[mnrs]?)?|[aiu]m|zu[mr]|beim|vom|ins"
)


class Prose:
    """One field of a document. `visible` is its text with the markup hidden."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self.language, self.visible = text, language, hide_markup(text)
        self.is_all_capitals, self.has_no_capitals = self.visible.isupper(), self.visible.islower()
        self.words: list[Word] = []
        for unit in cut_units(self.visible):
            if unit.is_word:
                self.words.append(Word(self, unit))
        # The words that stand alone and are no names.
        self.open_words = [word for word in self.words if not (word.is_glued or is_name(word))]

    @classmethod
    def fields(cls, document: Document, language: str) -> Iterator["Prose"]:
        """Spaces stand for the text before each field, so that its spans index the document."""
        return (cls(" " * start + document.text[start:end], language) for start, end in document.extents)


class Word:
    """A word of a field. `previous` and `next` are the words that only spaces part from it."""

    def __init__(self, prose: Prose, unit: Unit) -> None:
        self.prose, self.language, self.folded = prose, prose.language, fold(unit.text)
        self.text, self.start, self.end = unit
        last = prose.words[-1] if prose.words else None
        gap = prose.visible[last.end : unit.start] if last else "\n"
        follows_title = last and gap.strip(" ") == "." and _TITLE.fullmatch(last.text)
        self.starts_sentence = bool(_SENTENCE_END.search(gap)) and not follows_title
        self.is_glued = _GLUED_BEFORE.match(prose.visible, unit.start) or _GLUED_AFTER.match(prose.visible, unit.end)
        self.previous: Word | None = last if _SPACE.fullmatch(gap) else None
        self.next: Word | None = None
        if self.previous:
            self.previous.next = self

    def at(self, offset: int) -> str:
        """The folded word so many places after or before this one, or "" beyond punctuation."""
        near = self.following(offset) if offset > 0 else self.preceding(-offset)
        return near[-1].folded if len(near) == abs(offset) else ""

    def preceding(self, count: int) -> list["Word"]:
        """Up to so many words before it, the nearest first."""
        return [self.previous, *self.previous.preceding(count - 1)] if self.previous and count else []

    def following(self, count: int) -> list["Word"]:
        return [self.next, *self.next.following(count - 1)] if self.next and count else []


def is_name(word: Word) -> bool:
    """Whether its capitals make it a name, an acronym or part of a title. A script without capitals shows none."""
    text, language = word.text, word.language
    if not _has_capital(word):
        return False
    if word.prose.is_all_capitals:
        return not (is_ordinary_word(text, language) or (language == "de" and _is_german_noun(word)))
    if len(text) > 1 and not text[1:].islower():
        is_shouted = text.isupper() and len(text) >= 4 and is_ordinary_word(text, language)
        return not is_shouted
    if language == "de":
        return _is_german_name(word)
    return not _opens_sentence(word) or any(map(_has_capital, word.following(1)))


def _has_capital(word: Word) -> bool:
    return word.text != word.text.lower() and not (word.language == "en" and word.folded.partition("'")[0] == "i")


def _opens_sentence(word: Word) -> bool:
    """Whether its place alone explains its capital."""
    return word.starts_sentence and is_ordinary_word(word.text, word.language)


def _is_german_name(word: Word) -> bool:
    """German gives every noun a capital. Two such words in a row are a name: "Herr Koch"."""
    if _opens_sentence(word):
        return False
    if any(_has_capital(other) and not _opens_sentence(other) for other in word.preceding(1) + word.following(1)):
        return True
    return word.at(-1) in ("herr", "frau") or not _is_german_noun(word)


def _is_german_noun(word: Word) -> bool:
    """A noun follows an article or takes endings. A name takes none but the genitive's s."""
    before = word.at(-1)
    is_adjective = before.endswith(("e", "en", "er", "es")) and not is_function_word(before, "de")
    if _GERMAN_DETERMINER.fullmatch(word.at(-2) if is_adjective and word.at(-2) else before):
        return True
    text = word.text.capitalize()
    # The dictionary gives some first names a plural. Those are as common in English.
    if zipf(text, "en", "small") > max(0, zipf(text, "de") - 1):
        return False
    is_declined = lemma(text, "de") not in ("", text, text.removesuffix("s"))
    return is_declined or any(lemma(text + ending, "de") == text for ending in ("e", "en", "n", "es", "nen"))
