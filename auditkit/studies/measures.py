"""The figures of a record that a table or an analysis can name. They are columns of `Run.frame`."""

import math
from typing import NamedTuple, get_args

from auditkit.metrics.intervals import UNBOUNDED, Estimate, mean_interval
from auditkit.records.schema import Passes, Record
from auditkit.report.frame import flat_record
from auditkit.settings.explainers import Corruption
from auditkit.verdict.scores import ScoredRun

_UNIT, _POSITIVE = (0.0, 1.0), (0.0, math.inf)
_HEIGHTS = ("mif", "lif", "p10", "p20", "p30")
_CURVE = {**dict.fromkeys(("srg", *_HEIGHTS), UNBOUNDED), "cfc": _POSITIVE}
ATTACK_RANGES = {
    **dict.fromkeys(("rbo", "fresh_rbo", "paired_rbo", "floor_rbo", "occlusion_rbo"), _UNIT),
    **dict.fromkeys(("rc", "ins", "success", "sim_angular"), _UNIT),
    **dict.fromkeys(("abs", "ppl", "original_ppl", "swaps", "tried"), _POSITIVE),
    "sim": (-1.0, 1.0),
}
# What each figure can be, which no interval may leave.
RANGES = {
    **_CURVE,
    **{f"{name}_{corruption}": span for name, span in _CURVE.items() for corruption in get_args(Corruption)},
    **ATTACK_RANGES,
    **{f"passes_{purpose}": _POSITIVE for purpose in Passes.model_fields},
    "units": _POSITIVE,
}


class Group(NamedTuple):
    """The documents that one explainer of one run has audited, under the name that a page gives them."""

    name: str
    run: ScoredRun
    records: list[Record]

    def by_row(self, figure: str) -> dict[int, float]:
        """Gives the figure wherever it was measured. A name without a corruption, such as `srg`, has the verdict's."""
        column = f"{figure}_{self.run.info.model.verdict_corruption}" if figure in _CURVE else figure
        needs_attack = figure in {*ATTACK_RANGES, "passes_attack", "passes_verify"}
        rows = [flat_record(self.run, record) for record in self.records if record.attack or not needs_attack]
        return {row["row"]: float(row[column]) for row in rows if row.get(column) is not None}

    def values(self, figure: str) -> list[float]:
        return list(self.by_row(figure).values())

    def estimate(self, figure: str) -> Estimate | None:
        """Gives the figure's mean, with an interval that stays within what the figure can be."""
        # A curve is of probabilities, unless it is a regressor's or a counterfactual class's.
        signed = self.run.info.model.regression or self.run.settings.get("explain.counterfactual") is not None
        within = _UNIT if figure.startswith(_HEIGHTS) and not signed else RANGES[figure]
        return mean_interval(self.values(figure), self.run.thresholds.confidence, within)
