"""What a document allows any explainer, and an explanation's faithfulness measured against that."""

from functools import cached_property
from typing import Any

import numpy as np

from auditkit.arrays import Floats
from auditkit.auditing.ceiling import EXACT_UNITS, BestOrder, find_best_order
from auditkit.auditing.faithfulness import curve_counts, curve_steps, untied_srg
from auditkit.auditing.top_words import TopWordsJudge, word_numbers
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks, filled_in
from auditkit.metrics.intervals import ROUNDING
from auditkit.records.schema import Bounds, HeldOut
from auditkit.seeds import derive_seed
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import Corruption

# The floor's curve is only drawn, so it needs few points.
_RANDOM_ORDERS, _FLOOR_STEPS = 2, 6
# A smaller change in the probability is no response. For a regressor it is a share of the output.
_LEAST_RESPONSE = 0.001


class Yardstick:
    """Scores one document's explanations. Its bounds use no explainer, so adding one changes no other's record."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self._task = task.seeded(derive_seed(settings.seed, task.text, "bounds"))
        self._budget = settings.faithfulness.ceiling_passes
        self._steps = curve_steps(task.document, settings.faithfulness)
        self._floor_counts = curve_counts(len(task.document), _FLOOR_STEPS)
        self._corruption = task.gate.model.verdict_corruption
        self._luck = np.random.default_rng(derive_seed(self._task.seed, "ties")).permutation(len(task.document))
        self._found: dict[Corruption, BestOrder] = {}

    @property
    def responds(self) -> bool:
        """Whether there is anything to explain: the text has units to rank, and removing them moves the model."""
        task = self._task
        scale = abs(task.output[0]) if task.mode == "regression" else 1.0
        return len(task.document) > 1 and bool(np.ptp(self._random_curves) > _LEAST_RESPONSE * scale)

    def measure(self, explanation: Explanation) -> dict[str, Any]:
        """The fields of a record that hold the two scores of faithfulness, and the figures behind them."""
        task, corruption = self._task, self._corruption
        best = self._best(corruption)
        srg, ceiling = self._srg_and_ceiling(explanation, corruption)
        floor = filled_in(self._floor_counts, self._random_curves.mean(axis=0)).round(6).tolist()
        fields: dict[str, Any] = {
            "bounds": Bounds(floor_curve=floor, ceiling=best.srg, exact=len(best.order) <= EXACT_UNITS),
            "untied_srg": srg,
            "ceiling": ceiling,
            "top_words": TopWordsJudge(task, best.effects, self._luck).judge(explanation),
        }
        if corruption in explanation.optimised:
            # A search can fit the quirks of the corruption that it used, so it is judged on one that none may use.
            srg, ceiling = self._srg_and_ceiling(explanation, "replace")
            fields["held_out"] = HeldOut(srg=srg, ceiling=ceiling)
        if ceiling > ROUNDING:
            fields["scores"] = {"faithfulness": srg / ceiling, "top_words": fields["top_words"].score}
        return fields

    def _srg_and_ceiling(self, explanation: Explanation, corruption: Corruption) -> tuple[float, float]:
        """The explanation's SRG, and the best one known for an explanation that shows as many words."""
        srg = untied_srg(self._task, explanation, corruption, self._luck, self._steps)
        best = self._best(corruption)
        words = word_numbers(self._task)
        shown = len(np.unique(words[explanation.shown]))
        if shown in (0, words.max() + 1):
            return srg, max(best.srg, abs(srg))
        strongest = np.argsort(-np.abs(np.bincount(words, best.effects)), kind="stable")[:shown]
        # The strongest words keep their places in the best order, and all others are tied in its middle.
        weights = (best.effects > 0).sum() - 0.5 - np.argsort(best.order)
        limited = Explanation(weights * np.isin(words, strongest))
        ceiling = untied_srg(self._task, limited, corruption, self._luck, self._steps)
        return srg, max(ceiling, abs(srg))

    def _best(self, corruption: Corruption) -> BestOrder:
        if corruption not in self._found:
            with self._task.gate.spending_on("other"):
                self._found[corruption] = find_best_order(self._task, corruption, self._budget)
        return self._found[corruption]

    @cached_property
    def _random_curves(self) -> Floats:
        """A row for each of a few random orders and their reverses, so that the mean favours no unit."""
        generator = np.random.default_rng(self._task.seed)
        orders = [generator.permutation(len(self._task.document)) for _ in range(_RANDOM_ORDERS)]
        masks = [curve_masks(order[::way], self._floor_counts) for order in orders for way in (1, -1)]
        return self._task.score(np.concatenate(masks), self._corruption).reshape(len(masks), -1)
