"""A Gaussian process that guesses the model's level for any mask, from the answers so far.

Trying one move under three corruptions takes at least six passes. With guesses, every move can be tried, and the
passes go where the guess is least sure. What is learnt under one corruption also counts for the others.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from auditkit.arrays import Floats, Ints, Masks

# The variance of each part of `_likeness`: what all corruptions share, and what each has of its own.
# They were fitted by maximum likelihood to DistilBERT's answers on 14 training texts of SST-2 (Socher et al. 2013).
_SHARED = (0.08, 0.2, 0.0, 0.08, 0.13, 0.02)
_OWN = (0.04, 0.0, 0.22, 0.03, 0.16, 0.33)
# What no part explains.
NOISE = 0.01


class Surrogate:
    def __init__(self, masks: Masks, corruptions: Ints, levels: Floats) -> None:
        self._masks, self._corruptions = masks, corruptions
        self._centre, self.spread = float(levels.mean()), float(levels.std())
        self._factor = cho_factor(_kernel(masks, corruptions, masks, corruptions) + NOISE * np.eye(len(masks)), True)
        self._weights = cho_solve(self._factor, levels - self._centre)
        self._by_corruption = self._weights[:, None] * (corruptions[:, None] == np.unique(corruptions))

    def guess(self, masks: Masks) -> Floats:
        """Return the levels, with a row for each mask and a column for each corruption."""
        shared, own = _likeness(masks, self._masks)
        return self._centre + (shared @ self._weights)[:, None] + own @ self._by_corruption

    def doubt(self, masks: Masks, corruptions: Ints) -> Floats:
        """Return the covariance of the guesses, in units of `spread` squared."""
        cross = _kernel(self._masks, self._corruptions, masks, corruptions)
        explained = solve_triangular(self._factor[0], cross, lower=True)
        return _kernel(masks, corruptions, masks, corruptions) - explained.T @ explained


def _kernel(first: Masks, first_corruptions: Ints, second: Masks, second_corruptions: Ints) -> Floats:
    shared, own = _likeness(first, second)
    return shared + own * (first_corruptions[:, None] == second_corruptions)


def _likeness(first: Masks, second: Masks) -> tuple[Floats, Floats]:
    """How alike the model's answers to two masks are expected to be, by the units that both keep."""
    a, b, units = (~first).astype(float), (~second).astype(float), first.shape[1]
    both, in_a, in_b = a @ b.T, a.sum(axis=1)[:, None], b.sum(axis=1)
    # The halves keep the empty text's likeness defined.
    norm = np.sqrt((in_a + 0.5) * (in_b + 0.5))
    cosine, differing = (both + 0.5) / norm, (in_a + in_b - 2 * both) / units
    parts = (
        1.0,
        # Units add up; or, as under attention, are averaged.
        1 - 2 * differing,
        cosine,
        # They act together: as neighbours, or anywhere.
        (a[:, 1:] * a[:, :-1]) @ (b[:, 1:] * b[:, :-1]).T / norm,
        np.exp(-3 * differing),
        # The amount of corruption has an effect by itself.
        np.exp(-8 * ((in_a - in_b) / units) ** 2),
    )
    shared, own = (
        np.asarray(sum(share * part for share, part in zip(shares, parts, strict=True))) for shares in (_SHARED, _OWN)
    )
    return shared, own
