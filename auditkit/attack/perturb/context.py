"""A word in its sentence, with tags, and what its surroundings ask of a substitute."""

from functools import lru_cache

import regex

from auditkit.attack.perturb.inflection import UNINFLECTED, all_lemmas, has_one_past, lemma_of, part_of
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.words import fold, starts_sentence
from auditkit.document import Document

# Units on each side. No tagger looks further, and a text without full stops stays cheap.
_REACH = 12
_CLITIC = regex.compile(r"(.+?)(n't|'s|'re|'ve|'ll|'d|'m)", regex.IGNORECASE)
_VOWEL_SOUND = regex.compile(
    r"hono?u?r|honest|hour|heir|(?!e[uw]|on(?:e|ce)$|u[bfkrst][aeiou]|uni(?![dmn])|unanim)[aeiou]"
)
_ONE_SYLLABLE = regex.compile(r"[^aeiouy]*[aeiouy]+[^aeiouy]*(?<![^aeiou]l(?=e))e?")
_PARTICLES = "up/out/off/down/away/back/around/along/apart/aside/forward"
_PREPOSITIONS = "to/of/for/with/about/at/on/in/from/into/over/through/upon/as/that/against"
# A verb with its particle is another verb.
_PHRASAL = f"_ {_PARTICLES}, _ PRP/this/that {_PARTICLES}, _ DT/PRP$ NN {_PARTICLES}"
# Synonyms seldom take the same complements (fond of, keen on) or form the same compounds (movie star).
_GOVERNING = {
    "VERB": f"_ {_PREPOSITIONS}/VBG/WP/WRB/if/whether, _ PRP to/VB/DT/JJ",
    "ADJ": f"_ {_PREPOSITIONS}",
    "NOUN": "_ to/for/on/with/about/that/NN, NN _, in/on/at/by _",
}


class Context:
    """The lower-cased words around `words[index]`. Contractions are split, as taggers expect: "did", "n't"."""

    def __init__(self, words: tuple[str, ...], tags: tuple[str, ...], index: int) -> None:
        self.words, self.tags, self.index = words, tags, index
        self.word, self.tag, self.part = words[index], tags[index], part_of(tags[index])
        self.lemma = self.word if self.tag in UNINFLECTED else lemma_of(self.word, self.tag)

    def may_be_either_past(self) -> bool:
        """Taggers confuse the past with the participle, so where the word could be either, so must its substitute."""
        return self.tag in ("VBD", "VBN") and has_one_past(self.lemma)

    def agrees(self) -> bool:
        """Whether the word goes with an "a" or "an" before it, or a "most": never "most tough"."""
        previous = self.words[self.index - 1] if self.index else ""
        if previous in ("a", "an"):
            return (previous == "an") == bool(_VOWEL_SOUND.match(self.word))
        return not (self.matches("more/most _") and self.tag == "JJ" and _ONE_SYLLABLE.fullmatch(self.word))

    def is_phrasal(self) -> bool:
        return self.part == "VERB" and self.matches(_PHRASAL)

    def governs(self) -> bool:
        """Whether the words around this one were chosen to go with it."""
        return self.part in _GOVERNING and self.matches(_GOVERNING[self.part])

    def with_word(self, word: str, offset: int = 0) -> "Context":
        """The same tags, with another word in this one's place, or so many places after it."""
        at = self.index + offset
        return Context((*self.words[:at], word, *self.words[at + 1 :]), self.tags, self.index)

    def matches(self, patterns: str) -> bool:
        """Whether one of the comma-separated patterns fits, such as `be _ to/for, _ NN`.

        `_` is the word. Beside it stand words or lemmas, tag prefixes in capitals, `.` for punctuation or the
        sentence's edge, and `*` for any word; a slash separates alternatives.
        """
        for slots in map(str.split, patterns.split(",")):
            if all(self._fits(index, slot) for index, slot in enumerate(slots, self.index - slots.index("_"))):
                return True
        return False

    def _fits(self, index: int, slot: str) -> bool:
        options = set(slot.split("/"))
        if not (0 <= index < len(self.words) and any(map(str.isalnum, self.words[index]))):
            return not options.isdisjoint({"_", "."})
        tag = self.tags[index]
        return not options.isdisjoint({"_", "*", tag, tag[:2], *all_lemmas(self.words[index])})


def context_at(document: Document, position: int, tagger: str = "pattern") -> Context:
    """The unit in its sentence, tagged by the tagger of that name."""
    start, end = position, position + 1
    while position - start < _REACH and not starts_sentence(document, start):
        start -= 1
    while end < min(len(document), position + 1 + _REACH) and not starts_sentence(document, end):
        end += 1
    tokens = [_tokens(unit.text) for unit in document.units[start:end]]
    words = tuple(word for unit in tokens for word in unit)
    return Context(tuple(map(fold, words)), _tags(words, tagger), sum(map(len, tokens[: position - start])))


@lru_cache(maxsize=8192)
def _tags(words: tuple[str, ...], tagger: str) -> tuple[str, ...]:
    return tuple(load_tagger(tagger)(list(words)))


def _tokens(unit: str) -> tuple[str, ...]:
    # Taggers take a shouted word for a name, and do not know "i".
    word = "I" if fold(unit) == "i" else fold(unit) if unit.isupper() else unit.replace("’", "'")
    contraction = _CLITIC.fullmatch(word)
    return contraction.groups() if contraction else (word,)
