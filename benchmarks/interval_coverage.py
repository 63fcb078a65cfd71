"""How often the report's 95% interval holds the true mean, on simulated scores.

python benchmarks/interval_coverage.py
"""

import numpy as np

from auditkit.metrics.intervals import Bootstrap

AUDITS = 1000


def main() -> None:
    rng, bootstrap = np.random.default_rng(0), Bootstrap(0.95, seed=1)
    populations = {
        "Beta(6, 2)": (lambda n: rng.beta(6, 2, n), 0.75),
        "70% exactly 1, the rest uniform": (lambda n: np.where(rng.random(n) < 0.7, 1, rng.uniform(0.5, 1, n)), 0.925),
    }
    for name, (draw, truth) in populations.items():
        for documents in (10, 30):
            estimates = [bootstrap.mean(draw(documents).tolist(), (0, 1)) for _ in range(AUDITS)]
            held = sum(estimate.low <= truth <= estimate.high for estimate in estimates)
            print(f"{name}, {documents} documents: {held / AUDITS:.0%}")


if __name__ == "__main__":
    main()
