"""Two logistic models that weigh the evidence for a substitute. scripts/fit_substitutes.py fits them."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

# `shortlist` needs no pass of the network for each substitute; `final` also weighs what such a pass shows.
Stage = Literal["shortlist", "final"]


@cache
def _weights() -> dict[str, dict[str, float]]:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))


def score(stage: Stage, evidence: Mapping[str, float]) -> float:
    """Between 0 and 1."""
    values = {"intercept": 1.0, **evidence}
    return 1 / (1 + math.exp(-sum(weight * values[name] for name, weight in _weights()[stage].items())))
