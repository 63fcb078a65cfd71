"""What each preset changes. Only `paper` changes an explainer, and none leaves texts out by their length."""

from typing import Any

# Settings as a user gives them, not yet checked: `{"lime.samples": 500}`.
Choices = dict[str, Any]

PRESETS: dict[str, Choices] = {
    "quick": {"attack": {"fresh_seeds": 1}},
    "standard": {"faithfulness": {"ceiling_passes": 1000}},
    "paper": {
        "lime": {"samples": 4500, "num_features": None},
        "faithfulness": {"ceiling_passes": 1000, "long_text": None},
        # EvoDropX, Table 2.
        "evodropx": {
            "search": "paper",
            "seeds": 3,
            "population": 400,
            "generations": 200,
            "crossover": 0.8,
            "mutation": 0.01,
            "tournament": 7,
            "elites": 1,
            "max_moves": 32,
        },
        "attack": {
            "method": "greedy",
            "k": 5,
            "rankings": "paper",
            "rules": "paper",
            "max_probability_change": 1.0,
            "synonyms": "counter-fitted",
            "edits": ["synonyms"],
            "keep_class_names": False,
            "keep_substitutes_out": True,
            "blame": False,
            "stop_early": True,
        },
    },
}

# The documents to draw, for named and hub data sets only: a user's own data is audited whole.
SAMPLES = {"quick": 6, "standard": 50, "paper": 100}
# The same for a sequential run, whose limit is a cap.
CAPS = {"quick": 60, "standard": 100, "paper": 100}

# A sequential run spends its passes on more documents, since they vary far more than seeds do.
SEQUENTIAL: Choices = {
    "select": {"shuffle": True},
    "attack": {"fresh_seeds": 1},
    "faithfulness": {"corruptions": ()},
}

# XAIFooler's settings for its other two data sets.
PAPER_BY_DATASET: dict[str, Choices] = {
    "s2d": {"lime": {"samples": 2500}, "attack": {"k": 3, "p": 0.49, "rate": 0.2}},
    "gb": {"lime": {"samples": 1500}, "attack": {"k": 2, "p": 0.32, "rate": 0.2}},
}
