"""Two logistic models that weigh the evidence for a substitute. scripts/fit_substitutes.py fits them."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from auditkit.attack.perturb.contextual.pool import Candidate

Weights = Mapping[str, float]

_SHORTLIST, _MIN_SHORTLIST = 8, 0.35
# In log-odds. Two words of which neither comes this near to entailing the other are opposites: rose, declined.
_MIN_ENTAILMENT = -3.0


@cache
def load_weights() -> Mapping[str, Weights]:
    """`shortlist` weighs the evidence from `gather`, and `final` also that from `examine`."""
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))


def score(weights: Weights, candidate: Candidate) -> float:
    """Between 0 and 1."""
    values = {"intercept": 1.0, **candidate.evidence}
    return 1 / (1 + math.exp(-sum(weight * values[name] for name, weight in weights.items())))


def shortlist(weights: Weights, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those of one word that are worth examining."""
    ordered = sorted(candidates, key=lambda candidate: -score(weights, candidate))
    return [candidate for candidate in ordered[:_SHORTLIST] if score(weights, candidate) >= _MIN_SHORTLIST]


def choose(weights: Weights, candidates: Sequence[Candidate], min_confidence: float) -> list[str]:
    """The examined substitutes of one word that are safe enough, the best first."""
    near = [
        each for each in candidates if max(each.evidence["entails"], each.evidence["is_entailed"]) > _MIN_ENTAILMENT
    ]
    ordered = sorted(near, key=lambda candidate: -score(weights, candidate))
    return [candidate.substitute for candidate in ordered if score(weights, candidate) >= min_confidence]
