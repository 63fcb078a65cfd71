"""The two simplest explainers, against which the others are judged."""

import numpy as np

from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task


def occlusion(task: Task) -> Explanation:
    """Leave-one-out: how far the score falls when a unit alone is deleted."""
    size = len(task.document)
    scores = task.score(np.eye(size + 1, size, k=-1, dtype=bool))
    return Explanation(scores[0] - scores[1:])


def at_random(task: Task) -> Explanation:
    """Weights drawn at random: the control that an audit must fail."""
    return Explanation(np.random.default_rng(task.seed).uniform(-1, 1, len(task.document)))
