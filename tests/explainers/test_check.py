import random
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import tiny_checkpoint

from auditkit.errors import InputError, Skip
from auditkit.explainers.base import Explanation
from auditkit.explainers.baselines import occlusion
from auditkit.explainers.check import check_explainer


def lengths(task):
    return [len(unit.text) for unit in task.units]


def sentiment(texts):
    logits = np.array([str(text).count("warm") - str(text).count("dull") + len(str(text)) / 50 for text in texts])
    return np.column_stack([1 / (1 + np.exp(logits)), 1 / (1 + np.exp(-logits))])


def fails_when(condition):
    return lambda task: 1 / 0 if condition(task) else lengths(task)


def skips(reason, condition=lambda task: True):
    def explainer(task):
        if condition(task):
            raise Skip(reason)
        return lengths(task)

    return explainer


def seeds(function):
    def explainer(task):
        function(task.seed)
        return lengths(task)

    return explainer


class RemembersItsFirstText:
    first = None

    def explain(self, task):
        self.first = self.first or len(task.text)
        return np.array(lengths(task)) / self.first


class Occlusion:
    def explain(self, task):
        return occlusion(task)


class HoldsALock:
    def __init__(self):
        self.lock = threading.Lock()

    def explain(self, task):
        return lengths(task)


def trains_the_model(task):
    task.gate.white_box.network.classifier.bias.data[0] += 0.1
    return lengths(task)


BROKEN = {
    "too few weights": (lambda task: [1.0], "one finite weight per unit.*has 1 numbers"),
    "NaN": (lambda task: [np.nan] * len(task.units), "NaN"),
    "no answer": (lambda task: None, "NoneType"),
    "unseeded": (lambda task: np.random.default_rng().random(len(task.units)), "same answer for the same seed"),
    "history": (RemembersItsFirstText, "what it explained before"),
    "unpicklable": (HoldsALock, "pickle"),
    "always skips": (skips("no"), "skipped them all"),
    "silent skip": (skips("", lambda task: len(task.units) == 1), "must give its reason"),
    "seeds numpy": (seeds(lambda seed: np.random.seed(seed)), "moved that of numpy"),
    "seeds random": (seeds(lambda seed: random.seed(seed)), "moved that of random"),
    "seeds torch": (seeds(torch.manual_seed), "moved that of torch"),
    "edits the model": (trains_the_model, "leave the model as it found it"),
    "fixed class": (lambda task: occlusion(replace(task, target=1)).weights, "task.target"),
    "predicted class": (lambda task: occlusion(replace(task, target=task.prediction or 0)).weights, "target"),
    "one word": (fails_when(lambda task: len(task.units) == 1), "for one word"),
    "punctuation": (fails_when(lambda task: not any(unit.is_word for unit in task.units)), "for punctuation"),
    "scripts": (fails_when(lambda task: not task.text.isascii()), "(?s)emoji.*Hindi.*Chinese"),
    "repeats": (lambda task: list(dict(zip(task.document.words, lengths(task), strict=True)).values()), "repeated"),
    "special tokens": (fails_when(lambda task: "[SEP]" in task.text), "special tokens"),
    "counterfactual": (fails_when(lambda task: task.mode == "counterfactual"), "a counterfactual class"),
    "regression": (fails_when(lambda task: task.mode == "regression"), "a regression model"),
    "pairs": (fails_when(lambda task: task.document.boundary), "a pair of texts"),
    "token units": (fails_when(lambda task: task.document.words.count("b") == 2), "token units"),
    "details": (lambda task: Explanation(np.ones(len(task.units)), details={"set": {1}}), "plain JSON"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_each_broken_promise_is_named(fault):
    explainer, message = BROKEN[fault]
    with pytest.raises(AssertionError, match=message):
        check_explainer(explainer)


def test_all_broken_promises_are_named_and_no_others():
    def explainer(task):
        return np.random.default_rng().random(len(task.units)) if len(task.units) > 1 else None

    with pytest.raises(AssertionError) as raised:
        check_explainer(explainer)
    title, seed, one_word = str(raised.value).splitlines()
    assert title == "The explainer explainer breaks the contract:"
    assert "same seed" in seed
    assert "'Awful'" in one_word


def test_a_failure_after_pickling_is_not_taken_for_a_memory():
    class LosesItsScale:
        def __init__(self):
            self.scale = 2

        def __getstate__(self):
            return {}

        def explain(self, task):
            return np.array(lengths(task)) * self.scale

    with pytest.raises(AssertionError) as raised:
        check_explainer(LosesItsScale, sentiment)
    _, failure = str(raised.value).splitlines()
    assert "no attribute 'scale'" in failure


@pytest.mark.parametrize(
    "explainer",
    [
        "random",
        lengths,
        Occlusion,
        Occlusion(),
        lambda task: np.array(lengths(task)) * task.output.max(),
        lambda task: -occlusion(task).weights,
        skips("needs English", lambda task: not task.text.isascii()),
    ],
)
def test_quality_is_not_judged(explainer):
    assert check_explainer(explainer) is None


def test_two_classes_may_share_an_unsigned_answer_but_not_a_signed_one():
    check_explainer(lambda task: np.abs(occlusion(task).weights), sentiment)
    with pytest.raises(AssertionError, match=r"task\.target"):
        check_explainer(lambda task: occlusion(replace(task, target=1)).weights, sentiment)


def test_the_authors_own_model_and_texts_are_used(tmp_path):
    with pytest.raises(AssertionError, match="an ordinary text"):
        check_explainer(fails_when(lambda task: "zebra" in task.text), sentiment, ["a dull zebra"])
    with pytest.raises(AssertionError, match="an ordinary text"):
        check_explainer(fails_when(lambda task: task.output.size == 5), tiny_checkpoint(tmp_path, "gpt2", labels=5))
    check_explainer(fails_when(lambda task: task.document.boundary is None), sentiment, [("a warm film", "dull")])


def test_an_explainer_in_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def mine(task):\n    return [1.0, 2.0]\n")
    with pytest.raises(AssertionError, match="has 2 numbers"):
        check_explainer(f"{tmp_path}/mine.py:mine")


def test_a_noisy_model_is_not_the_explainers_fault():
    def noisy(texts):
        return sentiment(texts) + np.random.uniform(0, 0.005, (len(texts), 1))

    assert check_explainer("occlusion", noisy) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("lmie",), "Did you mean 'lime'"),
        ((42,), "is no explainer"),
        (("gradient", sentiment), "cannot run on this model"),
        ((lengths, None, []), "at least one text"),
        ((lengths, None, ["fine", " "]), "none that is empty"),
        ((lengths, None, "a bare string"), "as a list"),
    ],
)
def test_bad_arguments_are_input_errors(arguments, message):
    with pytest.raises(InputError, match=message):
        check_explainer(*arguments)
