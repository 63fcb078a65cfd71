"""What `evodropx-robust` knows of the model: the answers so far, and a Gaussian process that guesses the others.

Trying one move under three corruptions takes at least six passes. With guesses, every move can be tried, and the
passes go where the guess is least sure. What is learnt under one corruption also counts for the others.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.special import expit, logit

from auditkit.arrays import CERTAIN, Floats, Ints, Masks
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption

# The variance of each part of `_likeness`: what all corruptions share, and what each has of its own.
# They were fitted by maximum likelihood to DistilBERT's answers on 14 training texts of SST-2 (Socher et al. 2013).
_SHARED = (0.08, 0.2, 0.0, 0.08, 0.13, 0.02)
_OWN = (0.04, 0.0, 0.22, 0.03, 0.16, 0.33)
# What no part explains.
NOISE = 0.01


class Answers:
    """The model's answers so far, for masks with a column for each group of units. `group_of` has each unit's group.

    An answer is a level, on which effects add up: the target's log-odds, or a regressor's output.
    """

    def __init__(self, task: Task, corruptions: tuple[Corruption, ...], group_of: Ints, budget: int) -> None:
        self.task, self.corruptions, self._group_of = task, corruptions, group_of
        self.groups, self.budget, self.passes = int(group_of.max()) + 1, budget, 1
        whole = np.zeros((1, self.groups), dtype=bool)
        self.whole = float(self._levels(whole, 0)[0])
        # By corruption, then by the mask's bytes. The whole text is the same input under every corruption.
        self.known = [{whole.tobytes(): self.whole} for _ in corruptions]
        for corruption in range(len(corruptions)):
            self.ask(~whole, corruption)

    @property
    def left(self) -> int:
        return self.budget - self.passes

    def ask(self, masks: Masks, corruption: int) -> Floats:
        """Return each mask's level under the corruption at this index. Only new masks cost passes."""
        known = self.known[corruption]
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in known}
        if new:
            known.update(zip(new, self._levels(np.array([*new.values()]), corruption).tolist(), strict=True))
            self.passes += len(new)
        return np.array([known[mask.tobytes()] for mask in masks])

    def score(self, levels: Floats) -> Floats:
        """Return the levels as the scores that SRG is taken of."""
        return -np.abs(levels - self.task.output[0]) if self.task.mode == "regression" else expit(levels)

    def _levels(self, masks: Masks, corruption: int) -> Floats:
        task = self.task
        outputs = task.gate.corrupted(task.document, masks[:, self._group_of], self.corruptions[corruption])
        values = outputs[:, task.target]
        return values if task.mode == "regression" else task.orient(logit(np.clip(values, CERTAIN, 1 - CERTAIN)))


class Surrogate:
    def __init__(self, answers: Answers) -> None:
        rows = [(np.frombuffer(key, bool), at, known[key]) for at, known in enumerate(answers.known) for key in known]
        masks, corruptions, levels = map(np.array, zip(*rows, strict=True))
        self._masks, self._corruptions = masks, corruptions
        # The range of the known scores.
        self.extent = float(np.ptp(answers.score(levels)))
        self._centre, self.spread = float(levels.mean()), float(levels.std())
        self._factor = cho_factor(_kernel(masks, corruptions, masks, corruptions) + NOISE * np.eye(len(masks)), True)
        self._weights = cho_solve(self._factor, levels - self._centre)
        self._by_corruption = self._weights[:, None] * (corruptions[:, None] == np.unique(corruptions))

    def guess(self, masks: Masks) -> Floats:
        """Return the levels, with a row for each mask and a column for each corruption."""
        shared, own = _likeness(masks, self._masks)
        return self._centre + (shared @ self._weights)[:, None] + own @ self._by_corruption

    def doubt(self, masks: Masks, corruptions: Ints) -> Floats:
        """Return the covariance of the guesses, in units of `spread` squared."""
        cross = _kernel(self._masks, self._corruptions, masks, corruptions)
        explained = solve_triangular(self._factor[0], cross, lower=True)
        return _kernel(masks, corruptions, masks, corruptions) - explained.T @ explained


def _kernel(first: Masks, first_corruptions: Ints, second: Masks, second_corruptions: Ints) -> Floats:
    shared, own = _likeness(first, second)
    return shared + own * (first_corruptions[:, None] == second_corruptions)


def _likeness(first: Masks, second: Masks) -> tuple[Floats, Floats]:
    """Return how alike the answers to two masks should be: under any two corruptions, and in addition under one."""
    a, b, units = (~first).astype(float), (~second).astype(float), first.shape[1]
    both, in_a, in_b = a @ b.T, a.sum(axis=1)[:, None], b.sum(axis=1)
    # The halves keep the empty text's likeness defined.
    norm = np.sqrt((in_a + 0.5) * (in_b + 0.5))
    cosine, differing = (both + 0.5) / norm, (in_a + in_b - 2 * both) / units
    parts = (
        1.0,
        # Units add up; or, as under attention, are averaged.
        1 - 2 * differing,
        cosine,
        # They act together: as neighbours, or anywhere.
        (a[:, 1:] * a[:, :-1]) @ (b[:, 1:] * b[:, :-1]).T / norm,
        np.exp(-3 * differing),
        # The amount of corruption has an effect by itself.
        np.exp(-8 * ((in_a - in_b) / units) ** 2),
    )
    shared, own = (
        np.asarray(sum(share * part for share, part in zip(shares, parts, strict=True))) for shares in (_SHARED, _OWN)
    )
    return shared, own
