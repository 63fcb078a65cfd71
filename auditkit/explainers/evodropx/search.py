"""The search for the order with the highest SRG. It knows only N and a function from masks to scores."""

from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from auditkit.arrays import Floats
from auditkit.errors import InputError
from auditkit.explainers.evodropx.evolution import Evolution
from auditkit.explainers.evodropx.lattice import Lattice, Scorer, prefixes
from auditkit.explainers.generators import seeded_globals
from auditkit.seeds import derive_seed
from auditkit.settings.explainers import EvoDropXSettings

_CONSTRUCTION_SHARE = 0.7
# A move of d places costs 2d passes, so the seeded search mostly allows short ones.
_REACHES = (2, 4, 8)
_GENERATIONS_PER_ROUND = 3


@dataclass(frozen=True)
class SearchResult:
    """What `best_order` found."""

    order: list[int]
    """The units' positions, most influential first."""
    srg: float
    """That order's SRG."""
    curve: Floats
    """The score after corrupting its first 0 to N units."""
    passes: int
    """How many distinct masks were scored."""
    exact: bool
    """Whether no order is better."""
    # The SRG of the order from which evolution started, and for each seed the best SRG after each generation.
    start_srg: float
    history: list[list[float]]
    # Fewer than N where the budget forced neighbouring units to move together. The curve and the SRG are then
    # interpolated between the groups' ends.
    groups: int


def best_order(units: int, scorer: Scorer, *, passes: int | None = None, seed: int = 0) -> SearchResult:
    """EvoDropX for any input that is made of parts, such as an image's patches.

    `scorer` takes a boolean array with a row per input and a column per unit, True where the unit is corrupted,
    and returns one score per row. It sees at most `passes` rows in all, and none twice.
    """
    if units < 1 or (passes is not None and passes < 8):
        raise InputError("The search needs at least 1 unit and 8 passes.")
    return search(units, scorer, EvoDropXSettings(passes=passes), seed)


def search(units: int, scorer: Scorer, settings: EvoDropXSettings, seed: int) -> SearchResult:
    if settings.search == "paper":
        return _from_sentence_order(Lattice(units, scorer), settings, seed)
    budget = settings.budget(units)
    # The least that a start order needs is both ends, every unit alone, and one whole order.
    if budget < min(2**units, 4 * units):
        return _in_groups(units, scorer, settings, seed)
    lattice = Lattice(units, scorer, budget)
    if 2**units <= budget:
        lattice.evaluate(range(2**units))
        best = lattice.best_order()
        return _result(lattice, best, lattice.srg(best), [])
    start = _construct(lattice, _CONSTRUCTION_SHARE * budget)
    history = []
    for run in range(settings.seeds):
        lattice.budget = lattice.passes + (budget - lattice.passes) // (settings.seeds - run)
        with seeded_globals(derive_seed(seed, run)):
            history.append(_improve(lattice, settings))
    return _result(lattice, lattice.best_order(), lattice.srg(start), history)


def _construct(lattice: Lattice, passes: float) -> list[int]:
    """Return the order from which evolution starts, which adds at each step the unit that raises the gain most.

    Trying every unit at every step takes N² passes. With fewer, a step tries only the units that did best when
    they were last tried.
    """
    promise = dict.fromkeys(range(lattice.units), 0.0)
    order: list[int] = []
    chosen = 0
    while promise:
        width = _width(len(promise), int(passes - lattice.passes) // 2) if order else lattice.units
        tried = sorted(promise, key=lambda unit: -promise[unit])[:width]
        lattice.evaluate(chosen | 1 << unit for unit in tried)
        for unit in tried:
            promise[unit] = lattice.gain(chosen | 1 << unit) - lattice.gain(chosen)
        best = max(tried, key=promise.__getitem__)
        del promise[best]
        order.append(best)
        chosen |= 1 << best
    return order


def _width(steps: int, sets: int) -> int:
    """Return the most units that each of the remaining steps can try, with so many sets in all."""
    affordable = (width for width in range(steps, 1, -1) if width * (steps - width) + width * (width + 1) // 2 <= sets)
    return next(affordable, 1)


def _improve(lattice: Lattice, settings: EvoDropXSettings) -> list[float]:
    """Evolve in short rounds, each from the best order of all scored sets. Return each generation's best SRG."""
    best = lattice.best_order()
    history = [lattice.srg(best)]
    for reach in cycle(_REACHES):
        room = min(_GENERATIONS_PER_ROUND, settings.generations + 1 - len(history))
        if lattice.left < 2 or room <= 0:
            break
        evolution = Evolution(lattice, best, reach, settings)
        known = lattice.passes
        for champion in islice(evolution.generations(depth=1), room):
            history.append(max(history[-1], champion.fitness.values[0]))
            if lattice.left < 2:
                break
        if lattice.passes > known:
            best = lattice.best_order()
        history[-1] = lattice.srg(best)
    return history


def _from_sentence_order(lattice: Lattice, settings: EvoDropXSettings, seed: int) -> SearchResult:
    """The paper's search: no constructed start, no joining of paths and no budget."""
    start = list(range(lattice.units))
    lattice.evaluate(2**size - 1 for size in range(lattice.units))
    evolution = Evolution(lattice, start, lattice.units, settings)
    history, champions = [], []
    for run in range(settings.seeds):
        with seeded_globals(derive_seed(seed, run)):
            bests = list(islice(evolution.generations(evolution.grammar.max_moves), settings.generations + 1))
        history.append(np.maximum.accumulate([best.fitness.values[0] for best in bests]).tolist())
        champions += [best.order for best in bests if best.order is not None]
    return _result(lattice, max(champions, key=lattice.srg), lattice.srg(start), history)


def _in_groups(units: int, scorer: Scorer, settings: EvoDropXSettings, seed: int) -> SearchResult:
    """Order runs of neighbouring units, where the budget is too small for single ones."""
    groups = settings.budget(units) // 4
    group_of = np.arange(units) * groups // units
    found = search(groups, lambda masks: scorer(masks[:, group_of]), settings, seed)
    order = [int(unit) for group in found.order for unit in np.flatnonzero(group_of == group)]
    ends = np.concatenate([[0], np.bincount(group_of)[found.order].cumsum()])
    return replace(found, order=order, curve=np.interp(np.arange(units + 1), ends, found.curve), exact=False)


def _result(lattice: Lattice, order: list[int], start_srg: float, history: list[list[float]]) -> SearchResult:
    srg = lattice.srg(order)
    exact = lattice.passes == 2**lattice.units and srg >= lattice.srg(lattice.best_order()) - 1e-9
    curve = np.array([lattice.scores[subset] for subset in (0, *prefixes(order))])
    return SearchResult(order, srg, curve, lattice.passes, exact, start_srg, history, lattice.units)
