"""The settings that a page shows, and those that are read from a user's own explainer."""

import json
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from functions import Linear
from pages import stopped_early
from sklearn.base import BaseEstimator
from synthetic_runs import GOOD

import auditkit
from auditkit.explainers.declared import declared_settings
from auditkit.explainers.registry import as_explainer


def lime(task, num_samples=50, api_key="zqsecret", server="https://me:zqsecret@example.org"):
    masks = np.random.default_rng(task.seed).random((num_samples, len(task.units))) < 0.5
    return -np.linalg.lstsq(np.c_[masks, np.ones(num_samples)], task.score(masks))[0][:-1]


class Mine:
    width = 25

    def __init__(self):
        self.samples, self.cache, self._calls, self.model = 5000, {}, 0, object()

    def explain(self, task, top=10):
        return [0.0] * len(task.units)


def test_only_the_settings_that_were_used_are_shown_with_the_users_own_arguments(visit, tmp_path):
    texts = [" ".join(f"good {n}" for n in range(20))]
    explainers = {"lime": partial(lime, num_samples=5000)}
    settings = {"evodropx.population": 7, "attack.rate": 0.3, "verdict.stability": 0.8}
    run = auditkit.audit(texts, Linear(), explainers, attack="none", settings=settings, out=tmp_path, progress=False)
    page = visit(run.report)
    own = " ".join(page.inner_text("#explainers").split())
    assert "gave the model 5,000 different texts, on average. num_samples 5000" in own
    shown = page.locator("#settings dt").all_inner_texts()
    assert {"preset", "seed", "attack.method", "verdict.stability"} <= set(shown)
    assert len(shown) < 10
    for unused in ("lime.samples", "evodropx", "attack.rate", "zqsecret"):
        assert unused not in page.inner_text("#provenance")


def test_a_built_in_explainer_shows_the_budget_that_it_had(visit):
    page = visit(stopped_early({"lime@100": GOOD, "occlusion": GOOD}, 3))
    assert page.locator("#explainers dt, #explainers dd").all_inner_texts() == ["lime.samples", "100"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (lime, {"num_samples": 50, "api_key": "(withheld)", "server": "(withheld)"}),
        (partial(lime, num_samples=5000, server=None), {"num_samples": 5000, "api_key": "(withheld)"}),
        (Mine(), {"width": 25, "samples": 5000, "top": 10}),
        (Mine().explain, {"width": 25, "samples": 5000, "top": 10}),
        (lambda task: [], {}),
    ],
)
def test_the_arguments_of_a_function_a_partial_or_an_object_are_found(given, expected):
    assert declared_settings("mine", as_explainer(given, "mine")) == expected


def test_settings_in_any_usual_form_become_stable_json():
    @dataclass
    class Options:
        width: float = np.float32(0.5)
        stop: frozenset = frozenset("cab")
        limit: float = float("inf")
        model: object = object()
        lexicon: tuple = tuple(range(500))

    class Offers:
        def settings(self):
            return Options()

    class Estimator(BaseEstimator):
        def __init__(self, samples=7):
            self.samples = samples

    found = json.loads(json.dumps(declared_settings("mine", Offers()), allow_nan=False))
    assert found.pop("lexicon").startswith("(sha256 ")
    assert found == {"width": 0.5, "stop": ["a", "b", "c"], "limit": "inf", "model": "(object)"}
    assert declared_settings("mine", Estimator()) == {"samples": 7}
    assert declared_settings("mine", object()) == {}
