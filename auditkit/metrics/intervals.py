"""Bootstrap intervals over documents."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from auditkit.arrays import Floats
from auditkit.values import Value

RESAMPLES = 4000
# Figures that are closer than this are equal but for rounding.
ROUNDING = 1e-9
# Further out, too few resamples lie in a tail to place it, and Student's t carries the interval the rest of the way.
_FURTHEST_PERCENTILE = 0.99
_CELLS_PER_BATCH = 4_000_000

Range = tuple[float, float]
UNBOUNDED: Range = (-math.inf, math.inf)
# A document's score as numerator and denominator, so that documents pool as a ratio of sums. A mean has 1 below.
Score = tuple[float, float]


class Estimate(Value):
    """A figure over `n` documents. One document gives no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True)
class Bootstrap:
    """Percentile intervals, widened by Student's t over the normal: plain ones are too narrow for few documents."""

    confidence: float
    seed: int

    def corrected(self, comparisons: int) -> "Bootstrap":
        """Intervals of which all `comparisons` hold at once with this confidence (Bonferroni)."""
        return replace(self, confidence=1 - (1 - self.confidence) / max(comparisons, 1))

    def mean(self, values: Sequence[float], within: Range = UNBOUNDED) -> Estimate | None:
        return self._estimate([(value,) for value in values], _mean, within)

    def ratio(self, scores: Sequence[Score], within: Range = UNBOUNDED) -> Estimate | None:
        return self._estimate(scores, _ratio, within)

    def difference(self, pairs: Sequence[tuple[Score, Score]], within: Range = UNBOUNDED) -> Estimate | None:
        """The first's pooled score less the second's, with both drawn from the same documents."""
        widest = within[1] - within[0]
        return self._estimate([(*first, *second) for first, second in pairs], _difference, (-widest, widest))

    def _estimate(
        self, rows: Sequence[tuple[float, ...]], statistic: Callable[..., Floats], within: Range
    ) -> Estimate | None:
        n = len(rows)
        if n == 0:
            return None
        # Sorted, so that the order of the documents changes nothing.
        columns = tuple(np.array(sorted(rows), dtype=np.float64).T)
        centre = float(statistic(*columns, axis=-1))
        if n == 1:
            return Estimate(mean=centre, low=None, high=None, n=1)
        level = min(self.confidence, _FURTHEST_PERCENTILE)
        low, high = stats.bootstrap(
            columns,
            statistic,
            paired=True,
            method="percentile",
            confidence_level=level,
            n_resamples=RESAMPLES,
            batch=max(1, _CELLS_PER_BATCH // n),
            rng=np.random.default_rng(self.seed),
        ).confidence_interval
        quantiles = stats.t.ppf((1 + self.confidence) / 2, n - 1) / stats.norm.ppf((1 + level) / 2)
        stretch = quantiles * math.sqrt(n / (n - 1))
        return Estimate(
            mean=centre,
            low=min(centre, max(within[0], centre + (low - centre) * stretch)),
            high=max(centre, min(within[1], centre + (high - centre) * stretch)),
            n=n,
        )


def _mean(values: Floats, axis: int) -> Floats:
    return values.mean(axis)


def _ratio(above: Floats, below: Floats, axis: int) -> Floats:
    return above.sum(axis) / below.sum(axis)


def _difference(above: Floats, below: Floats, other_above: Floats, other_below: Floats, axis: int) -> Floats:
    return _ratio(above, below, axis) - _ratio(other_above, other_below, axis)


def pooled(scores: Sequence[Score]) -> float | None:
    return math.fsum(above for above, _ in scores) / math.fsum(below for _, below in scores) if scores else None


def average(values: Iterable[float | None]) -> float | None:
    """The mean of those that were measured."""
    measured = [value for value in values if value is not None]
    return math.fsum(measured) / len(measured) if measured else None


def chance_rbo(words: int, p: float) -> float:
    """The expected RBO of two random rankings of the same words, whose expected agreement at depth d is d / words."""
    return (1 - p**words) / (words * (1 - p)) if words > 1 else 1.0
