"""The search for the order of a document's units that has the highest SRG. It uses no explainer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from auditkit.arrays import CERTAIN, Floats, Ints, Masks
from auditkit.auditing.faithfulness import ROUGH_STEPS, curve_counts
from auditkit.document import Document, Unit
from auditkit.explainers.evodropx.lattice import Lattice
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks, filled_in, srg
from auditkit.settings.explainers import Corruption

# A text of up to so many units has all its subsets scored, whatever the budget.
EXACT_UNITS = 10
# The first guess reads the text in windows of so many units, each with a margin of context on both sides.
_WINDOW, _MARGIN = 24, 4


class BestOrder(NamedTuple):
    """The best order found, its SRG, and a rough estimate of what each unit adds to the log-odds."""

    order: Ints
    srg: float
    effects: Floats


def find_best_order(task: Task, corruption: Corruption, budget: int) -> BestOrder:
    """Orders the units by their effects, measures that order's curves, and corrects the effects from the curves.

    This repeats while the budget of passes lasts, and at least twice.
    """
    size = len(task.document)
    counts = curve_counts(size, ROUGH_STEPS)
    effects = _first_guess(task, corruption)
    tried = []
    for done in range(max(2, budget // (2 * len(counts)))):
        order = np.argsort(-effects, kind="stable")
        masks = curve_masks(order, counts)
        without, alone = _score(task, masks, corruption), _score(task, ~masks, corruption)
        tried.append((srg(filled_in(counts, without), filled_in(counts, alone)), order))
        gains = _log_odds(task, alone) - _log_odds(task, without)
        effects[order] += _surprise(effects[order], counts, gains / 2) / (done + 2)
    if size <= EXACT_UNITS:
        lattice = Lattice(size, lambda masks: _score(task, masks, corruption))
        lattice.evaluate(range(2**size))
        exact = lattice.best_order()
        return BestOrder(np.array(exact), lattice.srg(exact), effects)
    best, order = max(tried, key=lambda each: each[0])
    return BestOrder(order, max(best, 0.0), effects)


def _surprise(effects: Floats, counts: Ints, gains: Floats) -> Floats:
    """For effects in the order of a curve: each unit's share of what its stretch of the curve gained beyond them."""
    lengths = np.diff(counts)
    expected = np.add.reduceat(effects, counts[:-1])
    return np.repeat((np.diff(gains) - expected) / lengths, lengths)


def _first_guess(task: Task, corruption: Corruption) -> Floats:
    """What each unit does among its neighbours, and alone. The inputs are short, so the time is linear in the text."""
    size, effects = len(task.document), []
    for start in range(0, size, _WINDOW):
        first = max(0, start - _MARGIN)
        window = task.on(_passage(task.document, first, start + _WINDOW + _MARGIN))
        # The first row corrupts nothing, and each further row one unit.
        positions = np.array([-1, *range(start - first, min(size, start + _WINDOW) - first)])
        masks = positions[:, None] == np.arange(len(window.document))
        without = _log_odds(task, _score(window, masks, corruption))
        alone = _log_odds(task, _score(window, ~masks, corruption))
        effects.append((without[0] - without[1:] + alone[1:] - alone[0]) / 2)
    return np.concatenate(effects)


def _score(task: Task, masks: Masks, corruption: Corruption) -> Floats:
    """Unlike `task.score`, this may use the corruption that is held out from explainers."""
    return task.scores_of(task.gate.corrupted(task.document, masks, corruption))


def _log_odds(task: Task, scores: Floats) -> Floats:
    return scores if task.mode == "regression" else log_odds(task, np.abs(scores))


def log_odds(task: Task, probabilities: Floats) -> Floats:
    """The target's log-odds, negated for a counterfactual class.

    A confident model's probability hardly moves for any one word, while the words' effects on the log-odds add up.
    """
    odds = logit(np.clip(probabilities, CERTAIN, 1 - CERTAIN))
    return -odds if task.mode == "counterfactual" else odds


def _passage(document: Document, start: int, stop: int) -> Document:
    """Those units alone. A passage from one field of a pair has the other field empty."""
    units, boundary = document.units[start:stop], document.boundary
    first, last = units[0].start, units[-1].end
    text = document.text[first:last]
    if boundary is not None and boundary < first:
        text, first, boundary = f"\n{text}", first - 1, 0
    elif boundary is not None and boundary >= last:
        text, boundary = f"{text}\n", len(text)
    elif boundary is not None:
        boundary -= first
    moved = tuple(Unit(unit.text, unit.start - first, unit.end - first) for unit in units)
    return replace(document, text=text, units=moved, boundary=boundary)
