"""What a document allows any explainer: the floor and the ceiling of its SRG, and each unit's own effect."""

from functools import cached_property
from typing import Any

import numpy as np

from auditkit.arrays import Floats, Ints
from auditkit.auditing import ceilings
from auditkit.auditing.faithfulness import curve_steps
from auditkit.explainers.evodropx.search import search
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks, filled_in, sparse_counts
from auditkit.records.schema import Bounds
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import Corruption, EvoDropXSettings

# Up to here the ceiling is the exact optimum, whatever the budget.
EXACT_UNITS = 10
# The floor's curve is only drawn, so it needs few points.
_RANDOM_ORDERS, _FLOOR_STEPS = 2, 6
# In a long text, effects are measured for so many of the strongest words, and of the explainer's first units.
_STRONGEST, _FIRST = 16, 48


class Yardstick:
    """`draw` is the document's place in the selection."""

    def __init__(self, task: Task, settings: Settings, draw: int = 0) -> None:
        self._task, self._draw = task.seeded(derive_seed(settings.seed, task.text, "bounds")), draw
        self._settings, self._corruption = settings.faithfulness, task.gate.model.verdict_corruption
        self._score = ceilings.scorer(task, self._corruption)
        self._size, self._steps = len(task.document), curve_steps(task.document, settings.faithfulness)

    def bounds(self) -> Bounds:
        """Depends on no explainer, so that adding one to a run changes no other's record."""
        return Bounds(floor=0.0, floor_curve=self._floor_curve().round(6).tolist(), **self._ceiling(self._corruption))

    @cached_property
    def held_out_ceiling(self) -> float:
        """SRG has another scale under `replace`."""
        return float(self._ceiling("replace")["ceiling"])

    def _ceiling(self, corruption: Corruption) -> dict[str, Any]:
        task, in_full, lean = self._task, self._settings.full_ceilings, None
        if self._steps:
            ceiling = ceilings.long_ceiling(task, self._window_effects, corruption, self._steps)
            return {"ceiling": ceiling, "exact": False, "search": "windows"}
        if in_full is not None and self._size > EXACT_UNITS:
            lean = ceilings.lean_search(task, corruption).ceiling
            if self._draw >= in_full:
                return {"ceiling": lean, "exact": False, "search": "lean"}
        budget = max(self._settings.ceiling_passes, 2**self._size if self._size <= EXACT_UNITS else 0)
        best = search(self._size, ceilings.scorer(task, corruption), EvoDropXSettings(base_passes=budget), task.seed)
        return {"ceiling": max(best.srg, lean or best.srg), "exact": best.exact, "lean_ceiling": lean}

    def effects(self, order: Ints) -> list[float]:
        """By position: what a unit does to the score, in the whole text and alone."""
        positions, without, alone = self._singly(order)
        return self._by_position(positions, ceilings.mean_effects(self._task, without, alone))

    def odds_effects(self, order: Ints) -> list[float]:
        """The same on the log-odds, and in more contexts. A regressor has none.

        A confident network's probability hardly moves when one word goes, and a word alone is far from any real text.
        """
        task = self._task
        if task.mode == "regression":
            return []
        if not self._steps:
            return self._by_position(np.arange(self._size), self._lean_effects)
        positions, *scores = self._singly(order)
        own = ceilings.mean_effects(task, *(ceilings.unsaturated(task, each) for each in scores))
        return self._by_position(positions, (own + self._window_effects[positions]) / 2)

    def _singly(self, order: Ints) -> tuple[Ints, Floats, Floats]:
        """The rules read only the top words, so the rest of a long text is not measured."""
        positions = np.union1d(self._strongest, order[:_FIRST]) if self._steps else np.arange(self._size)
        masks = ceilings.single_masks(self._size, positions)
        return positions, self._score(masks), self._score(~masks)

    def _by_position(self, positions: Ints, effects: Floats) -> list[float]:
        return [float(f"{effect:.4g}") for effect in np.bincount(positions, effects, self._size)]

    @cached_property
    def _lean_effects(self) -> Floats:
        return ceilings.lean_search(self._task, self._corruption).effects

    def _floor_curve(self) -> Floats:
        generator = np.random.default_rng(self._task.seed)
        is_sparse = self._steps or self._settings.full_ceilings is not None
        counts = sparse_counts(self._size, _FLOOR_STEPS) if is_sparse else np.arange(self._size + 1)
        orders = [generator.permutation(self._size) for _ in range(_RANDOM_ORDERS)]
        # Each order is paired with its reverse, so that the mean curve favours no unit.
        masks = np.concatenate([curve_masks(order[::way], counts) for order in orders for way in (1, -1)])
        return filled_in(counts, self._score(masks).reshape(-1, len(counts)).mean(axis=0))

    @cached_property
    def _window_effects(self) -> Floats:
        return ceilings.window_effects(self._task)

    @cached_property
    def _strongest(self) -> Ints:
        """The best place of each of the words that do most in their windows."""
        places: dict[str, int] = {}
        for position in np.argsort(-self._window_effects, kind="stable"):
            places.setdefault(self._task.units[position].text.casefold(), position)
        return np.array([*places.values()][:_STRONGEST])
