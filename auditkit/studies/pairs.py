"""One row of a table set against another, on the documents that both measured."""

from collections.abc import Mapping
from statistics import fmean

from auditkit.metrics.intervals import Estimate, mean_interval

# One figure, by the document's row in the data.
ByDocument = Mapping[int, float]


def difference(first: ByDocument, second: ByDocument, confidence: float) -> Estimate | None:
    """Returns the mean of the first less the second, or None if they share no document."""
    return mean_interval([first[row] - second[row] for row in first if row in second], confidence)


def ratio(first: ByDocument, second: ByDocument, confidence: float) -> Estimate | None:
    """Returns the first's mean over the second's, or None if that is undefined.

    The interval comes from each document's first-order effect on the ratio, which is known as the delta method.
    """
    shared = [row for row in first if row in second]
    below = fmean(second[row] for row in shared) if shared else 0
    if below == 0:
        return None
    quotient = fmean(first[row] for row in shared) / below
    return mean_interval([quotient + (first[row] - quotient * second[row]) / below for row in shared], confidence)
