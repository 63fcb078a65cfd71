"""The words of a text in any language, with what their place tells: neighbours, sentence starts and names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import regex

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.languages import is_function_word, is_ordinary_word, lemma, zipf
from auditkit.attack.perturb.markup import hide_markup
from auditkit.attack.perturb.words import fold
from auditkit.document import Document, cut_units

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


@dataclass(eq=False, slots=True)
class Word:
    """`previous` and `next` are the words that only spaces part from this one."""

    text: str
    start: int
    end: int
    starts_sentence: bool
    is_glued: bool
    previous: "Word | None" = field(default=None, repr=False)
    next: "Word | None" = field(default=None, repr=False)
    in_question: bool = False

    @property
    def folded(self) -> str:
        return fold(self.text)

    def preceding(self, count: int) -> list["Word"]:
        """Up to so many words before it, the nearest first."""
        return [self.previous, *self.previous.preceding(count - 1)] if self.previous and count else []

    def following(self, count: int) -> list["Word"]:
        return [self.next, *self.next.following(count - 1)] if self.next and count else []


class Prose:
    """One field of a document. Its spans count from the field's start; `visible` is its text without markup."""

    def __init__(self, text: str, offset: int, language: str) -> None:
        self.text, self.offset, self.language = text, offset, language
        self.visible = hide_markup(text)
        self.is_all_capitals, self.has_no_capitals = self.visible.isupper(), self.visible.islower()

    @classmethod
    def fields(cls, document: Document, language: str) -> Iterator["Prose"]:
        fields, offset = document.fields, 0
        for text in [fields] if isinstance(fields, str) else fields:
            yield cls(text, offset, language)
            offset += len(text) + 1

    def edit(self, start: int, end: int, substitute: str, kind: str) -> Edit:
        return Edit(self.offset + start, self.offset + end, self.text[start:end], substitute, kind)

    @cached_property
    def words(self) -> list[Word]:
        text = self.visible
        found: list[Word] = []
        for unit in (unit for unit in cut_units(text) if unit.is_word):
            last = found[-1] if found else None
            gap = text[last.end : unit.start] if last else "\n"
            follows_title = last and gap.strip(" ") == "." and _TITLE.fullmatch(last.text)
            is_glued = _GLUED_BEFORE.match(text, unit.start) or _GLUED_AFTER.match(text, unit.end)
            word = Word(*unit, bool(_SENTENCE_END.search(gap)) and not follows_title, bool(is_glued))
            if last and _SPACE.fullmatch(gap):
                word.previous, last.next = last, word
            found.append(word)
        in_question, end = False, len(text)
        for word in reversed(found):
            if _SENTENCE_END.search(text, word.end, end):
                in_question = "?" in text[word.end : end]
            word.in_question, end = in_question, word.start
        return found

    def is_name(self, word: Word) -> bool:
        """Whether its capitals make it a name, an acronym or part of a title. A script without capitals shows none."""
        if not self._has_capital(word):
            return False
        if self.is_all_capitals:
            return not (is_ordinary_word(word.text, self.language) or self._is_german_noun(word))
        if word.text.isupper() and len(word.text) > 1:
            return len(word.text) < 4 or not is_ordinary_word(word.text, self.language)
        if not word.text[1:].islower() and len(word.text) > 1:
            return True
        if self.language == "de":
            return self._is_german_name(word)
        if not word.starts_sentence:
            return True
        return (word.next is not None and self._has_capital(word.next)) or not self._opens_sentence(word)

    def _has_capital(self, word: Word) -> bool:
        return word.text != word.text.lower() and not (self.language == "en" and word.folded.partition("'")[0] == "i")

    def _opens_sentence(self, word: Word) -> bool:
        """Whether its place alone explains its capital."""
        return word.starts_sentence and is_ordinary_word(word.text, self.language)

    def _is_german_name(self, word: Word) -> bool:
        """German gives every noun a capital. Two such words in a row are a name: "Herr Koch"."""
        if self._opens_sentence(word):
            return False
        neighbours = word.preceding(1) + word.following(1)
        if any(self._has_capital(other) and not self._opens_sentence(other) for other in neighbours):
            return True
        after_title = word.previous and word.previous.text in ("Herr", "Frau")
        return bool(after_title) or not self._is_german_noun(word)

    def _is_german_noun(self, word: Word) -> bool:
        if self.language != "de":
            return False
        before = [other.folded for other in word.preceding(2)]
        if len(before) == 2 and not is_function_word(before[0], "de") and regex.search("e[nrs]?$", before[0]):
            # An adjective stands between the article and its noun.
            before.pop(0)
        return bool(before and _GERMAN_DETERMINER.fullmatch(before[0])) or self._declines(word)

    @staticmethod
    def _declines(word: Word) -> bool:
        """A name takes no ending but the genitive's s."""
        text = word.text.capitalize()
        # The dictionary gives some first names a plural. Those are as common in English.
        if zipf(text, "en", "small") > max(0, zipf(text, "de") - 1):
            return False
        if lemma(text, "de") not in (None, text, text.removesuffix("s")):
            return True
        return any(lemma(text + ending, "de") == text for ending in ("e", "en", "n", "es", "nen"))
