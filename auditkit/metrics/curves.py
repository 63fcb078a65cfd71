"""The mathematics of the curves."""

import numpy as np

from auditkit.arrays import Floats, Ints, Masks

# A multi-label model predicts a label from this probability on.
PRESENT = 0.5


def curve_masks(order: Ints, counts: Ints | None = None) -> Masks:
    """The first 0 to N units of the order corrupted, or only so many as each of `counts`."""
    return np.argsort(order) < (np.arange(len(order) + 1) if counts is None else counts)[:, None]


def sparse_counts(units: int, steps: int) -> Ints:
    """About so many points of a curve. They crowd at both ends, where it bends most."""
    lower = np.round(units * (1 - np.cos(np.linspace(0, np.pi / 2, steps // 2 + 1))) / 2).astype(int)
    return np.union1d(lower, units - lower)


def filled_in(counts: Ints, scores: Floats) -> Floats:
    """All N + 1 points, with straight lines between the measured ones."""
    return np.interp(np.arange(counts[-1] + 1), counts, scores)


def area(curve: Floats) -> float:
    """By the trapezoid rule on [0, 1]."""
    return float(np.trapezoid(curve) / (len(curve) - 1))


def srg(mif_curve: Floats, lif_curve: Floats) -> float:
    """The paper's Eq. 3 and 6 print the opposite sign; its tables have this one."""
    return area(lif_curve) - area(mif_curve)


def score_at(curve: Floats, percent: int) -> float:
    """p@K: the score once K% of the units, rounded up, are corrupted."""
    return float(curve[-(-(len(curve) - 1) * percent // 100)])


def first_flip(predictions: Ints) -> int | None:
    """CFC: the first step at which the predicted class is no longer the whole text's."""
    changed = np.flatnonzero(predictions != predictions[0])
    return int(changed[0]) if len(changed) else None
