"""Intervals that stay valid however often they are looked at (Waudby-Smith and Ramdas 2024).

A bettor stakes on each document's score lying above a candidate mean. If the true mean is no higher, the chance that
the stake ever grows 1/α-fold is at most α, whatever the skew. So the candidates on which it has are ruled out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from auditkit.arrays import Floats
from auditkit.metrics.intervals import Estimate, Range, Score

# The stake is split among bettors who each risk a fixed share of what they have. Most goes to the boldest, who wins
# soonest where the scores vary little. The cautious ones outlast any bad document.
_RISKED = np.array([1.0, 0.7, 0.4, 0.15, 0.05])
_SPLIT = np.array([0.45, 0.28, 0.17, 0.07, 0.03])
# Of the chance of a wrong fail, the main figure gets this share, and the further rules divide the rest.
_MAIN_SHARE = 2 / 3
_EDGE = 1e-9


@dataclass(frozen=True)
class Betting:
    """Used like `Bootstrap`, for scores within a known range whose denominators are at most 1."""

    confidence: float
    fail_share: float = _MAIN_SHARE
    # For a forecast: count each document this many times.
    repeats: float = 1.0

    def corrected(self, comparisons: int) -> "Betting":
        """For that many further rules, any of which can give a fail."""
        return replace(self, fail_share=(1 - _MAIN_SHARE) / max(comparisons, 1))

    def mean(self, values: Sequence[float], within: Range) -> Estimate | None:
        return self.ratio([(value, 1.0) for value in values], within)

    def ratio(self, scores: Sequence[Score], within: Range) -> Estimate | None:
        if not scores:
            return None
        # Sorted, so that the order of the documents changes nothing.
        above, below = np.array(sorted(scores), dtype=np.float64).T
        centre, (least, most), chance = float(above.sum() / below.sum()), within, (1 - self.confidence) / 2
        low = least + self._reach(above - least * below, below, centre - least, chance)
        high = most - self._reach(most * below - above, below, most - centre, chance * self.fail_share)
        return Estimate(mean=centre, low=min(low, centre), high=max(high, centre), n=len(scores))

    def _reach(self, distances: Floats, weights: Floats, centre: float, chance: float) -> float:
        """The least mean distance from an end of the range that is not ruled out."""

        def surplus(mean: float) -> float:
            payoffs = 1 + _RISKED[:, None] * (distances / mean - weights)
            wealth = self.repeats * np.log(np.maximum(payoffs, np.finfo(float).tiny)).sum(axis=1)
            return float(np.logaddexp.reduce(wealth + np.log(_SPLIT)) + np.log(chance))

        return brentq(surplus, _EDGE, centre, xtol=_EDGE) if centre > _EDGE and surplus(_EDGE) > 0 else 0.0
