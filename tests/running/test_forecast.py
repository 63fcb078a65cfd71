"""What is said about an audit's cost before it begins."""

import re

import pytest
from lime.lime_text import LimeTextExplainer
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.auditing.plan import make_plan
from auditkit.auditing.request import Objects, make_request
from auditkit.cli import app
from auditkit.running import forecast, timing
from auditkit.running.forecast import Forecast, duration

TEXTS = [f"story {number} " + "has a good cast and a dull plot , " * 4 for number in range(100)]


class Model:
    def __init__(self):
        self.inputs = 0

    def __call__(self, texts):
        self.inputs += len(texts)
        return [[0.3, 0.7] if "good" in text else [0.6, 0.4] for text in texts]


class OwnLime:
    def explain(self, task):
        return LimeTextExplainer(random_state=task.seed).explain_instance(task.text, task.predict, num_samples=3000)


def plan(choices, model=None, **explainers):
    return make_plan(make_request(choices, Objects(TEXTS, model or Model(), explainers)))


def test_an_audit_begins_with_its_time_and_counts_the_passes_that_this_took(bench, capsys):
    model = Model()
    run = bench.audit(model=model, progress=True)
    said = capsys.readouterr().err
    assert re.search(r"\ALoading.*\nExpected time: about \d+ seconds, for 6 documents", said)
    assert "cannot end in a pass: that needs 15 documents, and it has 6." in said
    assert sum(sum(record["passes"].values()) for record in run.records) == model.inputs


def test_an_estimate_ends_with_the_passes_and_the_time(bench):
    last = CliRunner().invoke(app, bench.arguments("--estimate")).stdout.splitlines()[-1]
    assert re.fullmatch(r"Expected passes: about [\d,]+\. Expected time: about \d+ seconds, for 6 documents\.", last)


def test_an_estimate_names_the_fault_of_a_model_that_fails_while_it_is_timed():
    def failing(texts):
        if is_loaded:
            raise OSError("out of order")
        return Model()(texts)

    is_loaded = False
    made = plan({"attack.method": "none"}, failing)
    is_loaded = True
    with pytest.raises(InputError, match=r"cannot be estimated.*out of order"):
        Forecast(made)


def test_a_users_own_explainer_is_counted_without_sending_its_samples():
    model = Model()
    expected = Forecast(plan({"explainers": "own"}, model, own=OwnLime())).expected
    assert 2000 * 100 < expected.passes["explain"] <= 3000 * 100
    assert expected.passes["attack"] > expected.passes["explain"]
    assert model.inputs < 20


def test_the_language_checks_are_counted():
    attacked, alone = (Forecast(plan({"attack.method": name})).expected for name in ("xaifooler", "none"))
    assert (attacked.other_seconds > 100, alone.other_seconds) == (True, 0)


def test_a_run_that_stops_early_expects_fewer_documents_and_names_the_most():
    said = list(Forecast(plan({"verdict.until_settled": True, "attack.method": "none"})).sentences())
    assert "for 20 documents" in said[0] and "up to 100 documents" in said[1]


def test_a_resumed_run_expects_only_what_is_left(monkeypatch):
    monkeypatch.setattr(timing, "seconds_per_size", lambda *_: 0.01)
    whole = plan({"explainers": "lime", "attack.method": "none"})
    assert Forecast(whole, done=75, due=25).seconds == pytest.approx(Forecast(whole).seconds / 4)


@pytest.mark.parametrize(
    ("choices", "ways"),
    [
        ({}, ["--until-settled", "--workers 4"]),
        ({"verdict.until_settled": True, "run.workers": 4}, ["--explainer lime@250", "--attack none"]),
    ],
)
def test_over_an_hour_the_two_best_ways_to_shorten_it_are_named(monkeypatch, choices, ways):
    monkeypatch.setattr(timing, "seconds_per_size", lambda *_: 0.01)
    monkeypatch.setattr(forecast, "cores", lambda: 4)
    said = [each for each in Forecast(plan({"explainers": "lime"} | choices)).sentences() if "shorten" in each]
    assert len(said) == 2
    assert all(any(way in each for each in said) for way in ways)


def test_durations():
    assert [duration(each) for each in (0, 62, 600, 36_000)] == [
        *("about 5 seconds", "about 60 seconds", "about 10 minutes", "about 10 hours")
    ]
