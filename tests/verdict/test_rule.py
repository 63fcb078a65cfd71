"""The rule's error rates, in a seeded simulation of audits that stop early."""

import numpy as np
import pytest

from auditkit.metrics.intervals import Estimate
from auditkit.settings.audit import VerdictSettings
from auditkit.verdict.rule import SCORES, decide, estimate_of, planned_counts

LIMITS = VerdictSettings()
AUDITS, CAP = 1500, 60
THRESHOLDS = [getattr(LIMITS, name) for name in SCORES]


def simulate(scores, threshold):
    """Each audit's outcome, and the documents that it took."""
    outcomes, documents = [], []
    for row in scores.tolist():
        for count in planned_counts(LIMITS.min_documents, CAP):
            outcome = decide(estimate_of(row[:count], LIMITS.confidence, (-1, 1)), threshold)
            if outcome != "inconclusive":
                break
        outcomes.append(outcome)
        documents.append(count)
    return np.array(outcomes), np.array(documents)


def two_points(mean, low, high):
    return np.where(np.random.default_rng(1).random((AUDITS, CAP)) < (mean - low) / (high - low), high, low)


def skewed(mean, spread):
    size = mean * (1 - mean) / spread**2 - 1
    return np.random.default_rng(2).beta(mean * size, (1 - mean) * size, (AUDITS, CAP))


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_a_score_just_below_the_threshold_seldom_passes(threshold):
    mean = threshold - 0.05
    kinds = [skewed(mean, 0.2), skewed(mean, 0.35), *(two_points(mean, 0, high) for high in (mean + 0.15, 0.85, 1))]
    assert max((simulate(scores, threshold)[0] == "pass").mean() for scores in kinds) <= 0.05


@pytest.mark.parametrize("threshold", THRESHOLDS)
def test_a_score_just_above_the_threshold_seldom_fails(threshold):
    mean = threshold + 0.05
    kinds = [skewed(mean, 0.2), skewed(mean, 0.35), *(two_points(mean, low, 1) for low in (mean - 0.15, 0.3, 0))]
    assert max((simulate(scores, threshold)[0] == "fail").mean() for scores in kinds) <= 0.05


@pytest.mark.parametrize("threshold", THRESHOLDS)
@pytest.mark.parametrize(("side", "outcome"), [(1, "pass"), (-1, "fail")])
def test_a_score_that_is_clear_of_the_threshold_is_settled_soon(threshold, side, outcome):
    mean = threshold + 0.1 * side
    for scores in (skewed(mean, 0.2), two_points(mean, mean - 0.2, mean + 0.2)):
        assert (simulate(scores, threshold)[0] == outcome).mean() >= 0.9
    assert np.median(simulate(skewed(threshold + 0.15 * side, 0.15), threshold)[1]) <= 20


@pytest.mark.parametrize(
    ("low", "mean", "high", "outcome"),
    [
        (0.7, 0.8, 0.9, "pass"),
        (0.69, 0.8, 0.91, "inconclusive"),
        (0.6, 0.655, 0.71, "fail"),
        (0.6, 0.665, 0.73, "inconclusive"),
        (0.69, 0.7, 0.71, "inconclusive"),
        (None, 0.1, None, "inconclusive"),
    ],
)
def test_known_outcomes(low, mean, high, outcome):
    assert decide(Estimate(mean=mean, low=low, high=high, n=20), 0.7) == outcome


def test_the_planned_counts_end_at_the_cap():
    assert list(planned_counts(15, 200)) == [15, 20, 30, 45, 60, 90, 135, 200]
    assert list(planned_counts(40, 50)) == [40, 45, 50]
    assert list(planned_counts(15, 7)) == [7]
