"""The bundled knowledge of words: WordNet's synonyms, opposites and expressions, and the reviewed list."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.data import read_lines, read_rows
from auditkit.attack.perturb.inflection import all_lemmas, has_one_past, inflect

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


def _read_reviewed() -> tuple[dict[tuple[str, str], list[Entry]], set[tuple[str, str]], dict[str, set[str]]]:
    """Gives the entries by part of speech and word, each word with each substitute, and those pairs both ways."""
    entries, pairs, near = defaultdict(list), set(), defaultdict(set)
    part = _ANY
    for line in read_lines("reviewed.txt"):
        if line.startswith("["):
            part = line.strip("[]")
            continue
        words, *conditions = line.split(" | ")
        entry = Entry(words.replace(">", "").split(), **dict(condition.split(" ", 1) for condition in conditions))
        for word in words.partition(">")[0].split():
            entries[part, word].append(entry)
            near[word].update(entry.synonyms)
            for other in entry.synonyms:
                pairs.add((word, other))
                near[other].add(word)
    return entries, pairs, near


_REVIEWED, REVIEWED_PAIRS, _NEAR = _read_reviewed()
_WORDNET = {(part, lemma): others for part, lemma, *others in read_rows("wordnet-synonyms.txt.gz")}
_AMBIGUOUS = set().union(*read_rows("ambiguous.txt"))
_ANTONYMS = set(map(frozenset, read_rows("wordnet-antonyms.txt.gz")))
_EXPRESSIONS = {*read_lines("wordnet-expressions.txt.gz"), *", ".join(read_lines("expressions.txt")).split(", ")}


def synonyms(context: Context) -> list[str]:
    """The word's synonyms, inflected like it. Where the reviewed list knows the word, it overrules WordNet."""
    key = (context.part, context.lemma)
    if key in _REVIEWED or (_ANY, context.word) in _REVIEWED or is_ambiguous(context):
        return reviewed(context)
    return _inflected([word for word in _WORDNET.get(key, []) if word not in _AMBIGUOUS], context)


def reviewed(context: Context) -> list[str]:
    """The substitutes that the reviewed list allows in these surroundings."""

    def allowed(part: str, word: str) -> list[str]:
        entries = _REVIEWED.get((part, word), [])
        return [other for entry in entries if entry.applies(context) for other in entry.synonyms if other != word]

    return allowed(_ANY, context.word) + _inflected(allowed(context.part, context.lemma), context)


def has_reviewed(word: str) -> bool:
    """Whether the reviewed list knows some form of the word, and so pairs it with itself."""
    return any((lemma, lemma) in REVIEWED_PAIRS for lemma in all_lemmas(word))


def listed_near(*words: str) -> set[str]:
    """These words, and all that the reviewed list pairs with one of them, in either direction."""
    return set(words).union(*(_NEAR.get(word, ()) for word in words))


def is_ambiguous(context: Context) -> bool:
    return context.word in _AMBIGUOUS or context.lemma in _AMBIGUOUS


def are_opposites(first: str, second: str) -> bool:
    return any(frozenset(pair) in _ANTONYMS for pair in product(all_lemmas(first), all_lemmas(second)))


def in_expression(context: Context) -> bool:
    """Whether the word is part of a fixed expression, inflected or not."""
    forms = [all_lemmas(word) for word in context.words]
    return any(
        " ".join(words) in _EXPRESSIONS
        for size in range(2, _LONGEST_EXPRESSION + 1)
        for start in range(max(0, context.index - size + 1), min(context.index, len(forms) - size) + 1)
        for words in product(*forms[start : start + size])
    )


def _inflected(lemmas: list[str], context: Context) -> list[str]:
    if context.may_be_either_past():
        lemmas = list(filter(has_one_past, lemmas))
    forms = (inflect(lemma, context.tag) for lemma in lemmas)
    return [form for form in forms if form]
