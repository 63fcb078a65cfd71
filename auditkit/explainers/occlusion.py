"""Leave-one-out: how far the score falls when a unit alone is deleted."""

import numpy as np

from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task


class Occlusion:
    def explain(self, task: Task) -> Explanation:
        size = len(task.document)
        masks = np.eye(size + 1, size, k=-1, dtype=bool)
        scores = task.score(masks)
        return Explanation(scores[0] - scores[1:])
