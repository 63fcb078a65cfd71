"""XAIFooler's ABS, INS and RC, and the distances that its two baselines maximise."""

import numpy as np

from auditkit.arrays import Floats
from auditkit.metrics.similarity import Ranking, ranks_of, spearman


def absolute_change(base: Ranking, other: Ranking, k: int) -> int:
    """ABS: how far the base's top k moved in all."""
    ranks = ranks_of(base[:k], other, missing=max(len(base), len(other)))
    return sum(abs(rank - before) for before, rank in enumerate(ranks))


def intersection(base: Ranking, other: Ranking, k: int) -> float:
    """INS: the share of the base's top k that stayed there."""
    return len(set(base[:k]) & set(other[:k])) / min(k, len(base)) if base else 0.0


def rank_change(base: Ranking, other: Ranking, k: int) -> float:
    """RC: 0 for the same order of the top features, 1 for an unrelated or reversed one."""
    return 1 - spearman(base, other, k)


def centre_of_mass(weights: Floats) -> int:
    """The position at which the cumulative absolute weight reaches half."""
    cumulative = np.abs(weights).cumsum()
    return int(np.searchsorted(cumulative, cumulative[-1] / 2))


def centre_shift(base: Floats, other: Floats) -> float:
    """LOM: the shift of the centre of mass, as a share of the room in that direction."""
    before, after = centre_of_mass(base), centre_of_mass(other)
    return abs(after - before) / (before if after < before else len(base) - 1 - before) if after != before else 0.0
