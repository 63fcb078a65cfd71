"""What an explanation shows and claims."""

import numpy as np
import pytest
from functions import Linear, task_for

from auditkit.explainers.answers import explain
from auditkit.explainers.base import Explanation
from auditkit.explainers.registry import as_explainer


def checked(answer, task=None):
    return explain(as_explainer(lambda _: answer, "own"), task or task_for(Linear(), "a good dull story"))


@pytest.mark.parametrize(
    ("answer", "shown", "claim"),
    [
        ([0.0, 0.5, -0.9, 0.1], [2, 1, 3], "signs"),
        ([0.0, 0.5, 0.5, 0.0], [1, 2], "signs"),
        (Explanation([0.0, 0.5, 0.9, 0.1], signed=False), [2, 1, 3], "sizes"),
        (Explanation([0, 0, 0, 0], [3, 1, 0, 2]), [3, 1, 0, 2], "order"),
        (Explanation([0.0, 0.5, 0.0, 0.5], [3, 1, 2, 0]), [3, 1, 2, 0], "order"),
        (Explanation([0.0, 0.5, -0.9, 0.5], [3, 1, 0, 2]), [2, 3, 1, 0], "signs"),
    ],
)
def test_the_largest_weights_are_shown_first_and_zeros_not_at_all(answer, shown, claim):
    explanation = checked(answer)
    assert (explanation.shown.tolist(), explanation.claim) == (shown, claim)


def test_weights_may_not_contradict_the_order():
    with pytest.raises(ValueError, match="contradict its explicit_order"):
        checked(Explanation([0.1, 0.9, 0.0, 0.0], [0, 1, 2, 3]))
    with pytest.raises(ValueError, match="every position once"):
        checked(Explanation(np.zeros(4), [0, 1, 1, 3]))


def test_a_regressors_explanation_claims_only_sizes():
    task = task_for(lambda texts: [len(text) / 7 for text in texts], "a good dull story", output="regression")
    explanation = checked([0.0, 0.5, -0.9, 0.1], task)
    assert (explanation.claim, explanation.weights.tolist()) == ("sizes", [0.0, 0.5, 0.9, 0.1])
