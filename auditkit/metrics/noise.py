"""The final pair explained again, with seeds that the search never used."""

from collections.abc import Callable, Sequence
from itertools import permutations
from statistics import fmean
from typing import Generic, NamedTuple, TypeVar

from auditkit.metrics.similarity import Ranking

R = TypeVar("R", bound=Ranking)


class FreshCheck(NamedTuple, Generic[R]):
    """Mean similarities. Their losses do not add, so none is ever subtracted from another."""

    # Original with original, different seeds: the explainer's own noise.
    noise: float
    # Original with perturbed, the same seed: what the swaps alone do. One pair of seeds does not show it.
    paired: float | None
    # Original with perturbed, different seeds: what a user would meet.
    fresh: float
    # Of the pairs behind `fresh`, the one that agrees least, after its similarity.
    least_alike: tuple[float, R, R]


def fresh_check(originals: Sequence[R], perturbed: Sequence[R], similarity: Callable[[R, R], float]) -> FreshCheck[R]:
    """Both sequences have one ranking per seed, for two seeds or more."""
    different = list(permutations(range(len(originals)), 2))
    pairs = [(similarity(originals[i], perturbed[j]), originals[i], perturbed[j]) for i, j in different]
    return FreshCheck(
        noise=fmean(similarity(originals[i], originals[j]) for i, j in different),
        paired=fmean(similarity(*pair) for pair in zip(originals, perturbed, strict=True)),
        fresh=fmean(pair[0] for pair in pairs),
        least_alike=min(pairs, key=lambda pair: pair[0]),
    )


def one_pair_check(original: R, again: R, perturbed: R, similarity: Callable[[R, R], float]) -> FreshCheck[R]:
    """Each ranking has a seed of its own. That of `again` may be the search's, since no edit is set against it."""
    fresh = similarity(original, perturbed)
    return FreshCheck(similarity(original, again), None, fresh, (fresh, original, perturbed))
