import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditkit.metrics.top_words import tied_runs, top_words


def test_equal_weights_are_a_tie_only_in_the_order_of_the_text():
    assert list(tied_runs([2, 0, 3, 4, 1], [5, 1, 1, 0, 0])) == [[2], [0, 3], [4], [1]]


def test_top_words_by_hand():
    words, effects = "abcde", [0.8, 0.4, 0.2, 0.01, -0.6]
    top = top_words([[1], [4], [0], [2], [3]], words, effects, 5)
    assert [*top.shares, top.total, top.opposition] == pytest.approx([0.5, -1, 1, 0.6 / 1.4, 0.75])
    assert top_words([[0, 3], [1], [2], [4]], words, effects, 2).shares == pytest.approx([0.405 / 0.8, 1])


def test_a_repeated_word_takes_one_rank():
    assert top_words([[0, 2], [1]], "aba", [0.3, 0.4, 0.3], 5).shares == [1, 1]


def test_nothing_is_judged_where_no_word_supports_the_class():
    top = top_words([[0], [1]], "ab", [-0.3, 0], 5)
    assert (top.shares, top.total, top.opposition) == ([], None, 0)


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(-5, 5)), min_size=1))
def test_the_order_of_the_effects_themselves_is_perfect(units):
    words, effects = zip(*units, strict=True)
    order = sorted(range(len(units)), key=lambda at: -effects[at])
    top = top_words(tied_runs(order, [effects[at] for at in order]), words, effects, 5)
    assert set(top.shares) <= {1} and top.total in {1, None} and top.opposition == 0
