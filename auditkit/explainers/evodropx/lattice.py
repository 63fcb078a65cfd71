"""Orders as paths through the lattice of subsets.

SRG is the sum, over the proper prefixes S of an order, of the gain g(S) = f(all but S corrupted) - f(S corrupted),
divided by N. So orders share their evaluations, and the best order is a longest path.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

import numpy as np

from auditkit.arrays import Floats, Masks

# From masks, a row per input and True for a corrupted unit, to one score per row.
Scorer = Callable[[Masks], Floats]


def prefixes(order: Iterable[int]) -> list[int]:
    """The sets of the first 1 to N units. A set is an integer with a bit per unit."""
    return list(accumulate(1 << unit for unit in order))


class Lattice:
    """The scores known so far. A set is always scored with its complement, so each costs two passes."""

    def __init__(self, units: int, scorer: Scorer, budget: float = float("inf")) -> None:
        self.units = units
        self.everything = (1 << units) - 1
        self.budget = budget
        self.scores: dict[int, float] = {}
        self._scorer = scorer
        self.evaluate([0])

    @property
    def passes(self) -> int:
        return len(self.scores)

    @property
    def left(self) -> float:
        return self.budget - self.passes

    def unknown(self, subsets: Iterable[int]) -> list[int]:
        """The sets that scoring these would send to the model."""
        new = (subset for subset in subsets if subset not in self.scores)
        return list(dict.fromkeys(each for subset in new for each in (subset, self.everything ^ subset)))

    def evaluate(self, subsets: Iterable[int]) -> None:
        missing = self.unknown(subsets)
        if missing:
            scores = np.asarray(self._scorer(self.masks(missing)), dtype=float)
            if scores.shape != (len(missing),) or not np.isfinite(scores).all():
                raise ValueError(f"The scorer must return {len(missing)} finite numbers; it gave shape {scores.shape}.")
            self.scores.update(zip(missing, scores.tolist(), strict=True))

    def masks(self, subsets: Sequence[int]) -> Masks:
        width = (self.units + 7) // 8
        packed = np.frombuffer(b"".join(subset.to_bytes(width, "little") for subset in subsets), np.uint8)
        return np.unpackbits(packed.reshape(-1, width), axis=1, count=self.units, bitorder="little").astype(bool)

    def gain(self, subset: int) -> float:
        return self.scores[self.everything ^ subset] - self.scores[subset]

    def srg(self, order: Sequence[int]) -> float:
        return sum(map(self.gain, prefixes(order)[:-1])) / self.units

    def best_order(self) -> list[int]:
        """Return the best of all orders whose every prefix has been scored. Ties go to the earlier unit."""
        by_size: defaultdict[int, set[int]] = defaultdict(set)
        for subset in self.scores:
            by_size[subset.bit_count()].add(subset)
        # For each set of one size: the highest sum of gains on a path to it, and that path's order.
        paths: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
        for size in range(1, self.units + 1):
            shorter, paths = paths, {}
            for subset, (total, order) in shorter.items():
                for larger in self._supersets(subset, by_size[size]):
                    length = total + self.gain(larger)
                    if larger not in paths or length > paths[larger][0] + 1e-12:
                        paths[larger] = length, [*order, (larger ^ subset).bit_length() - 1]
        return paths[self.everything][1]

    def _supersets(self, subset: int, known: set[int]) -> list[int]:
        """Return those of the known sets, which all have one unit more, that contain the subset."""
        # A long text has far fewer known sets of one size than units.
        if len(known) < self.units:
            return sorted(each for each in known if each & subset == subset)
        return sorted(known.intersection(subset | 1 << unit for unit in range(self.units)))
