"""From an explanation to the ranking of words that stability compares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from auditkit.attack.perturb.edit import CUSTOM
from auditkit.attack.perturb.variant import Variant
from auditkit.explainers.base import Explanation


class Entry(NamedTuple):
    """A word as a reader is shown it. With another sign it is another entry, so it has not held its place."""

    word: str
    opposes: bool = False


Entries = Sequence[Entry]


def words_of(ranking: Entries) -> list[str]:
    """Return the ranking without its signs, as records hold it."""
    return [entry.word for entry in ranking]


@dataclass(frozen=True)
class Ranker:
    """Ranks the distinct case-folded words that an explanation shows, the largest weight of either sign first.

    A substitute stands under the word that it replaced, so an edit alone is no change of explanation. The paper
    compares the words as they are, and ignores their signs.
    """

    as_paper: bool = False

    def features(self, variant: Variant) -> list[str]:
        """Return each ranked unit's name. A sentence always keeps the original's name."""
        variant = variant.ranked
        keeps_own_name = self.as_paper and not variant.original.in_sentences
        originals = variant.original.words
        names = []
        for word, sources in zip(variant.document.words, variant.sources, strict=True):
            name = word if keeps_own_name or not sources else originals[sources[0]]
            names.append(name.casefold())
        return names

    def rank(self, variant: Variant, explanation: Explanation, order: Iterable[int] | None = None) -> list[Entry]:
        """Return the ranking for an explanation of the copy. `order` takes the place of the positions that it shows."""
        if order is None:
            order = explanation.order if self.as_paper and explanation.explicit_order is not None else explanation.shown
        features = self.features(variant)
        has_signs = explanation.claim == "signs" and not self.as_paper
        entries = (Entry(features[at], has_signs and bool(explanation.weights[at] < 0)) for at in order)
        return _distinct(entries)

    def comparable(self, variant: Variant, ranking: Entries, k: int) -> list[Entry]:
        """Return a ranking of the original or of the copy, in the words that both have.

        Words that an edit of form merged count as one. Punctuation that it added or dropped is left out, unless it was
        added and stands in the top k. What a user's own transformation inserts or deletes is a change.
        """
        if self.as_paper or not variant.edits or any(edit.kind == CUSTOM for edit in variant.edits):
            return list(ranking)
        variant = variant.ranked
        words = [word.casefold() for word in variant.original.words]
        merged = {words[at]: words[sources[0]] for sources in variant.sources for at in sources[1:]}
        in_original = set(words) - set(merged)
        in_copy = set(self.features(variant))
        kept = []
        for rank, entry in enumerate(ranking):
            word = merged.get(entry.word, entry.word)
            if word in in_copy and (word in in_original or rank < k):
                kept.append(Entry(word, entry.opposes))
        return _distinct(kept)


def _distinct(entries: Iterable[Entry]) -> list[Entry]:
    """Return each word once, at its best rank and with the sign that it has there."""
    first: dict[str, Entry] = {}
    for entry in entries:
        first.setdefault(entry.word, entry)
    return list(first.values())
