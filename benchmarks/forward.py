"""Model passes on LIME's samples: the gate against transformers with padded batches."""

import time
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import torch
from lime.lime_text import LimeTextExplainer

from auditkit.acceleration import linear
from benchmarks.inputs import Figures, Inputs
from benchmarks.stock import StockGate


def run(inputs: Inputs) -> Figures:
    gate = inputs.gate(large=True)
    stock = StockGate(gate)
    (document,) = inputs.documents(gate, "imdb", 1, (48, 54))[:1]
    texts = _lime_samples(document.text, 384)

    def ours() -> object:
        gate.forget()
        return gate.predict(texts)

    difference = float(np.abs(gate.predict(texts) - stock.predict(texts)).max())
    spent = {"ours": gate.take_spending(), "stock": stock.take_spending()}
    seconds = {"ours": _best_of(2, ours), "stock": _best_of(2, lambda: stock.predict(texts))}
    config, work = gate.white_box.network.config, _operations(ours)
    rows, weight = torch.randn(1024, config.dim), torch.randn(config.hidden_dim, config.dim)
    peak = 2 * rows.numel() * len(weight) / _best_of(30, lambda: linear(rows, weight, None))
    return {
        "times faster": seconds["stock"] / seconds["ours"],
        "largest difference in probability": difference,
        "share of the matrix-multiply rate": work / seconds["ours"] / peak,
        "matrix-multiply GFLOP/s": peak / 1e9,
        **{
            name: {"passes": each.passes.total(), "tokens": each.tokens.total(), "seconds": seconds[name]}
            for name, each in spent.items()
        },
    }


def _lime_samples(text: str, count: int) -> list[str]:
    """Return the texts for which the lime package asks when it explains this one."""
    texts: list[str] = []

    def record(samples: list[str]) -> np.ndarray:
        texts.extend(samples)
        return np.full((len(samples), 2), 0.5)

    LimeTextExplainer(random_state=0).explain_instance(text, record, num_samples=count)
    return texts


def _operations(work: Callable[[], object]) -> int:
    """The floating-point operations in the linear layers, which is nearly all of them."""
    counts = []

    def counting(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        counts.append(2 * inputs.numel() * len(weight))
        return linear(inputs, weight, bias)

    with patch("auditkit.models.packed.linear", counting):
        work()
    return sum(counts)


def _best_of(repeats: int, work: Callable[[], object]) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
