"""Cheap ways to a good order of a document's units. They use no explainer, and give the order's SRG."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from auditkit.arrays import CERTAIN, Floats, Ints, Masks
from auditkit.auditing.faithfulness import measure
from auditkit.document import Document, Unit
from auditkit.explainers.evodropx.lattice import Lattice, Scorer, prefixes
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption

_ROUNDS = 3
# A long text is read in windows of so many units, each with a margin of context on both sides.
_WINDOW, _MARGIN = 24, 4
_PARTS = 32


def scorer(task: Task, corruption: Corruption) -> Scorer:
    """Unlike `task.score`, this may use the corruption that is held out from explainers."""
    return lambda masks: task.scores_of(task.gate.corrupted(task.document, masks, corruption))


class Lean(NamedTuple):
    ceiling: float
    # Each unit's mean effect on the log-odds, over all the contexts in which the search saw it.
    effects: Floats


def lean_search(task: Task, corruption: Corruption) -> Lean:
    """At most 8 passes a unit. An order's curves show each unit's effect in two more contexts, which gives the next."""
    size = len(task.document)
    lattice = Lattice(size, scorer(task, corruption))

    def gains(subsets: list[int]) -> Floats:
        lattice.evaluate(subsets)
        scores = np.array([[lattice.scores[each ^ lattice.everything], lattice.scores[each]] for each in subsets])
        return np.subtract(*unsaturated(task, scores).T)

    effects = gains([1 << unit for unit in range(size)]) - gains([0])
    for _ in range(_ROUNDS):
        order = np.argsort(-effects, kind="stable")
        effects[order] += np.diff(gains([0, *prefixes(order.tolist())]))
    return Lean(lattice.srg(lattice.best_order()), effects / (2 + 2 * _ROUNDS))


def window_effects(task: Task) -> Floats:
    """What each unit does among its neighbours, and alone. The inputs are short, so the time is linear in the text."""
    size, effects = len(task.document), []
    for start in range(0, size, _WINDOW):
        first = max(0, start - _MARGIN)
        window = task.on(_passage(task.document, first, start + _WINDOW + _MARGIN))
        masks = single_masks(len(window.document), np.arange(start, min(size, start + _WINDOW)) - first)
        without, alone = (unsaturated(task, window.score(each)) for each in (masks, ~masks))
        effects.append(mean_effects(task, without, alone))
    return np.concatenate(effects)


def long_ceiling(task: Task, effects: Floats, corruption: Corruption, steps: int) -> float:
    """Windows miss words that act together from afar, so a second order adds what whole parts do beyond their words."""
    part_of = np.arange(len(effects)) * _PARTS // len(effects)
    without = unsaturated(task, scorer(task, corruption)(single_masks(_PARTS, np.arange(_PARTS))[:, part_of]))
    taken, expected = without[0] - without[1:], np.bincount(part_of, effects)
    scale = max(0.0, taken @ expected / (expected @ expected)) if expected.any() else 0.0
    corrected = scale * effects + ((taken - scale * expected) / np.bincount(part_of))[part_of]
    orders = (np.argsort(-each, kind="stable") for each in (effects, corrected))
    return max(abs(measure(task, order, corruption, steps=steps).srg) for order in orders)


def single_masks(size: int, positions: Ints) -> Masks:
    """A first row that marks nothing, then a row for each position."""
    return np.arange(size) == np.concatenate([[-1], positions])[:, None]


def mean_effects(task: Task, without: Floats, alone: Floats) -> Floats:
    """The mean of what a unit takes from the text when it goes, and adds to the empty text when it is alone.

    The first is 0 for a word that others make redundant, and the second for one that needs its context.
    """
    taken, added = without[0] - without[1:], alone[1:] - alone[0]
    # A regressor's score is the size of the change, which does not saturate, and to which `added` has no sign.
    return taken if task.mode == "regression" else (taken + added) / 2


def unsaturated(task: Task, scores: Floats) -> Floats:
    """Log-odds. A confident model's probability hardly moves for any one word, while these add up."""
    if task.mode == "regression":
        return scores
    sign = -1 if task.mode == "counterfactual" else 1
    return sign * logit(np.clip(sign * scores, CERTAIN, 1 - CERTAIN))


def _passage(document: Document, start: int, stop: int) -> Document:
    """Those units alone. A passage from one field of a pair has the other field empty."""
    units, boundary = document.units[start:stop], document.boundary
    first, last = units[0].start, units[-1].end
    lead = "\n" * (boundary is not None and boundary < first)
    text = lead + document.text[first:last] + "\n" * (boundary is not None and boundary >= last)
    moved = tuple(Unit(word, a - first + len(lead), b - first + len(lead)) for word, a, b in units)
    boundary = None if boundary is None else max(0, min(boundary, last) - first)
    return replace(document, text=text, units=moved, boundary=boundary)
