import numpy as np
import pytest
from functions import Linear, task_for
from hypothesis import given
from hypothesis import strategies as st

from auditkit.attack.search.expectation import _credit, _weight_noise
from auditkit.attack.search.refitting import Screen
from auditkit.attack.target import Contest
from auditkit.explainers.base import Explanation
from auditkit.explainers.lime import Lime
from auditkit.metrics.similarity import rbo
from auditkit.settings.attack import AttackSettings
from auditkit.settings.explainers import LimeSettings

LIME = Lime(LimeSettings(samples=400))
TEXT = "a b c d e f g h i j"
WEIGHTS = {"a": 2.0, "b": 1.2, "c": 0.9, "d": 0.7, "e": 0.3, "f": 0.2, "g": 0.1, "x": 0.35, "y": 0.4}


@given(st.permutations(range(7)), st.floats(0.1, 0.9))
def test_the_credits_of_a_permutation_sum_to_its_rbo(order, p):
    joined = np.maximum(np.arange(7), np.argsort(order))
    assert _credit(7, p)[joined].sum() == pytest.approx(rbo(list("0123456"), [str(each) for each in order], p))


def test_one_explanation_shows_how_far_another_seed_would_move_it():
    task = task_for(Linear(WEIGHTS, -2), TEXT)
    real = np.std([LIME.explain(task.seeded(seed)).weights for seed in range(15)], axis=0, ddof=1).mean()
    assert 0.6 < _weight_noise(LIME.explain(task).samples, np.random.default_rng(0)) / real < 1.6


def test_swaps_that_add_up_are_planned_together_and_idle_ones_left_out():
    contest = Contest(task_for(Linear(WEIGHTS, -2), TEXT), LIME, AttackSettings())
    changes = [(7, "k"), (7, "x"), (8, "y"), (8, "x"), (9, "l")]
    candidates = [contest.original.replace(*change) for change in changes]
    (plan,) = next(Screen(contest, contest.original, contest.start, candidates).proposals(1))
    assert sorted(changes[index] for index in plan) == [(7, "x"), (8, "y")]


def test_the_budget_is_exact_in_decimals():
    budgets = [Contest(task_for(Linear(), "a " * words), LIME, AttackSettings()).budget for words in (5, 30, 31, 70)]
    assert budgets == [3, 3, 4, 7]


@pytest.mark.parametrize(("changes", "lead"), [({}, -0.2), ({7: 5.0}, -0.2), ({4: 1.5}, 0.6), ({5: 0.5}, -0.2)])
def test_only_an_unchanged_word_that_passes_a_top_word_counts_as_overtaking(changes, lead):
    contest = Contest(task_for(Linear(WEIGHTS, -2), TEXT), LIME, AttackSettings())
    swapped = contest.original.replace(7, "x")
    weights = np.array([changes.get(at, WEIGHTS.get(word, 0)) for at, word in enumerate(TEXT.split())])
    screen = Screen(contest, contest.original, contest.start, [swapped])
    assert screen._overtaking(swapped, [Explanation(weights)]) == pytest.approx(lead)
