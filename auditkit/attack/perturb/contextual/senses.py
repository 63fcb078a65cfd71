"""How two words are related in WordNet, weighted by how often each has each of its senses.

`wordnet-senses.txt.gz` comes from scripts/derive_senses.py. A line is one sense:
`number|part of speech|topic|word:uses ...|wider senses|similar senses|opposite senses`. A star marks slang and slurs.
"""

from collections import defaultdict
from collections.abc import Container
from functools import cache
from itertools import product
from typing import NamedTuple

from auditkit.attack.perturb.data import read_lines


class Sense(NamedTuple):
    # WordNet's lexicographer file, such as 8 for the parts of the body.
    topic: int
    # Each word of the sense, and whether it is marked in it.
    words: dict[str, bool]
    wider: tuple[int, ...]
    similar: tuple[int, ...]
    opposite: tuple[int, ...]


class Kinship(NamedTuple):
    """For each relation, the geometric mean of the shares of the two words' uses that stand in it to each other."""

    # The first word's own share of the first relation.
    same_share: float = 0
    same: float = 0
    similar: float = 0
    wider: float = 0
    narrower: float = 0
    sibling: float = 0
    opposite: float = 0

    @property
    def apart(self) -> float:
        """How clearly WordNet tells the two words apart."""
        return max(self.wider, self.narrower, self.sibling)


class Senses:
    def __init__(self) -> None:
        self._senses: list[Sense] = []
        self._uses: defaultdict[tuple[str, str], dict[int, float]] = defaultdict(dict)
        for line in read_lines("wordnet-senses.txt.gz"):
            number, part, topic, members, *links = line.split("|")
            words = {}
            for word, count in (member.split(":") for member in members.split()):
                self._uses[part, word][int(number)] = float(count.rstrip("*"))
                words[word] = count.endswith("*")
            self._senses.append(Sense(int(topic), words, *(tuple(map(int, link.split())) for link in links)))
        self._ancestors = cache(self._find_ancestors)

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
        return sum(share for sense, share in self.shares(part, lemma).items() if self._senses[sense].words[lemma])

    def relatives(self, part: str, lemma: str) -> set[str]:
        """The words that share a sense with this one, or have a similar sense."""
        senses = set(self.shares(part, lemma))
        senses.update(*(self._senses[sense].similar for sense in tuple(senses)))
        return {word for sense in senses for word in self._senses[sense].words} - {lemma}

    def kinship(self, part: str, lemma: str, other: str) -> Kinship:
        """How the second word's senses are related to the first's."""
        ours, theirs = self.shares(part, lemma), self.shares(part, other)
        firsts: defaultdict[str, dict[int, float]] = defaultdict(dict)
        seconds: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for a, b in product(ours, theirs):
            relation = self._relation(a, b)
            firsts[relation][a], seconds[relation][b] = ours[a], theirs[b]
        strengths = {name: (sum(firsts[name].values()) * sum(seconds[name].values())) ** 0.5 for name in firsts if name}
        return Kinship(sum(firsts["same"].values()), **strengths)

    def _relation(self, a: int, b: int) -> str:
        """What the second sense is to the first, or "" if it is nothing."""
        first, second = self._senses[a], self._senses[b]
        if a == b:
            return "same"
        if b in first.similar or a in second.similar:
            return "similar"
        if any(self._poles(a).intersection(self._senses[pole].opposite) for pole in self._poles(b)):
            return "opposite"
        # Two senses that are similar to the same third one are not told apart.
        if not self._poles(a).isdisjoint(self._poles(b)):
            return ""
        if b in self._ancestors(a):
            return "wider"
        if a in self._ancestors(b):
            return "narrower"
        return "" if set(first.wider).isdisjoint(second.wider) else "sibling"

    def _poles(self, number: int) -> set[int]:
        """Most adjectives have an opposite only through the one that they are similar to: damp, wet, dry."""
        sense = self._senses[number]
        return {number} if sense.opposite else {number, *sense.similar}

    def _find_ancestors(self, number: int) -> set[int]:
        wider = self._senses[number].wider
        return set(wider).union(*map(self._ancestors, wider))


load_senses = cache(Senses)
