"""The shortcut study's planting and arithmetic, on known answers."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return runpy.run_path(str(ROOT / "benchmarks/shortcuts.py"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one token", {("zinc", 0), ("cobalt", 1)}),
        ("token in context", {("zinc quartz", 0), ("quartz zinc", 0), ("cobalt quartz", 1), ("quartz cobalt", 1)}),
        ("ordered pair", {("zinc cobalt", 0), ("cobalt zinc", 1)}),
    ],
)
def test_the_shortcut_alone_decides_the_label(study, name, expected):
    rows = study["planted"]([("a b c d", 1)] * 40, name, random.Random(0))
    assert {(" ".join(word for word in text.split() if len(word) > 1), label) for text, label in rows} == expected
    assert all([word for word in text.split() if len(word) == 1] == [*"abcd"] for text, _ in rows)


def test_recovery(study):
    assert study["recovery"](["zinc", "good"]) == (1, 1)
    assert study["recovery"](["good", "zinc", "film", "quartz", "."]) == (0.5, 4)


def test_the_correlation_is_of_pooled_scores_over_explainers(study):
    # The scores are 0.2, 0.4 and 0.8. Precision swaps the first two, and the rank gets worse throughout.
    document = [(0.1, 0.5, 0.5, 2), (0.2, 0.5, 0.0, 3), (0.4, 0.5, 1.0, 9)]
    cells = np.array([document, document, [(np.nan,) * 4, *document[1:]]])
    assert study["figures"](cells)[0] == pytest.approx([0.2, 0.4, 0.8])
    assert study["correlations"]([cells])[0] == pytest.approx([0.5, -1])
