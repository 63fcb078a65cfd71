import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rbo import RankingSimilarity

from auditkit.metrics.similarity import (
    absolute_change,
    centre_shift,
    intersection,
    jaccard,
    kendall,
    persistence,
    rbo,
    spearman,
    top_mass,
)

rankings = st.lists(st.sampled_from("abcdefghijkl"), unique=True, min_size=1)


@pytest.mark.parametrize(
    ("first", "second", "p", "expected"),
    [
        ("abc", "bac", 0.5, 0.5),
        ("abc", "cba", 0.5, 0.375),
        ("abcde", "axbcd", 0.75, 3941 / 5120),
        ("abcd", "ac", 0.5, 79 / 96),
        ("abcdefg", "zcavwxy", 0.9, 0.288217),
        ("abc", "abc", 0.9, 1.0),
        ("abc", "xyz", 0.9, 0.0),
    ],
)
def test_rbo_by_hand(first, second, p, expected):
    assert rbo(first, second, p) == pytest.approx(expected, abs=1e-6)


@given(rankings, rankings, st.floats(0.05, 0.95))
def test_rbo_matches_the_rbo_package(first, second, p):
    assert rbo(first, second, p) == pytest.approx(RankingSimilarity(first, second).rbo_ext(p), abs=1e-9)
    assert rbo(first, second, p) == pytest.approx(rbo(second, first, p))


def test_the_mass_on_the_top_k():
    assert top_mass(5, 0.75) == pytest.approx(0.909123, abs=1e-6)
    assert persistence(5, 0.909123) == pytest.approx(0.75, abs=1e-5)


@given(st.integers(1, 20), st.floats(0.5, 0.99))
def test_persistence_inverts_the_mass(k, mass):
    assert top_mass(k, persistence(k, mass)) == pytest.approx(mass)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("bacde", (2, 1, 0.5)),
        ("abdec", (2, 2 / 3, 0.2)),
        ("acde", (5, 2 / 3, 0.6)),
        ("xyz", (12, 0, 1)),
        ("abcde", (0, 1, 0)),
    ],
)
def test_abs_ins_and_rc(other, expected):
    moved, stayed, correlation = (metric("abcde", other, 3) for metric in (absolute_change, intersection, spearman))
    assert (moved, stayed, 1 - correlation) == pytest.approx(expected)


def test_the_other_similarities():
    assert jaccard("abcde", "abdec", 3) == 0.5
    assert kendall("abcde", "bacde", 3) == pytest.approx(1 / 3)
    assert spearman("abcde", "abdec", 3) == pytest.approx(0.8)
    assert kendall("abc", "cba", 3) == 0


def test_the_centre_of_mass_moves_as_a_share_of_its_room():
    base = np.array([0, 1, 0, 0, 0.0])
    assert [centre_shift(base, -np.eye(5)[at]) for at in (0, 1, 2, 4)] == pytest.approx([1, 0, 1 / 3, 1])
