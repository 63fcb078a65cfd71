"""How alike two explanations are. A ranking lists distinct features, best first, and a similarity runs from 0 to 1."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from math import acos, log, pi

import numpy as np
from scipy.optimize import brentq
from scipy.stats import kendalltau, spearmanr

from auditkit.arrays import Floats

Ranking = Sequence[Hashable]


def rbo(first: Ranking, second: Ranking, p: float) -> float:
    """Rank-biased overlap in Webber's extrapolated form for uneven lists. An empty one agrees with nothing."""
    short, long = sorted((first, second), key=len)
    if not short:
        return 0.0
    if list(short) == list(long):
        return 1.0
    place = {feature: rank for rank, feature in enumerate(long)}
    # A shared feature counts from the depth at which both lists have reached it.
    joins = [max(rank, place[feature]) for rank, feature in enumerate(short) if feature in place]
    overlap = np.bincount(np.array(joins, dtype=int), minlength=len(long)).cumsum()
    depth = np.arange(1, len(long) + 1)
    agreement = (overlap + np.maximum(depth - len(short), 0) * overlap[len(short) - 1] / len(short)) / depth
    return float(np.clip((1 - p) * (p ** (depth - 1) * agreement).sum() + p ** len(long) * agreement[-1], 0, 1))


def top_mass(k: int, p: float) -> float:
    """The share of RBO's weight that lies on the first k ranks."""
    return 1 - p ** (k - 1) + k * (1 - p) / p * (log(1 / (1 - p)) - sum(p**i / i for i in range(1, k)))


def persistence(k: int, mass: float) -> float:
    """The p that puts this share of RBO's weight on the first k ranks."""
    return float(brentq(lambda p: top_mass(k, p) - mass, 1e-9, 1 - 1e-12))


def jaccard(first: Ranking, second: Ranking, k: int) -> float:
    tops = set(first[:k]), set(second[:k])
    return len(tops[0] & tops[1]) / len(tops[0] | tops[1]) if tops[0] | tops[1] else 1.0


def absolute_change(base: Ranking, other: Ranking, k: int) -> int:
    """XAIFooler's ABS: how far the base's top k moved in all."""
    ranks = _ranks(base[:k], other, missing=max(len(base), len(other)))
    return sum(abs(rank - before) for before, rank in enumerate(ranks))


def intersection(base: Ranking, other: Ranking, k: int) -> float:
    """XAIFooler's INS: the share of the base's top k that stayed there."""
    return len(set(base[:k]) & set(other[:k])) / min(k, len(base)) if base else 0.0


def centre_shift(base: Floats, other: Floats) -> float:
    """LOM: the shift of the position where the absolute weights reach half their sum, as a share of the room there."""
    totals = np.abs([base, other]).cumsum(axis=1)
    before, after = (int(np.searchsorted(each, each[-1] / 2)) for each in totals)
    room = before if after < before else len(base) - 1 - before
    return abs(after - before) / max(room, 1)


def angular(cosine: float) -> float:
    """1 − arccos/π, the similarity of two texts that the paper reports."""
    return 1 - acos(max(-1.0, min(1.0, cosine))) / pi


def _ranks(features: Ranking, ranking: Ranking, missing: int) -> list[int]:
    return [ranking.index(feature) if feature in ranking else missing for feature in features]


def _correlation(measure: Callable[..., Sequence[float]], first: Ranking, second: Ranking, k: int) -> float:
    """Return how the full ranks of both top-k sets correlate. A negative or undefined correlation counts as 0."""
    features, missing = list(dict.fromkeys([*first[:k], *second[:k]])), max(len(first), len(second))
    before, after = _ranks(features, first, missing), _ranks(features, second, missing)
    if before == after:
        return 1.0
    if len(set(before)) == 1 or len(set(after)) == 1:
        return 0.0
    return max(0.0, float(measure(before, after)[0]))


kendall, spearman = partial(_correlation, kendalltau), partial(_correlation, spearmanr)
