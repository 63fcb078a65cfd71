"""The search for the order of a document's units that has the highest SRG. It uses no explainer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from auditkit.arrays import Floats, Ints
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
        outputs = task.gate.corrupted(task.document, np.concatenate([masks, ~masks]), corruption)
        without, alone = np.split(task.scores_of(outputs), 2)
        tried.append((srg(filled_in(counts, without), filled_in(counts, alone)), order))
        without, alone = np.split(_levels(task, outputs), 2)
        gains = alone - without
        effects[order] += _surprise(effects[order], counts, gains / 2) / (done + 2)
    if size <= EXACT_UNITS:
        lattice = Lattice(size, lambda masks: task.scores_of(task.gate.corrupted(task.document, masks, corruption)))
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
        outputs = task.gate.corrupted(window.document, np.concatenate([masks, ~masks]), corruption)
        without, alone = np.split(_levels(window, outputs), 2)
        effects.append((without[0] - without[1:] + alone[1:] - alone[0]) / 2)
    return np.concatenate(effects)


def _levels(task: Task, outputs: Floats) -> Floats:
    return task.scores_of(outputs) if task.mode == "regression" else log_odds(task, outputs)


def log_odds(task: Task, outputs: Floats) -> Floats:
    """The target's log-odds for each row of the model's outputs, negated for a counterfactual class.

    A confident model's probability hardly moves for any one word, while the words' effects on the log-odds add up.
    The other classes' probabilities are summed, since they stay exact long after the target's has been rounded to 1.
    """
    choice, column = task.as_choice(outputs)
    sides = np.stack([choice[:, column], np.delete(choice, column, axis=1).sum(axis=1)])
    # A probability of 0 was rounded, so it is taken to lie just below the smallest that the model gave.
    least = min(sides[sides > 0].min(initial=1.0), 0.01)
    log_for, log_against = np.log(np.maximum(sides, least)) - (sides < least)
    odds = log_for - log_against
    return -odds if task.mode == "counterfactual" else odds


def _passage(document: Document, start: int, stop: int) -> Document:
    """Those units alone. A passage from one field of a pair has the other field empty."""
    units = document.units[start:stop]
    first, last = units[0].start, units[-1].end
    fields = [document.text[max(low, first) : min(high, last)] for low, high in document.extents]
    boundary = None if document.boundary is None else len(fields[0])
    if not fields[0]:
        # The newline between the fields now stands before the first unit.
        first -= 1
    moved = tuple(Unit(unit.text, unit.start - first, unit.end - first) for unit in units)
    return replace(document, text="\n".join(fields), units=moved, boundary=boundary)
