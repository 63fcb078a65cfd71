"""The `lime` package's text explainer, with the results of its `explain_instance` for the same seed.

The features, the kernel, the choice of words and the fit are the package's own code. Only its loop over the samples is
written out here, since that takes longer than a linear model does to answer them.
"""

from dataclasses import replace

import numpy as np
from lime.lime_text import IndexedString, LimeTextExplainer
from sklearn.metrics.pairwise import cosine_distances

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.explainers.alignment import word_spans
from auditkit.explainers.answers import on_units
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.settings.explainers import LimeSettings


def lime(task: Task, settings: LimeSettings) -> Explanation:
    if task.document.in_sentences or task.document.in_pieces:
        return _on_units(task, settings)
    # The package's features are what lies between the characters that are no letters or digits.
    indexed = IndexedString(task.text, bow=settings.bow)
    if not indexed.num_words():
        return Explanation(np.zeros(len(task.document)))
    present = _draw(indexed.num_words(), settings.samples, task.seed)
    texts = [fields_of(task.document, text) for text in _written(indexed, present)]
    weights, details = _fit(present, task.scores_of(task.predict(texts)), settings)
    return replace(on_units(task.document, sorted(word_spans(indexed, weights))), details=details)


def _on_units(task: Task, settings: LimeSettings) -> Explanation:
    """Explain with the sentences or word pieces that the user asked for as the features."""
    features = np.arange(len(task.document))
    if settings.bow:
        numbers = {word: number for number, word in enumerate(dict.fromkeys(task.document.words))}
        features = np.array([numbers[word] for word in task.document.words])
    present = _draw(int(features.max()) + 1, settings.samples, task.seed)
    weights, details = _fit(present, task.score(~present[:, features]), settings)
    by_unit = [weights.get(feature, 0.0) for feature in features.tolist()]
    return Explanation(np.array(by_unit), details=details)


def _fit(present: Masks, scores: Floats, settings: LimeSettings) -> tuple[dict[int, float], dict[str, float]]:
    """Return the weights of the features that LIME shows, and the details for the record."""
    table = present.astype(float)
    distances = 100 * cosine_distances(table, table[:1]).ravel()
    shown = settings.num_features
    base = LimeTextExplainer(kernel_width=settings.kernel_width, random_state=0).base
    _, pairs, r2, _ = base.explain_instance_with_data(
        table, scores[:, None], distances, 0, shown, feature_selection="auto" if shown else "none"
    )
    return dict(pairs), {"surrogate_r2": float(r2)}


def _draw(features: int, samples: int, seed: int) -> Masks:
    """Return which features each sample keeps, by the package's draws. The first sample keeps them all."""
    generator = np.random.RandomState(seed)
    present = np.ones((samples, features), dtype=bool)
    for row, removed in enumerate(generator.randint(1, features + 1, samples - 1), start=1):
        present[row, generator.permutation(features)[:removed]] = False
    return present


def _written(indexed: IndexedString, present: Masks) -> list[str]:
    """Return each sample's text. A hidden word is deleted, or with `bow=False` becomes the package's placeholder."""
    pieces = np.array(indexed.as_list, dtype=object)
    # The package cuts the text into pieces. Those between the words have the feature -1.
    features = np.full(len(pieces), -1)
    for feature, places in enumerate(indexed.positions):
        features[places] = feature
    hidden = np.full(len(pieces), "" if indexed.bow else indexed.mask_string, dtype=object)
    kept = present[:, features] | (features < 0)
    return ["".join(np.where(row, pieces, hidden).tolist()) for row in kept]


def fields_of(document: Document, sample: str) -> Text:
    """Return a sample as the model takes it. LIME and eli5 delete no white space, so a pair splits at its newline."""
    if document.boundary is None:
        return sample
    lines = sample.split("\n")
    first = document.text.count("\n", 0, document.boundary) + 1
    return "\n".join(lines[:first]), "\n".join(lines[first:])
