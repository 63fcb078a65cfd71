"""scikit-learn's balanced logistic regression, with one row per sample however many labels were drawn for it.

scikit-learn needs a row per label, which with many classes is most of an explanation's time. The loss, the solver and
its options are the same, so the coefficients are too.
"""

import numpy as np
from scipy.optimize import minimize

from auditkit.arrays import Floats, Ints

_LBFGS = {"maxiter": 300, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}


def balanced_mass(labels: Ints, similarity: Floats, classes: int) -> Floats:
    """Classes by samples: the weight of each pair in the loss. All classes that occur get the same total."""
    size = len(labels)
    tally = np.bincount((labels * size + np.arange(size)[:, None]).ravel(), minlength=classes * size)
    mass = tally.reshape(classes, size) * similarity
    totals = mass.sum(axis=1, keepdims=True)
    return mass * np.divide(totals.sum(), totals * np.count_nonzero(totals), np.zeros_like(totals), where=totals > 0)


def fit(design: Floats, mass: Floats) -> Floats:
    """Classes by columns. The design's last column is the intercept's. Of two classes, the first keeps zeros."""
    per_sample, total, observed = mass.sum(axis=0), mass.sum(), mass @ design
    coefficients = np.zeros_like(observed)
    free = slice(1 if len(mass) == 2 else 0, None)
    penalised = np.append(np.ones(design.shape[1] - 1), 0)

    def loss(flat: Floats) -> tuple[float, Floats]:
        coefficients[free] = flat.reshape(-1, design.shape[1])
        logits = coefficients @ design.T
        peak = logits.max(axis=0)
        odds = np.exp(logits - peak)
        norm = odds.sum(axis=0)
        shrink = coefficients * penalised
        value = per_sample @ (np.log(norm) + peak) + np.vdot(coefficients, shrink / 2 - observed)
        gradient = (odds[free] * (per_sample / norm)) @ design + (shrink - observed)[free]
        return value / total, gradient.ravel() / total

    found = minimize(loss, np.zeros(coefficients[free].size), jac=True, method="L-BFGS-B", options=_LBFGS)
    coefficients[free] = found.x.reshape(-1, design.shape[1])
    return coefficients
