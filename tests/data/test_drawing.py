from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from auditkit.data import Row
from auditkit.data.selection import even_order


def draw(predictions, classes, limit):
    rows = (Row(index, "a text") for index in range(len(predictions)))
    outputs = dict(enumerate(np.eye(classes)))
    # The model fails on a row whose prediction is None.
    drawn = even_order(rows, range(classes), lambda row: outputs[predictions[row.index]], limit, (), 99)
    return [row.index for row in drawn[:limit]]


@given(st.lists(st.sampled_from([0, 0, 0, 0, 1, 1, 2, None]), max_size=80), st.integers(1, 20), st.integers(0, 20))
def test_a_larger_limit_only_appends(predictions, limit, more):
    assert draw(predictions, 3, limit + more)[:limit] == draw(predictions, 3, limit)


@given(st.lists(st.integers(0, 3), max_size=80), st.integers(1, 30))
def test_no_class_is_two_ahead_of_one_that_has_rows_left(predictions, limit):
    drawn, available = Counter(predictions[at] for at in draw(predictions, 4, limit)), Counter(predictions)
    assert drawn.total() == min(limit, len(predictions))
    assert all(drawn[each] >= max(drawn.values()) - 1 for each in available if drawn[each] < available[each])


def test_the_model_sees_no_more_rows_than_the_draw_needs():
    seen = []
    rows = (Row(index, "a") for index in range(999))
    even_order(rows, [0, 1], lambda row: seen.append(row) or np.eye(2)[row.index % 2], 10, (), 1)
    assert len(seen) == 10
