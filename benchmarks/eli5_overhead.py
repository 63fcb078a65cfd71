"""The processor time of one eli5 explanation outside the model: the stock library's, and ours."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from eli5.lime import TextExplainer
from eli5.lime.samplers import MaskingTextSampler
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from auditkit.arrays import Floats
from auditkit.document import Document, count_words
from auditkit.explainers.eli5 import eli5
from auditkit.explainers.task import Task
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model
from auditkit.settings.explainers import LimeSettings
from auditkit.settings.model import ModelSettings

TEXT = (
    "The opening hour is warm, funny and beautifully shot, and the young cast carries every scene with real charm. "
    "Then the plot wanders, the music grows tiresome, and a clumsy twist spoils the ending. I left the cinema "
    "disappointed, though still glad that I had seen it."
)


class TimedModel:
    """A random linear classifier that keeps its own time, so that it can be taken off."""

    def __init__(self, classes: int) -> None:
        self.vectoriser = CountVectorizer().fit([TEXT])
        self.weights = np.random.default_rng(0).normal(0, 0.5, (len(self.vectoriser.vocabulary_), classes))
        self.seconds, self.passes = 0.0, 0

    def __call__(self, texts: list[str]) -> Floats:
        start = time.process_time()
        probabilities = softmax(self.vectoriser.transform(texts) @ self.weights, axis=1)
        self.seconds += time.process_time() - start
        self.passes += len(texts)
        return probabilities


def stock(model: TimedModel, task: Task, samples: int) -> Floats:
    explainer = TextExplainer(
        n_samples=samples,
        clf=LogisticRegression(class_weight="balanced", max_iter=300),
        vec=CountVectorizer(stop_words="english"),
        sampler=MaskingTextSampler(bow=True, random_state=task.seed),
        random_state=task.seed,
    ).fit(task.text, model)
    found = explainer.explain_prediction(targets=[task.target]).targets[0].feature_weights
    weights = {each.feature: each.weight for each in found.pos + found.neg}
    return np.array([weights.get(word.lower(), 0) for word in task.document.words])


def ours(_model: TimedModel, task: Task, samples: int) -> Floats:
    """The gate's work counts as ours: building the texts, the cache and the batches."""
    return eli5(task, LimeSettings(samples=samples)).weights


def measure(
    method: Callable[[TimedModel, Task, int], Floats], classes: int, samples: int, seed: int
) -> tuple[float, int, Floats]:
    """Seconds outside the model, passes and weights, from an empty cache."""
    model = TimedModel(classes)
    task = Task.pose(Document.of(TEXT), Gate(load_model(ModelSettings(), model))).seeded(seed)
    model.seconds, model.passes, start = 0.0, 0, time.process_time()
    weights = method(model, task, samples)
    return time.process_time() - start - model.seconds, model.passes, weights


def compare(classes: int, samples: int, repeats: int) -> dict[str, float]:
    theirs, own = ([measure(method, classes, samples, seed) for seed in range(repeats)] for method in (stock, ours))
    stock_seconds, our_seconds = (median(seconds for seconds, _, _ in runs) for runs in (theirs, own))
    return {
        "stock_seconds": stock_seconds,
        "our_seconds": our_seconds,
        "ratio": stock_seconds / our_seconds,
        "stock_passes": median(passes for _, passes, _ in theirs),
        "our_passes": median(passes for _, passes, _ in own),
        # The two draw different samples here. The tests hold them equal on the same ones.
        "weight_correlation": median(float(np.corrcoef(a[2], b[2])[0, 1]) for a, b in zip(theirs, own, strict=True)),
    }


def run(samples: int = 4500, repeats: int = 3) -> dict[str, Any]:
    """Medians over `repeats` seeds, for a model of 2 classes and one of 24."""
    rows = {f"{classes}_classes": compare(classes, samples, repeats) for classes in (2, 24)}
    return {"samples": samples, "words": count_words(TEXT), **rows}
