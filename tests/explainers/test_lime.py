"""`lime`, and LIME's own result object, against the bare package."""

from functools import partial

import numpy as np
import pytest
from functions import Linear, task_for
from lime.lime_text import LimeTextExplainer

from auditkit.explainers.answers import read_answer
from auditkit.explainers.baselines import occlusion
from auditkit.explainers.lime import lime
from auditkit.settings.explainers import LimeSettings

TEXT = "A good story, but dull...boring; the acting is good and its warmth wonderful. Good awful music!"
LIME = partial(lime, settings=LimeSettings(samples=200))


def looks_for(word):
    """A model that splits at spaces."""
    return lambda texts: np.array([[0.1, 0.9] if word in text.split() else [0.8, 0.2] for text in texts])


def test_with_its_defaults_it_is_the_package_with_its_defaults():
    ours, theirs = Linear(), Linear()
    task = task_for(ours, TEXT, seed=7)
    bare = LimeTextExplainer(random_state=7).explain_instance(TEXT, theirs, labels=[task.target])
    expected = dict(bare.as_list(task.target))
    explanation = lime(task, LimeSettings())
    assert explanation.weights == pytest.approx([expected.get(word, 0) for word in task.document.words], abs=1e-12)
    assert explanation.details["surrogate_r2"] == pytest.approx(bare.score)
    assert len({task.units[position].text for position in explanation.shown}) == 10
    assert set(theirs.seen) <= set(ours.seen)
    assert task.gate.asked - 1 == len(set(theirs.seen))


@pytest.mark.parametrize("text", [TEXT, "It isn't good, 1,200 can't", "यह good फिल्म अच्छी है", "服务很好，good好像"])
@pytest.mark.parametrize(
    "options", [{"bow": False}, {"kernel_width": 60, "num_features": 3}, {"num_features": None}], ids=str
)
def test_its_settings_are_the_packages_arguments(text, options):
    task, settings = task_for(Linear(), text, seed=1), LimeSettings(samples=100, **options)
    bare = LimeTextExplainer(kernel_width=settings.kernel_width, bow=settings.bow, random_state=1)
    result = bare.explain_instance(text, Linear(), [task.target], None, settings.num_features or 99, 100)
    assert lime(task, settings).weights == pytest.approx(read_answer(task, result).weights, abs=1e-12)


def test_punctuation_gets_no_weight_for_its_neighbours_sake():
    task = task_for(Linear({"dull": 3}), "it was dull...boring and long")
    weights = dict(zip(task.document.words, LIME(task).weights, strict=True))
    assert (max(weights, key=weights.get), weights["..."]) == ("dull", 0)
    task = task_for(looks_for("wonderful"), "a wonderful film!")
    assert occlusion(task).weights == pytest.approx([0, 0.7, 0, 0])


def test_without_a_bag_of_words_only_the_shown_occurrence_has_a_weight():
    def model(texts):
        return np.array([[0.1, 0.9] if text.endswith("good") else [0.8, 0.2] for text in texts])

    task = task_for(model, "good or not it is good")
    result = LimeTextExplainer(bow=False, random_state=0).explain_instance(task.text, model, (1,), None, 1, 200)
    own = lime(task, LimeSettings(samples=200, bow=False, num_features=1))
    for explanation in (own, read_answer(task, result)):
        assert explanation.weights == pytest.approx([0, 0, 0, 0, 0, result.as_list()[0][1]])


def test_a_result_for_another_class_or_a_cleaned_text():
    task = task_for(Linear(), "An  awful, good story")
    package = LimeTextExplainer(random_state=0)
    for text in (task.text, "awful good story"):
        result = package.explain_instance(text, Linear(), num_samples=50)
        expected = [-dict(result.as_list()).get(word, 0) for word in task.document.words]
        assert (task.target, read_answer(task, result).weights) == (0, pytest.approx(expected))
    three = package.explain_instance(task.text, lambda texts: np.full((len(texts), 3), 1 / 3), num_samples=9)
    with pytest.raises(ValueError, match=r"labels=\[task.target\]"):
        read_answer(task, three)


def test_in_a_text_without_a_word_it_shows_nothing():
    assert LIME(task_for(Linear(), "!!! ?")).weights.tolist() == [0, 0]


def test_sentences_are_its_features_where_they_are_the_units():
    task = task_for(Linear(), "It is long. It is good. It is long. So it is.")
    weights = LIME(task.on(task.document.sentences())).weights
    assert weights.argmax() == 1
    assert weights[0] == weights[2]


def test_a_swap_keeps_the_masks_so_samples_without_the_word_are_cached():
    model = Linear()
    task = task_for(model, TEXT)
    LIME(task)
    model.batches.clear()
    LIME(task.on(task.document.replace(2, "tale")))
    assert model.seen
    assert all("tale" in text for text in model.seen)


def test_a_pairs_samples_keep_their_fields():
    model = Linear()
    task = task_for(model, ("one\ngood", "dull\ntwo"))
    model.batches.clear()
    LIME(task)
    assert {word for first, _ in model.seen for word in first.split()} == {"one", "good"}
    assert {word for _, second in model.seen for word in second.split()} == {"dull", "two"}
