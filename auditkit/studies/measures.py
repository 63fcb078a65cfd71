"""The figures of a record that a table or an analysis can name. The names are the columns of `Run.frame`."""

import math
from typing import get_args

from auditkit.errors import unknown
from auditkit.records.schema import Passes, Record
from auditkit.settings.explainers import Corruption
from auditkit.verdict.scores import ScoredRun

_UNIT, _POSITIVE, _SIGNED = (0.0, 1.0), (0.0, math.inf), (-math.inf, math.inf)
_CURVE = {**dict.fromkeys(("srg", "mif", "lif", "p10", "p20", "p30"), _SIGNED), "cfc": _POSITIVE}
ATTACK_RANGES = {
    **dict.fromkeys(("rbo", "fresh_rbo", "paired_rbo", "floor_rbo", "occlusion_rbo"), _UNIT),
    **dict.fromkeys(("rc", "ins", "success", "sim_angular"), _UNIT),
    **dict.fromkeys(("abs", "paired_abs", "ppl", "original_ppl", "swaps", "tried"), _POSITIVE),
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


def range_in(run: ScoredRun, name: str) -> tuple[float, float]:
    """A curve is of probabilities, unless it is a regressor's or a counterfactual class's."""
    signed = run.info.model.regression or run.settings.get("explain.counterfactual") is not None
    return _UNIT if name.startswith(("mif", "lif", "p10", "p20", "p30")) and not signed else RANGES[name]


def check_measure(name: str) -> str:
    if name not in RANGES:
        raise unknown("figure", name, RANGES)
    return name


def measure(record: Record, name: str, corruption: str) -> float | None:
    """None where it was not measured. `corruption` serves a name that states none, such as `srg`."""
    if record.status != "ok" or (name in {"passes_attack", "passes_verify"} and record.attack is None):
        return None
    if name in ATTACK_RANGES:
        value = getattr(record.attack, name, None)
        return None if value is None else float(len(value) if name == "swaps" else value)
    if name == "units":
        return float(len(record.explanation))
    figure, _, suffix = name.partition("_")
    value = (
        getattr(record.passes, suffix)
        if figure == "passes"
        else getattr(record.faithfulness.get(suffix or corruption), figure, None)
    )
    return None if value is None else float(value)
