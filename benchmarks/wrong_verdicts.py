"""How often a sequential test decides wrongly, when the true score lies just beside its threshold.

python -m benchmarks.wrong_verdicts
"""

from collections.abc import Callable
from math import log

import numpy as np

from auditkit.arrays import Floats
from auditkit.metrics.betting import Betting
from auditkit.metrics.intervals import Range
from auditkit.settings.presets import CAPS
from auditkit.settings.verdict import VerdictSettings
from auditkit.verdict.axis import Outcome, decide

AUDITS, GAP = 2000, 0.001
_LIMITS = VerdictSettings(until_settled=True, min_documents=15)
_INTERVALS = Betting(_LIMITS.confidence)
_DRAW = np.random.default_rng(0)

# So many documents' scores and weights: an RBO and 1, or an SRG and its ceiling.
Population = Callable[[int], tuple[Floats, Floats]]


def _rbos(draw: Callable[[int], Floats]) -> tuple[Population, Range]:
    return lambda n: (draw(n), np.ones(n)), (0.0, 1.0)


def _shares(draw: Callable[[Floats], Floats], shape: tuple[float, float]) -> tuple[Population, Range]:
    def population(n: int) -> tuple[Floats, Floats]:
        ceilings = _DRAW.beta(*shape, n)
        return draw(ceilings) * ceilings, ceilings

    return population, (-1.0, 1.0)


def _rarely(chance: float, rare: float, usual: float, n: int) -> Floats:
    return np.where(_DRAW.random(n) < chance, rare, usual)


POPULATIONS = {
    "RBO from Beta(1.4, 0.6)": _rbos(lambda n: _DRAW.beta(1.4, 0.6, n)),
    "RBO 1, and 0 in 30% of the documents": _rbos(lambda n: _rarely(0.3, 0, 1, n)),
    "RBO 0.78, and 0 in 10%": _rbos(lambda n: _rarely(0.1, 0, 0.78, n)),
    "RBO 0.6, and 1 in 25%": _rbos(lambda n: _rarely(0.25, 1, 0.6, n)),
    "Share 90%, and −100% in 20%": _shares(lambda tops: _rarely(0.2, -1, 0.9, len(tops)), (5, 1)),
    "Share 80%, and 0 where the model moves most": _shares(lambda tops: 0.8 * (tops < 0.85), (1, 1.5)),
}


def is_wrong(scores: Floats, weights: Floats, within: Range, threshold: float, wrong: Outcome) -> bool:
    """Whether any look gives that outcome. A real audit looks no more often, and has further rules to meet."""
    end = within[0] if wrong == "pass" else within[1]
    # As log(1 + x) ≤ x, no stake can have grown enough unless these gains have. This only saves time.
    gains = np.cumsum((scores - end * weights) / (threshold - end) - weights)
    for seen in np.flatnonzero(gains >= log(2 / (1 - _LIMITS.confidence))) + 1:
        estimate = _INTERVALS.ratio(list(zip(scores[:seen], weights[:seen], strict=True)), within)
        if decide(estimate, threshold, _LIMITS, obstructed=seen < _LIMITS.min_documents) == wrong:
            return True
    return False


def main() -> None:
    print("| Scores | Wrong passes | Wrong fails |\n|---|---|---|")
    for name, (population, within) in POPULATIONS.items():
        scores, weights = population(20_000_000)
        truth = scores.sum() / weights.sum()
        thresholds: dict[Outcome, float] = {"pass": truth + GAP, "fail": truth - GAP}
        rates = [
            np.mean([is_wrong(*population(CAPS["standard"]), within, threshold, wrong) for _ in range(AUDITS)])
            for wrong, threshold in thresholds.items()
        ]
        print(f"| {name} | {rates[0]:.1%} | {rates[1]:.1%} |", flush=True)


if __name__ == "__main__":
    main()
