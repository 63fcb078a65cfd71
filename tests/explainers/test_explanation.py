"""What an explanation shows and claims."""

import numpy as np
import pytest
from functions import Linear, task_for

import auditkit
from auditkit.auditing.units import in_own_words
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


def test_chinese_is_explained_by_the_words_that_the_explainer_gives():
    task = task_for(Linear(), "好像服务很好")
    answer = [("好", 0.9), ("服务", 0.2), ("好像", 0.01)]
    by_words, explanation = in_own_words(task, checked(answer, task))
    assert by_words.document.words == ["好像", "服务", "很", "好"]
    assert explanation.weights == pytest.approx([0.01, 0.2, 0, 0.9])
    assert checked(answer, by_words).weights == pytest.approx(explanation.weights)
    assert in_own_words(task, checked(np.ones(6), task))[0] is task


@pytest.mark.parametrize("explainer", ["own", "column:weights"])
def test_a_word_of_two_characters_is_one_word_in_the_record_and_its_curves(tmp_path, explainer):
    def model(texts):
        return [[0.1, 0.9] if "服务" in text else [0.6, 0.4] for text in texts]

    answer = [("服务", 0.5), ("好像", -0.01), ("糟糕", 0.3)]
    explainers = {"own": lambda _: answer} if explainer == "own" else explainer
    rows = [{"text": "好像服务很好", "weights": answer}]
    (record,) = auditkit.audit(rows, model, explainers, attack="none", out=tmp_path).records
    assert [unit["text"] for unit in record["explanation"]] == ["服务", "很", "好", "好像"]
    assert record["faithfulness"]["delete"]["mif_curve"] == [0.9, 0.4, 0.4, 0.4, 0.4]
    assert (record["scores"]["faithfulness"], record["details"]) == (1, {"words_not_in_text": 1})
