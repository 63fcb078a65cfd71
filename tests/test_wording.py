import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditkit import wording
from auditkit.metrics.intervals import Estimate


@pytest.mark.parametrize(
    ("value", "digits", "shown"),
    [
        (0.575, 2, "0.58"),
        (0.57499, 2, "0.57"),
        (-0.001, 2, "0.00"),
        (-0.125, 2, "−0.13"),
        (1234.5, 0, "1,235"),
        (1, 2, "1.00"),
    ],
)
def test_a_figure_is_rounded_once_and_halves_go_up(value, digits, shown):
    assert wording.number(value, digits) == shown


def test_a_figure_has_the_digits_that_its_verdict_needs():
    assert [wording.percent(value) for value in (0.95, 1 - 0.05 / 13)] == ["95%", "99.62%"]
    assert [wording.score(value, 0.7) for value in (0.696, 0.7, 0.704)] == ["0.696", "0.70", "0.70"]
    assert wording.score(0.7 - 1e-12, 0.7) == "0.699999"
    estimate = Estimate(mean=0.55, low=0.4981, high=0.6, n=40)
    assert wording.with_interval(estimate, 0.5) == "0.550 (0.498 to 0.600)"
    change = Estimate(mean=0, low=-0.0504, high=0.05, n=9)
    assert wording.with_interval(change, -0.05, "+") == "+0.0000 (−0.0504 to +0.0500)"


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 1000), st.floats(-0.01, 0.01))
def test_no_figure_reads_on_the_wrong_side_of_its_threshold(thousandths, offset):
    bar = thousandths / 1000
    shown = float(wording.score(bar + offset, bar).replace("−", "-"))
    assert (shown < bar) == (bar + offset < bar)
    assert abs(shown - bar - offset) <= 0.00501
