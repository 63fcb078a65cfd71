"""EvoDropX as an explainer."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.optimize import isotonic_regression

from auditkit import reasons
from auditkit.arrays import Floats
from auditkit.explainers.base import Explanation, Samples
from auditkit.explainers.evodropx.lattice import Lattice, Paths, prefixes
from auditkit.explainers.evodropx.scores import has_clear_drop, scores
from auditkit.explainers.evodropx.search import SearchResult, search
from auditkit.explainers.task import Task
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Past this many scored sets, a refit costs more than the passes that it saves.
_MOST_SAMPLES = 20_000


@dataclass(frozen=True)
class EvoDropX:
    settings: EvoDropXSettings

    def explain(self, task: Task) -> Explanation:
        corruption: Corruption = "zero" if "zero" in task.gate.model.corruptions else "delete"
        found = search(len(task.document), partial(task.score, corruption=corruption), self.settings, task.seed)
        details = {
            "passes": found.passes,
            "exact": found.exact,
            "start_srg": found.start_srg,
            "seed_srg": [run[-1] for run in found.history],
            "history": [[round(srg, 6) for srg in run] for run in found.history],
            "normalised": has_clear_drop(found.curve),
        }
        return replace(
            _scored(found.order, found.curve),
            details=details,
            flags=_flags(found),
            optimised=corruption,
            samples=_samples(found, corruption),
        )


@dataclass(frozen=True)
class _PathRefit:
    """The best order among the same sets, were their scores different."""

    subsets: list[int]
    units: int

    def __call__(self, values: Floats) -> Explanation:
        order = self._paths.longest(values)
        known = dict(zip(self.subsets, values.tolist(), strict=True))
        return _scored(order, np.array([known[subset] for subset in (0, *prefixes(order))]))

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.subsets, self.units)


def _scored(order: list[int], curve: Floats) -> Explanation:
    """EvoDropX claims only its order. The weights are the paper's scores, evened out where they contradict it."""
    weights = np.empty(len(order))
    weights[order] = isotonic_regression(scores(curve), increasing=False).x.clip(min=0)
    return Explanation(weights, np.array(order))


def _samples(found: SearchResult, corruption: Corruption) -> Samples | None:
    lattice = found.lattice
    if found.groups < len(found.order) or lattice.passes > _MOST_SAMPLES:
        return None
    subsets = _decisive_first(lattice)
    values = np.array([lattice.scores[subset] for subset in subsets])
    return Samples(lattice.masks(subsets), values, corruption, _PathRefit(subsets, lattice.units))


def _decisive_first(lattice: Lattice) -> list[int]:
    """The small sets with the highest gains decide the top of the order."""
    places: Counter[int] = Counter()
    keys = {}
    for subset in sorted(lattice.scores, key=lattice.gain, reverse=True):
        size = subset.bit_count()
        keys[subset] = size + places[size]
        places[size] += 1
    return sorted(keys, key=keys.__getitem__)


def _flags(found: SearchResult) -> tuple[str, ...]:
    flags = []
    if not has_clear_drop(found.curve):
        flags.append(reasons.NOT_NORMALISED)
    if found.groups < len(found.order):
        flags.append(reasons.GROUPED_UNITS.filled(groups=found.groups))
    return tuple(flags)
