"""The mathematics of the curves."""

import numpy as np

from auditkit.arrays import Floats, Ints, Masks

# A multi-label model predicts a label from this probability on.
PRESENT = 0.5


def curve_masks(order: Ints, counts: Ints | None = None) -> Masks:
    """Return masks of the order's first 0 to N units, or of so many as each of `counts`."""
    return np.argsort(order) < (np.arange(len(order) + 1) if counts is None else counts)[:, None]


def sparse_counts(units: int, steps: int) -> Ints:
    """Return about `steps` points to measure. They crowd at the ends, where a curve bends most."""
    lower = np.round(units * (1 - np.cos(np.linspace(0, np.pi / 2, steps // 2 + 1))) / 2).astype(int)
    return np.union1d(lower, units - lower)


def filled_in(counts: Ints, scores: Floats) -> Floats:
    """Return all N + 1 points of a curve, with straight lines between the measured ones."""
    return np.interp(np.arange(counts[-1] + 1), counts, scores)


def area(curve: Floats) -> float:
    """Return the area under a curve that runs from 0 to 1, by the trapezoid rule."""
    return float(np.trapezoid(curve) / (len(curve) - 1))


def srg(mif_curve: Floats, lif_curve: Floats) -> float:
    """Return the area between the curves, with the sign of the paper's tables. Its Eq. 3 and 6 print the other."""
    return area(lif_curve) - area(mif_curve)


def score_at(curve: Floats, percent: int) -> float:
    """p@K: the score once K% of the units, rounded up, are corrupted."""
    return float(curve[-(-(len(curve) - 1) * percent // 100)])


def first_flip(predictions: Ints) -> int | None:
    """CFC: the first step at which the predicted class is no longer the whole text's."""
    changed = np.flatnonzero(predictions != predictions[0])
    return int(changed[0]) if len(changed) else None
