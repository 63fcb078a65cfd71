"""The two simplest explainers, against which the others are judged."""

import numpy as np

from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task


class Occlusion:
    """Leave-one-out: how far the score falls when a unit alone is deleted."""

    def explain(self, task: Task) -> Explanation:
        size = len(task.document)
        scores = task.score(np.eye(size + 1, size, k=-1, dtype=bool))
        return Explanation(scores[0] - scores[1:])


class Random:
    """Weights drawn at random: the control that an audit must fail."""

    def explain(self, task: Task) -> Explanation:
        return Explanation(np.random.default_rng(task.seed).uniform(-1, 1, len(task.document)))
