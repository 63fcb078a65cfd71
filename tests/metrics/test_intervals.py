import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from auditkit.metrics.intervals import Bootstrap, chance_rbo
from auditkit.metrics.similarity import rbo

BOOTSTRAP = Bootstrap(0.95, seed=1)


@pytest.mark.parametrize("n", [8, 40, 400])
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.9995])
def test_on_normal_data_the_interval_is_students(n, confidence):
    values = stats.norm.ppf((np.arange(n) + 0.5) / n)
    estimate = Bootstrap(confidence, seed=1).mean(values.tolist())
    expected = stats.ttest_1samp(values, 0).confidence_interval(confidence)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), rel=0.08)


def test_the_interval_of_a_ratio_covers_the_truth_as_often_as_it_says():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(300):
        ceilings = rng.uniform(0.1, 0.9, 30)
        estimate = BOOTSTRAP.ratio(list(zip(ceilings * rng.beta(6, 2, 30), ceilings, strict=True)))
        covered += estimate.low <= 0.75 <= estimate.high
    assert 0.92 <= covered / 300 <= 0.98


def test_a_ratio_is_of_sums_so_a_tiny_ceiling_cannot_swamp_it():
    assert BOOTSTRAP.ratio([(0.4, 0.5), (-0.001, 0.001)]).mean == pytest.approx(0.399 / 0.501)


def test_pairing_finds_a_small_shift_that_separate_intervals_miss():
    values = np.linspace(0, 0.9, 30)
    first, second = BOOTSTRAP.mean((values + 0.02).tolist()), BOOTSTRAP.mean(values.tolist())
    paired = BOOTSTRAP.difference([((value + 0.02, 1), (value, 1)) for value in values])
    assert first.low < second.high
    assert (paired.low, paired.high) == pytest.approx((0.02, 0.02))


def test_correction_divides_the_error_rate():
    assert BOOTSTRAP.corrected(10).confidence == pytest.approx(0.995)


def test_no_document_gives_no_figure_and_one_gives_no_interval():
    assert BOOTSTRAP.mean([]) is None
    assert BOOTSTRAP.mean([0.3]).model_dump() == {"mean": 0.3, "low": None, "high": None, "n": 1}


@given(st.lists(st.floats(0, 1), min_size=2, max_size=12), st.randoms())
def test_an_interval_holds_its_mean_stays_in_range_and_ignores_order(values, random):
    estimate = BOOTSTRAP.mean(values, (0, 1))
    assert 0 <= estimate.low <= estimate.mean <= estimate.high <= 1
    assert BOOTSTRAP.mean(random.sample(values, len(values)), (0, 1)) == estimate


@pytest.mark.parametrize("words", [1, 2, 5])
def test_chance_is_the_mean_rbo_over_all_orders(words):
    base = list("abcde"[:words])
    expected = np.mean([rbo(base, list(order), 0.75) for order in itertools.permutations(base)])
    assert chance_rbo(words, 0.75) == pytest.approx(expected)
