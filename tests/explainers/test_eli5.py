from collections import Counter

import numpy as np
import pytest
from eli5.lime import TextExplainer
from eli5.lime.samplers import BaseSampler, MaskingTextSampler
from scipy.special import softmax
from scipy.stats import chi2_contingency, chisquare
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from toys import gate_for

from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.eli5 import Neighbourhood, eli5, feature_of
from auditkit.explainers.task import Task
from auditkit.settings.explainers import LimeSettings

TEXT = "Warm film, and a warm cast: the plot is dull, the music dull, x ending lovely."
VOCABULARY = ["warm", "film", "cast", "plot", "dull", "music", "ending", "lovely", "the", "pretty"]
SAMPLES = 300


def linear_model(classes, bias=0.0):
    weights = np.random.default_rng(classes).normal(size=(len(VOCABULARY), classes))
    # A near synonym of "lovely", but for what it says about class 1.
    weights[-1] = weights[VOCABULARY.index("lovely")] - 2 * (np.arange(classes) == 1)
    vectoriser = CountVectorizer(vocabulary=VOCABULARY)
    return lambda texts: softmax(vectoriser.transform(texts) @ weights + np.asarray(bias), axis=1)


def ours(task, samples=SAMPLES):
    return eli5(task, LimeSettings(samples=samples))


class Replay(np.random.RandomState):
    """Makes eli5 hold out the first samples, and draw the given labels for the others."""

    def __init__(self, labels):
        super().__init__(0)
        self.labels = iter(labels)

    def permutation(self, size):
        return np.arange(size)

    def choice(self, *_, **__):
        return next(self.labels)


class Given(BaseSampler):
    def __init__(self, texts, similarity):
        self.texts, self.similarity = texts, similarity

    def sample_near(self, doc, n_samples=1):
        rows = np.arange(len(self.texts) - n_samples, len(self.texts))
        return [self.texts[row] for row in rows], self.similarity[rows]


def stock(model, task):
    near = Neighbourhood(task.document, SAMPLES, len(task.output), task.seed)
    texts = [task.document.without(mask) for mask in near.masks]
    explainer = TextExplainer(
        n_samples=SAMPLES,
        clf=LogisticRegression(class_weight="balanced", max_iter=300),
        vec=CountVectorizer(stop_words="english"),
        sampler=Given(texts, near.similarity),
        random_state=Replay(near.labels(model(texts))),
    ).fit(task.text, model)
    (target,) = explainer.explain_prediction(targets=[task.target]).targets
    weights = {each.feature: each.weight for each in target.feature_weights.pos + target.feature_weights.neg}
    return [weights.get(word.lower(), 0) for word in task.document.words]


@pytest.mark.parametrize(
    ("classes", "bias", "target"),
    [
        (2, 0, 0),
        (2, 0, 1),
        (3, 0, 2),
        (24, 0, 5),
        pytest.param(4, (-50, 0, 0, 0), 2, id="a class is never drawn"),
        pytest.param(4, (0, -50, 0, -50), 0, id="two of four classes are drawn"),
        pytest.param(3, (0, -5, 0), 1, id="the target is rare"),
    ],
)
def test_the_weights_are_the_librarys_for_the_same_samples_and_labels(classes, bias, target):
    model = linear_model(classes, bias)
    task = Task(Document.of(TEXT), gate_for(model), target, seed=3)
    weights = ours(task).weights
    assert np.count_nonzero(weights) == 10
    np.testing.assert_allclose(weights, stock(model, task), atol=1e-4)


def test_the_samples_have_the_librarys_distribution_and_similarity():
    document = Document.of("Good plot, good plot twist")
    near = Neighbourhood(document, 6000, classes=2, seed=0)
    _, similarity, masks, _ = MaskingTextSampler(bow=True, random_state=0).sample_near_with_mask(document.text, 4200)
    words = [unit.is_word for unit in document.units]
    own, theirs = (
        Counter((*mask, round(closeness, 9)) for mask, closeness in zip(*each, strict=True))
        for each in ((near.masks[:, words], near.similarity), (masks.reshape(4200, -1), similarity))
    )
    assert own.keys() == theirs.keys()
    assert chi2_contingency([[own[key], theirs[key]] for key in own]).pvalue > 0.01
    assert not near.masks[:, 2].any()


def test_labels_follow_the_probabilities_and_a_small_change_moves_few():
    near = Neighbourhood(Document.of(TEXT), 3000, classes=25, seed=0)
    shares = np.array([0, *np.random.default_rng(0).dirichlet(np.full(24, 5))])
    labels = near.labels(np.tile(shares, (len(near.masks), 1)))
    counts = np.bincount(labels.ravel())
    assert counts[0] == 0
    assert chisquare(counts[1:], shares[1:] * labels.size).pvalue > 0.01
    shifted = 0.98 * shares + 0.02 * (np.arange(25) == 1)
    assert (near.labels(np.tile(shifted, (len(near.masks), 1))) != labels).mean() < 0.025


def test_a_swap_redraws_only_the_words_that_it_passes_in_the_alphabet():
    task = Task.pose(Document.of(TEXT), gate_for(linear_model(2)))
    ours(task)
    task.gate.take_spending()
    ours(task.on(task.document.replace(1, "fine")))
    masks = Neighbourhood(task.document, SAMPLES, 2, task.seed).masks
    assert task.gate.take_spending().passes.total() == len(np.unique(masks[~masks[:, 1]], axis=0))
    assert not np.array_equal(masks, Neighbourhood(task.document, SAMPLES, 2, seed=1).masks)
    redrawn = (masks != Neighbourhood(task.document.replace(1, "movie"), SAMPLES, 2, task.seed).masks).any(axis=0)
    assert {task.document.words[at] for at in np.flatnonzero(redrawn)} == {"film", "is", "lovely"}


@pytest.mark.parametrize(
    ("word", "feature"),
    [("Film", "film"), ("The", None), ("x", None), ("it's", None), ("didn't", "didn't"), ("好", "好"), ("है", "है")],
)
def test_features(word, feature):
    assert feature_of(word) == feature


@pytest.mark.parametrize(
    ("text", "bias", "target", "reason"),
    [
        (TEXT, (90, 0, 0), 0, "one class"),
        (TEXT, (0, 0, -90), 2, "explained class"),
        ("It is what it is!", 0, 0, "stop words"),
        ("dull dull", 0, 0, "no sample kept a word"),
    ],
)
def test_what_cannot_be_fitted_is_skipped(text, bias, target, reason):
    with pytest.raises(Skip, match=reason):
        ours(Task(Document.of(text), gate_for(linear_model(3, bias)), target))
