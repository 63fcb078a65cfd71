from itertools import permutations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from auditkit.metrics.intervals import chance_rbo, mean_interval, shared_confidence
from auditkit.metrics.similarity import rbo


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_the_interval_is_students(confidence):
    values = np.random.default_rng(0).normal(size=12)
    found = mean_interval(values.tolist(), confidence)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(confidence))


def test_extra_spread_keeps_equal_values_from_proving_much():
    # t(0.975, 9) is 2.262, and the standard error is the root of 0.9 / 9 / 10.
    assert mean_interval([0.5] * 10, extra_spread=0.9).high == pytest.approx(0.7262, abs=1e-4)


def test_no_document_gives_no_figure_and_one_gives_no_interval():
    assert mean_interval([]) is None
    assert (mean_interval([0.3]).mean, mean_interval([0.3]).low) == (0.3, None)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_an_interval_holds_its_mean_stays_in_range_and_ignores_order(values):
    found = mean_interval(values, within=(0, 1))
    assert 0 <= found.low <= found.mean <= found.high <= 1
    assert mean_interval(values[::-1], within=(0, 1)) == found


def test_intervals_share_the_chance_of_an_error():
    assert shared_confidence(0.95, 5) == pytest.approx(0.99)


def test_chance_is_the_mean_rbo_over_all_orders():
    assert chance_rbo(4, 0.75) == pytest.approx(fmean(rbo("abcd", order, 0.75) for order in permutations("abcd")))
