"""A mean over documents, with its interval. Every interval that auditkit shows comes from `mean_interval`."""

import math
from collections.abc import Iterable, Sequence

from scipy.special import stdtrit

from auditkit.values import Value

# Figures that are closer than this are equal but for rounding.
ROUNDING = 1e-9

Range = tuple[float, float]
UNBOUNDED: Range = (-math.inf, math.inf)


class Estimate(Value):
    """A mean over `n` documents. One document gives no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int


def mean_interval(
    values: Sequence[float], confidence: float = 0.95, within: Range = UNBOUNDED, extra_spread: float = 0.0
) -> Estimate | None:
    """The mean of the values with Student's t interval, cut to the range `within`. None without any values.

    `extra_spread` is added to the sum of squared deviations, which widens the interval of a small sample most.
    """
    size = len(values)
    if size == 0:
        return None
    mean = math.fsum(values) / size
    if size == 1:
        return Estimate(mean=mean, low=None, high=None, n=1)
    squares = math.fsum((value - mean) ** 2 for value in values) + extra_spread
    error = math.sqrt(squares / (size - 1) / size)
    reach = float(stdtrit(size - 1, (1 + confidence) / 2)) * error
    return Estimate(mean=mean, low=max(within[0], mean - reach), high=min(within[1], mean + reach), n=size)


def shared_confidence(confidence: float, intervals: int) -> float:
    """The confidence that each of so many intervals needs, for all to hold together with the given one."""
    return 1 - (1 - confidence) / max(intervals, 1)


def average(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None."""
    measured = [value for value in values if value is not None]
    return math.fsum(measured) / len(measured) if measured else None


def chance_rbo(words: int, p: float) -> float:
    """The expected RBO of two random rankings of the same words, whose expected agreement at depth d is d / words."""
    return (1 - p**words) / (words * (1 - p)) if words > 1 else 1.0
