from itertools import permutations

import numpy as np
import pytest
from functions import Linear, task_for, three_weights
from hypothesis import given
from hypothesis import strategies as st

from auditkit.auditing.faithfulness import measure
from auditkit.auditing.yardstick import Yardstick
from auditkit.document import Document
from auditkit.explainers.base import Explanation
from auditkit.explainers.quotes import covered
from auditkit.metrics.curves import score_at
from auditkit.metrics.plausibility import plausibility
from auditkit.settings.resolve import resolve


@pytest.mark.parametrize(
    ("order", "mif", "lif", "srg"),
    [([1, 2, 0], 0.45, 0.65, 0.2), ([0, 1, 2], 7 / 12, 31 / 60, -1 / 15), ([1, 0, 2], 29 / 60, 37 / 60, 2 / 15)],
)
def test_areas_of_the_three_weight_model(order, mif, lif, srg):
    measured = measure(task_for(three_weights, "a b c"), np.array(order), "delete")
    assert (measured.mif, measured.lif, measured.srg) == pytest.approx((mif, lif, srg))


def test_p_at_k_and_the_first_flip():
    measured = measure(task_for(three_weights, "a b c"), np.array([0, 2, 1]), "delete")
    assert measured.mif_curve == pytest.approx([0.9, 0.8, 0.6, 0.2])
    assert (measured.p10, measured.p30, measured.cfc, measured.flipped) == (pytest.approx(0.8),) * 2 + (3, True)


def test_without_a_flip_cfc_is_n_and_flagged():
    measured = measure(task_for(Linear(), "a good story"), np.arange(3), "delete")
    assert (measured.cfc, measured.flipped) == (3, False)


@pytest.mark.parametrize(
    ("units", "percent", "steps"), [(10, 30, 3), (30, 10, 3), (31, 10, 4), (1, 10, 1), (70, 10, 7)]
)
def test_p_at_k_rounds_up_in_integers(units, percent, steps):
    assert score_at(np.arange(units + 1.0), percent) == steps


@given(st.permutations(range(5)))
def test_reversing_an_order_negates_its_srg(order):
    task, order = task_for(Linear(), "good dull story , wonderful"), np.array(order)
    assert measure(task, order, "delete").srg == pytest.approx(-measure(task, order[::-1], "delete").srg)


def bounds(task, passes):
    yardstick = Yardstick(task, resolve({"faithfulness.ceiling_passes": passes}))
    return yardstick.measure(Explanation(np.ones(len(task.units))))["bounds"]


def test_bounds_of_a_short_text_are_the_mean_and_the_best_of_all_orders():
    task = task_for(Linear(), "good dull story , wonderful")
    every = [measure(task, np.array(order), "delete").srg for order in permutations(range(5))]
    found = bounds(task, passes=8)
    assert found.exact
    assert found.ceiling == pytest.approx(max(every))
    # The floor is not measured: this is the fact that defines it.
    assert np.mean(every) == pytest.approx(0)
    assert found.floor_curve[::5] == pytest.approx(task.score([[False] * 5, [True] * 5]), abs=1e-6)


def test_the_ceiling_of_a_long_text_is_not_called_exact():
    assert not bounds(task_for(Linear(), "a good and dull story " * 4), passes=100).exact


def test_plausibility_by_hand():
    document = Document.of("w x y z")
    # The first annotator marked the units ranked 1 and 3, the second that ranked 1, the third nothing.
    marked = [covered(document, spans) for spans in ([(6, 7), (2, 3)], [(6, 7)], [])]
    found = plausibility(np.array([3, 0, 1, 2]), marked)
    assert (found.auprc, found.f1, found.iou) == pytest.approx(((5 / 6 + 1) / 2, 0.75, (1 / 3 + 1) / 2))
    assert plausibility(np.arange(4), marked[2:]) is None
