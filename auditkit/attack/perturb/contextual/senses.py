"""How two words are related in WordNet, weighted by how often each has each of its senses.

`wordnet-senses.txt.gz` comes from scripts/derive_senses.py. A line is one sense:
`number|part of speech|topic|word:uses ...|wider senses|similar senses|opposite senses`. A star marks slang and slurs.
"""

from collections import defaultdict
from collections.abc import Container
from functools import cache, lru_cache
from typing import NamedTuple

from auditkit.attack.perturb.data import read_lines


class Sense(NamedTuple):
    # WordNet's lexicographer file, such as 8 for the parts of the body.
    topic: int
    words: tuple[str, ...]
    marked: tuple[str, ...]
    wider: tuple[int, ...]
    similar: tuple[int, ...]
    opposite: tuple[int, ...]


class Link(NamedTuple):
    """The shares of the word's and of the substitute's uses that stand in one relation to each other."""

    word: float
    substitute: float

    @property
    def strength(self) -> float:
        return (self.word * self.substitute) ** 0.5


class Kinship(NamedTuple):
    same: Link
    similar: Link
    # Adjectives that are similar to the same third one.
    cluster: Link
    wider: Link
    narrower: Link
    sibling: Link
    opposite: Link


class Senses:
    def __init__(self) -> None:
        self._senses: list[Sense] = []
        self._uses: defaultdict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for line in read_lines("wordnet-senses.txt.gz"):
            number, part, topic, members, *links = line.split("|")
            uses = dict(member.split(":") for member in members.split())
            for word, count in uses.items():
                self._uses[part, word][int(number)] = float(count.rstrip("*"))
            marked = tuple(word for word, count in uses.items() if count.endswith("*"))
            wider, similar, opposite = (tuple(map(int, link.split())) for link in links)
            self._senses.append(Sense(int(topic), tuple(uses), marked, wider, similar, opposite))
        self._ancestors = lru_cache(maxsize=16_384)(self._find_ancestors)

    def uses(self, part: str, lemma: str) -> float:
        """How often WordNet's sense-tagged corpus has the word, plus a little for each sense that it lacks."""
        return sum(self._uses.get((part, lemma), {}).values())

    def shares(self, part: str, lemma: str) -> dict[int, float]:
        total = self.uses(part, lemma)
        return {sense: count / total for sense, count in self._uses.get((part, lemma), {}).items()}

    def topic_share(self, part: str, lemma: str, topics: Container[int]) -> float:
        return sum(share for sense, share in self.shares(part, lemma).items() if self._senses[sense].topic in topics)

    def marked_share(self, part: str, lemma: str) -> float:
        """How often the word is slang, a slur, regional or archaic."""
        return sum(share for sense, share in self.shares(part, lemma).items() if lemma in self._senses[sense].marked)

    def relatives(self, part: str, lemma: str) -> set[str]:
        """The words that share a sense with this one, or have a similar sense."""
        senses = set(self.shares(part, lemma))
        senses.update(*(self._senses[sense].similar for sense in tuple(senses)))
        return {word for sense in senses for word in self._senses[sense].words} - {lemma}

    def kinship(self, part: str, lemma: str, other: str) -> Kinship:
        """Adverbs without a common sense are related as their adjectives are, since WordNet links few of them."""
        ours, theirs = self.shares(part, lemma), self.shares(part, other)
        if part == "ADV" and ours.keys().isdisjoint(theirs):
            first, second = self._adjective(lemma), self._adjective(other)
            if first and second:
                return self.kinship("ADJ", first, second)
        pairs = defaultdict(list)
        for a in ours:
            for b in theirs:
                pairs[self._relation(a, b)].append((a, b))
        return Kinship(
            *(
                Link(sum(ours[a] for a in dict(pairs[name])), sum(theirs[b] for b in {b for _, b in pairs[name]}))
                for name in Kinship._fields
            )
        )

    def _adjective(self, adverb: str) -> str | None:
        stems = (adverb[:-2], adverb[:-3] + "y", adverb[:-1] + "e", adverb[:-4], adverb[:-2] + "e")
        return next((stem for stem in stems if adverb.endswith("ly") and self.uses("ADJ", stem)), None)

    def _relation(self, a: int, b: int) -> str | None:
        """What the second sense is to the first."""
        first, second = self._senses[a], self._senses[b]
        if a == b:
            return "same"
        if b in first.similar or a in second.similar:
            return "similar"
        if any(self._poles(a).intersection(self._senses[pole].opposite) for pole in self._poles(b)):
            return "opposite"
        if not self._poles(a).isdisjoint(self._poles(b)):
            return "cluster"
        if b in self._ancestors(a):
            return "wider"
        if a in self._ancestors(b):
            return "narrower"
        return None if set(first.wider).isdisjoint(second.wider) else "sibling"

    def _poles(self, number: int) -> set[int]:
        """Most adjectives have an opposite only through the one that they are similar to: damp, wet, dry."""
        sense = self._senses[number]
        return {number} if sense.opposite else {number, *sense.similar}

    def _find_ancestors(self, number: int) -> frozenset[int]:
        found: set[int] = set()
        reached = set(self._senses[number].wider)
        while reached:
            found |= reached
            reached = {wider for sense in reached for wider in self._senses[sense].wider} - found
        return frozenset(found)


@cache
def load_senses() -> Senses:
    return Senses()
