"""The `lime` package's text explainer on our units: a bag of words, all features kept."""

from dataclasses import dataclass

import numpy as np
from lime.lime_text import LimeTextExplainer

from auditkit.arrays import Floats
from auditkit.document import Document, Text
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.settings.explainers import LimeSettings


@dataclass(frozen=True)
class Lime:
    settings: LimeSettings

    def explain(self, task: Task) -> Explanation:
        document = task.document
        # A sentence may hold a line break, and `fields_of` counts those. So LIME samples names, and the gate deletes.
        if document.in_sentences:
            first = {sentence: f"s{at}" for at, sentence in reversed(list(enumerate(document.words)))}
            document = Document.of(" ".join(first[sentence] for sentence in document.words))
        # A new explainer with the same seed draws the same masks, so an attack's candidates share theirs.
        explainer = LimeTextExplainer(
            split_expression=lambda _: document.words, bow=True, feature_selection="none", random_state=task.seed
        )

        def classify(texts: list[str]) -> Floats:
            if task.document.in_sentences:
                return task.score(np.array([~np.isin(document.words, text.split()) for text in texts]))[:, None]
            return task.scores_of(task.predict([fields_of(document, text) for text in texts]))[:, None]

        result = explainer.explain_instance(document.text, classify, labels=(0,), num_samples=self.settings.samples)
        words = result.domain_mapper.indexed_string
        index = {str(words.word(feature)): feature for feature in range(words.num_words())}
        features = np.array([index[word] for word in document.words])
        by_feature = dict(result.local_exp[0])
        weights = np.array([by_feature[feature] for feature in features])
        return Explanation(weights, details={"surrogate_r2": float(result.score)})


def fields_of(document: Document, sample: str) -> Text:
    """A sample as the model takes it. LIME and eli5 delete no white space, so a pair splits at the same newline."""
    if document.boundary is None:
        return sample
    lines, first = sample.split("\n"), document.text.count("\n", 0, document.boundary) + 1
    return "\n".join(lines[:first]), "\n".join(lines[first:])
