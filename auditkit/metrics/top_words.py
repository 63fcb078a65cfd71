"""How much the first words of an explanation do, against the words that could have stood there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import fmean

# A rank is judged only where a word is left for it that has this share of the strongest word's effect.
_WORTH_RANKING = 0.1


def tied_runs(order: Iterable[int], weights: Iterable[float]) -> Iterator[list[int]]:
    """The order, cut into runs of equal weight. A run that is not in text order was ordered on purpose."""
    for _, pairs in groupby(zip(order, weights, strict=True), key=lambda pair: pair[1]):
        run = [position for position, _ in pairs]
        yield from [run] if run == sorted(run) else ([position] for position in run)


def rank_scores(runs: Iterable[Sequence[int]], words: Sequence[str], effects: Sequence[float]) -> list[float]:
    """For each rank: the effect of the word there, as a share of that of the word that belongs there, from -1 to 1.

    A reader meets each word once, so ranks count distinct words. Tied words each get their mean effect.
    """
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
    return [
        max(-1.0, min(1.0, effect / possible))
        for effect, possible in zip(shown, best, strict=True)
        if possible > max(0.0, _WORTH_RANKING * best[0])
    ]
