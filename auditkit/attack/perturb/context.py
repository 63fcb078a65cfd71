"""A word in its sentence, with tags, and the small patterns that describe its surroundings."""

from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from auditkit.attack.perturb.inflection import UNINFLECTED, all_lemmas, lemma_of, part_of
from auditkit.attack.perturb.tagging import Tagger
from auditkit.attack.perturb.words import fold, starts_sentence
from auditkit.document import Document

# Units on each side. No tagger looks further, and a text without full stops stays cheap.
_REACH = 12
_CLITIC = regex.compile(r"(.+?)(n't|'s|'re|'ve|'ll|'d|'m)", regex.IGNORECASE)


@dataclass(frozen=True)
class Context:
    """The lower-cased words around `words[index]`. Contractions are split, as taggers expect: "did", "n't"."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    index: int

    @property
    def word(self) -> str:
        return self.words[self.index]

    @property
    def tag(self) -> str:
        return self.tags[self.index]

    @property
    def part(self) -> str:
        return part_of(self.tag)

    @property
    def lemma(self) -> str | None:
        return self.word if self.tag in UNINFLECTED else lemma_of(self.word, self.tag)

    def matches(self, patterns: str) -> bool:
        """Whether one of the comma-separated patterns fits, such as `be _ to/for, _ NN`.

        `_` is the word. Beside it stand words or lemmas, tag prefixes in capitals, `.` for punctuation or the
        sentence's edge, and `*` for any word; a slash separates alternatives.
        """
        return any(
            all(self._fits(self.index + offset, options) for offset, options in pattern) for pattern in _parse(patterns)
        )

    def _fits(self, index: int, options: frozenset[str]) -> bool:
        if not (0 <= index < len(self.words) and any(map(str.isalnum, self.words[index]))):
            return "." in options
        tag = self.tags[index]
        return not options.isdisjoint({"*", tag, tag[:2], *all_lemmas(self.words[index])})


@cache
def _parse(patterns: str) -> list[list[tuple[int, frozenset[str]]]]:
    return [
        [(i - slots.index("_"), frozenset(slot.split("/"))) for i, slot in enumerate(slots) if slot != "_"]
        for slots in map(str.split, patterns.split(","))
    ]


class Reader:
    """Finds contexts, and remembers the sentences that it tagged."""

    def __init__(self, tagger: Tagger) -> None:
        self._tag = lru_cache(maxsize=8192)(tagger)

    def context(self, document: Document, position: int) -> Context:
        start, end = position, position + 1
        while position - start < _REACH and not starts_sentence(document, start):
            start -= 1
        while end < min(len(document), position + 1 + _REACH) and not starts_sentence(document, end):
            end += 1
        tokens = [_tokens(unit.text) for unit in document.units[start:end]]
        words = tuple(word for unit in tokens for word in unit)
        return Context(tuple(map(fold, words)), tuple(self._tag(words)), sum(map(len, tokens[: position - start])))


def _tokens(unit: str) -> tuple[str, ...]:
    # Taggers take a shouted word for a name, and do not know "i".
    word = "I" if fold(unit) == "i" else fold(unit) if unit.isupper() else unit.replace("’", "'")
    contraction = _CLITIC.fullmatch(word)
    return contraction.groups() if contraction else (word,)
