"""The bundled knowledge of words: WordNet's synonyms, opposites and expressions, and the reviewed list."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.inflection import all_lemmas, inflect

_LONGEST_EXPRESSION = 4
# The reviewed list's section for forms that are swapped as they stand, whatever their tag.
_ANY = "ANY"


class Entry(NamedTuple):
    """One line of the reviewed list. `only` and `never` are patterns for `Context.matches`."""

    synonyms: list[str]
    only: str = ""
    never: str = ""

    def applies(self, context: Context) -> bool:
        return (not self.only or context.matches(self.only)) and not (self.never and context.matches(self.never))


class Thesaurus:
    def __init__(self) -> None:
        rows = map(str.split, read_lines("wordnet-synonyms.txt.gz"))
        self._wordnet = {(part, lemma): synonyms for part, lemma, *synonyms in rows}
        self._reviewed = _read_reviewed()
        self._reviewed_words = {word for _, word in self._reviewed}
        self._ambiguous = {word for line in read_lines("ambiguous.txt") for word in line.split()}
        self._antonyms = {frozenset(line.split()) for line in read_lines("wordnet-antonyms.txt.gz")}
        self._expressions = {*read_lines("wordnet-expressions.txt.gz")}
        self._expressions.update(part.strip() for line in read_lines("expressions.txt") for part in line.split(","))

    def synonyms(self, context: Context) -> list[str]:
        """Inflected like the word. Where the reviewed list knows the word, it overrules WordNet."""
        key = (context.part, context.lemma or "")
        if key in self._reviewed or (_ANY, context.word) in self._reviewed or self.is_ambiguous(context):
            return self.reviewed(context)
        return _inflected([word for word in self._wordnet.get(key, []) if word not in self._ambiguous], context)

    def reviewed(self, context: Context) -> list[str]:
        """The substitutes that the reviewed list allows in these surroundings."""

        def allowed(part: str, word: str) -> list[str]:
            entries = self._reviewed.get((part, word), [])
            return [other for entry in entries if entry.applies(context) for other in entry.synonyms if other != word]

        return allowed(_ANY, context.word) + _inflected(allowed(context.part, context.lemma or ""), context)

    def has_reviewed(self, word: str) -> bool:
        """Whether the reviewed list knows some form of the word."""
        return not self._reviewed_words.isdisjoint(all_lemmas(word))

    def groups(self) -> list[list[str]]:
        """Each word of the reviewed list with its substitutes, whatever their conditions."""
        return [[word, *entry.synonyms] for (_, word), entries in self._reviewed.items() for entry in entries]

    def is_ambiguous(self, context: Context) -> bool:
        return context.word in self._ambiguous or context.lemma in self._ambiguous

    def are_opposites(self, first: str, second: str) -> bool:
        return any(frozenset(pair) in self._antonyms for pair in product(all_lemmas(first), all_lemmas(second)))

    def in_expression(self, context: Context) -> bool:
        """Whether the word is part of a fixed expression, inflected or not."""
        forms = [all_lemmas(word) for word in context.words]
        return any(
            " ".join(words) in self._expressions
            for size in range(2, _LONGEST_EXPRESSION + 1)
            for start in range(max(0, context.index - size + 1), min(context.index, len(forms) - size) + 1)
            for words in product(*forms[start : start + size])
        )


@cache
def load_thesaurus() -> Thesaurus:
    return Thesaurus()


def _inflected(lemmas: list[str], context: Context) -> list[str]:
    # Taggers confuse the past with the participle, so where the word could be either, so must its substitute.
    tags = {context.tag}
    if context.tag in ("VBD", "VBN") and inflect(context.lemma or "", "VBD") == inflect(context.lemma or "", "VBN"):
        tags = {"VBD", "VBN"}
    forms = ({inflect(lemma, tag) for tag in tags} for lemma in lemmas)
    return [form for found in forms if len(found) == 1 for form in found if form]


def _read_reviewed() -> dict[tuple[str, str], list[Entry]]:
    entries = defaultdict(list)
    part = _ANY
    for line in read_lines("reviewed.txt"):
        if line.startswith("["):
            part = line.strip("[]")
            continue
        words, *conditions = line.split(" | ")
        entry = Entry(words.replace(">", "").split(), **dict(condition.split(" ", 1) for condition in conditions))
        for word in words.partition(">")[0].split():
            entries[part, word].append(entry)
    return dict(entries)
