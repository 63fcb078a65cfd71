"""How much the first words of an explanation do, against the words that could have stood there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

# A rank is judged only where a word is left for it that has this share of the strongest word's effect.
_WORTH_RANKING = 0.1


class TopWords(NamedTuple):
    """By rank: the effect of the word there, and that of the word that belongs there, which is above 0."""

    shown: list[float]
    best: list[float]

    @property
    def shares(self) -> list[float]:
        """From -1 to 1."""
        return [max(-1.0, min(1.0, own / possible)) for own, possible in zip(self.shown, self.best, strict=True)]

    @property
    def total(self) -> float | None:
        """Their share together, from 0 to 1, which does not depend on their order."""
        return max(0.0, min(1.0, sum(self.shown) / sum(self.best))) if self.best else None

    @property
    def opposition(self) -> float:
        """The most that one of them does against the class, as a share of what the strongest word does for it."""
        return max(0.0, -min(self.shown) / self.best[0]) if self.best else 0.0


def tied_runs(order: Iterable[int], weights: Iterable[float]) -> Iterator[list[int]]:
    """The order, cut into runs of equal weight. A run that is not in text order was ordered on purpose."""
    for _, pairs in groupby(zip(order, weights, strict=True), key=lambda pair: pair[1]):
        run = [position for position, _ in pairs]
        yield from [run] if run == sorted(run) else ([position] for position in run)


def top_words(runs: Iterable[Sequence[int]], words: Sequence[str], effects: Sequence[float], count: int) -> TopWords:
    """A reader meets each word once, so ranks count distinct words. Tied words each get their mean effect."""
    shown: list[float] = []
    seen: set[str] = set()
    for run in runs:
        new: defaultdict[str, float] = defaultdict(float)
        for position in run:
            if words[position] not in seen:
                new[words[position]] += effects[position]
        shown += [fmean(new.values())] * len(new) if new else []
        seen.update(new)
    strongest = dict(sorted(zip(words, effects, strict=True), key=lambda pair: pair[1]))
    best = sorted(strongest.values(), reverse=True)
    judged = sum(possible > max(0.0, _WORTH_RANKING * best[0]) for possible in best[:count])
    return TopWords(shown[:judged], best[:judged])
