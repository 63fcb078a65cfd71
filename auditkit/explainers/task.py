"""What an explainer is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from auditkit import reasons
from auditkit.arrays import Floats, Ints, Masks
from auditkit.document import Document, Text, Unit
from auditkit.errors import Skip
from auditkit.metrics.curves import PRESENT
from auditkit.models.gate import Gate
from auditkit.settings.explainers import Corruption, ExplainSettings

Mode = Literal["class", "counterfactual", "regression"]


@dataclass(frozen=True)
class Task:
    """One document to explain, and the way to the model."""

    document: Document
    """The text and its units."""
    gate: Gate
    target: int
    """The index of the class to explain; 0 for a regression model."""
    seed: int = 0
    """The only randomness that an explainer may use. Stability is measured by changing it."""
    mode: Mode = "class"
    """`class`, `counterfactual` or `regression`."""

    @classmethod
    def pose(cls, document: Document, gate: Gate, settings: ExplainSettings | None = None) -> "Task":
        # The task is for the predicted class, unless the settings name another.
        settings = settings or ExplainSettings()
        if gate.model.regression:
            return cls(document, gate, 0, mode="regression")
        model, output = gate.model, gate.predict([document.fields])[0]
        if settings.counterfactual is None:
            target = model.explained_class(output) if settings.target is None else model.class_index(settings.target)
            return cls(document, gate, target)
        target = model.class_index(settings.counterfactual)
        if output[target] >= PRESENT if model.multi_label else target == output.argmax():
            raise Skip(reasons.ALREADY_COUNTERFACTUAL)
        return cls(document, gate, target, mode="counterfactual")

    @property
    def text(self) -> str:
        """`document.text`."""
        return self.document.text

    @property
    def units(self) -> tuple[Unit, ...]:
        """`document.units`."""
        return self.document.units

    @cached_property
    def output(self) -> Floats:
        """The model's answer for the whole document."""
        return self.predict([self.document.fields])[0]

    @property
    def prediction(self) -> int | None:
        return None if self.mode == "regression" else int(self.output.argmax())

    def predict(self, texts: Sequence[Text]) -> Floats:
        """One row of class probabilities per text; cached, batched and counted."""
        return self.gate.predict(texts)

    def as_choice(self, outputs: Floats) -> tuple[Floats, int]:
        # The outputs as one choice among classes, and the target's column. A multi-label model's are absent or present.
        if not self.gate.model.multi_label:
            return outputs, self.target
        return np.column_stack([1 - outputs[:, self.target], outputs[:, self.target]]), 1

    def decisions(self, outputs: Floats) -> Ints:
        # What is predicted for each row: the class, or for a multi-label model whether the target is present.
        if self.gate.model.multi_label:
            return (outputs[:, self.target] >= PRESENT).astype(int)
        return outputs.argmax(axis=1)

    def keeps_prediction(self, outputs: Floats) -> Masks:
        # An output that is explained for being the highest must also stay the highest.
        same = self.decisions(outputs) == self.decisions(self.output[None])
        if self.gate.model.multi_label and self.gate.model.label is None and self.target == self.prediction:
            return same & (outputs.argmax(axis=1) == self.target)
        return same

    def score(self, masks: Masks, corruption: Corruption = "delete") -> Floats:
        """The explained quantity for each row of `masks`, in which True corrupts a unit."""
        if corruption == "replace":
            raise ValueError("replace is held out to check explainers, so none may use it. Use delete, mask or zero.")
        masks = np.asarray(masks, dtype=bool)
        if masks.ndim != 2 or masks.shape[1] != len(self.document):
            raise ValueError(f"The masks have shape {masks.shape}; expected rows of {len(self.document)} units.")
        return self.scores_of(self.gate.corrupted(self.document, masks, corruption))

    def scores_of(self, outputs: Floats) -> Floats:
        # EvoDropX, Section 3.1.6: in every mode, corrupting an influential unit lowers the score.
        values = outputs[:, self.target]
        if self.mode == "regression":
            return -np.abs(values - self.output[0])
        return -values if self.mode == "counterfactual" else values

    def orient(self, weights: Floats) -> Floats:
        """Attributions to the target's logit or probability, turned so that influential units come first."""
        return np.abs(weights) if self.mode == "regression" else -weights if self.mode == "counterfactual" else weights

    def on(self, document: Document) -> "Task":
        return replace(self, document=document)

    def seeded(self, seed: int) -> "Task":
        return replace(self, seed=seed)
