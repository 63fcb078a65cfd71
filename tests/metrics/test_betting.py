"""The confidence sequence against arithmetic, and its guarantee by simulation."""

import numpy as np
import pytest

from auditkit.metrics.betting import Betting

BETTING = Betting(0.95)


def test_equal_scores_rule_out_the_mean_at_which_the_stake_grew_fortyfold():
    low = BETTING.mean([0.9] * 20, (0, 1)).low
    risked, split = np.array([1, 0.7, 0.4, 0.15, 0.05]), np.array([0.45, 0.28, 0.17, 0.07, 0.03])
    assert split @ (1 + risked * (0.9 / low - 1)) ** 20 == pytest.approx(40)


def test_a_perfect_explainer_clears_three_quarters_within_the_fewest_documents_of_a_pass():
    assert BETTING.mean([1.0] * 12, (0, 1)).low < 0.75 <= BETTING.mean([1.0] * 15, (0, 1)).low


def test_a_ratio_weighs_documents_by_their_denominators_in_any_order():
    scores = [(0.9, 0.9), (-0.1, 0.1)] * 30
    estimate = BETTING.ratio(scores, (-1, 1))
    assert estimate.mean == pytest.approx(0.8) and 0.5 < estimate.low < 0.8 < estimate.high <= 1
    assert BETTING.ratio(sorted(scores), (-1, 1)) == estimate


def test_further_rules_share_the_chance_of_a_wrong_fail_and_not_that_of_a_wrong_pass():
    plain, wider = (each.mean([0.4, 0.6] * 10, (0, 1)) for each in (BETTING, BETTING.corrected(6)))
    assert wider.high > plain.high and wider.low == plain.low


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_scores_at_an_end_of_the_range(value):
    estimate = BETTING.mean([value] * 9, (0, 1))
    assert 0 <= estimate.low <= value <= estimate.high <= 1 and estimate.low < estimate.high


def test_looking_after_every_document_seldom_excludes_the_mean_of_a_skewed_score():
    # A bootstrap of the first ten excludes the true mean of 0.9 whenever all ten are 1: one time in three.
    draws = (np.random.default_rng(0).random((150, 60)) < 0.9).astype(float)
    wrong = sum(any(BETTING.mean(own[:n], (0, 1)).low > 0.9 for n in range(10, 61, 5)) for own in draws)
    assert wrong <= 7
