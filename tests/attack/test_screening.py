import numpy as np
import pytest
from functions import Linear, task_for
from hypothesis import given
from hypothesis import strategies as st

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.search.expectation import _weight_noise
from auditkit.attack.search.refitting import Refitter
from auditkit.attack.state import AttackState, Explained
from auditkit.explainers.base import Explanation
from auditkit.explainers.lime import Lime
from auditkit.metrics.similarity import rbo, rbo_credits
from auditkit.settings.attack import AttackSettings
from auditkit.settings.explainers import LimeSettings

LIME = Lime(LimeSettings(samples=400))
TEXT = "a b c d e f g h i j"
WEIGHTS = {"a": 2.0, "b": 1.2, "c": 0.9, "d": 0.7, "e": 0.3, "f": 0.2, "g": 0.1, "x": 0.35, "y": 0.4}


def state_for(text):
    return AttackState(
        Explained.by(LIME, task_for(Linear(WEIGHTS, -2), text)), AttackSettings(keep_substitutes_out=True)
    )


def swapped(state, position, word):
    old, start, end = state.task.units[position]
    return state.original.plus(Edit(start, end, old, word, "synonyms"))


@given(st.permutations(range(7)), st.floats(0.1, 0.9))
def test_the_credits_of_a_permutation_sum_to_its_rbo(order, p):
    joined = np.maximum(np.arange(7), np.argsort(order))
    assert rbo_credits(7, p)[joined].sum() == pytest.approx(rbo(list("0123456"), [str(each) for each in order], p))


def test_one_explanation_shows_how_far_another_seed_would_move_it():
    task = task_for(Linear(WEIGHTS, -2), TEXT)
    real = np.std([LIME.explain(task.seeded(seed)).weights for seed in range(15)], axis=0, ddof=1).mean()
    assert 0.6 < _weight_noise(LIME.explain(task).samples, np.random.default_rng(0)) / real < 1.6


def test_swaps_that_add_up_are_planned_together_and_idle_ones_left_out():
    state = state_for(TEXT)
    changes = [(7, "k"), (7, "x"), (8, "y"), (8, "x"), (9, "l")]
    candidates = [swapped(state, *change) for change in changes]
    (plan,) = next(Refitter(state, state.original, candidates).proposals(1))
    assert sorted(changes[index] for index in plan) == [(7, "x"), (8, "y")]


def test_the_budget_is_exact_in_decimals():
    budgets = [state_for("a " * words).budget for words in (5, 30, 31, 70)]
    assert budgets == [3, 3, 4, 7]


@pytest.mark.parametrize(("changes", "lead"), [({}, -0.2), ({7: 5.0}, -0.2), ({4: 1.5}, 0.6), ({5: 0.5}, -0.2)])
def test_only_an_unchanged_word_that_passes_a_top_word_counts_as_overtaking(changes, lead):
    state = state_for(TEXT)
    variant = swapped(state, 7, "x")
    weights = np.array([changes.get(at, WEIGHTS.get(word, 0)) for at, word in enumerate(TEXT.split())])
    screen = Refitter(state, state.original, [variant])
    assert screen._overtaking(variant, [Explanation(weights)]) == pytest.approx(lead)
