"""`auditkit.explain`."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from math import log
from pathlib import Path

import pytest
from scipy.special import expit
from servers import Server, openai
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app

SOURCE = """
from pathlib import Path
with Path("loads").open("a") as log:
    log.write("x")
def predict(texts):
    with Path("inputs").open("a") as log:
        log.write("x" * len(texts))
    return [[0.1, 0.9] if "good" in text else [0.6, 0.4] for text in texts]
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("model.py").write_text(SOURCE)
    return "model.py:predict"


def test_a_later_text_costs_only_its_own_passes(model):
    auditkit.explain("a first text", model, "occlusion")
    Path("inputs").write_text("")
    found = auditkit.explain("a good film", model, "occlusion")
    assert found.ranking == [("good", pytest.approx(0.5)), ("a", 0), ("film", 0)]
    assert (found.spans[0], found.prediction, found.probability, found.srg) == ((2, 6), "1", 0.9, {})
    assert len(Path("inputs").read_text()) == found.passes == 4
    assert Path("loads").read_text() == "x"


def test_it_gives_what_the_command_gives(model):
    arguments = [
        "explain",
        "a good <film>",
        "--model",
        model,
        "--explainer",
        "lime@40",
        "--format",
        "json",
        "--seed",
        "3",
    ]
    [record] = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)["records"]
    found = auditkit.explain("a good <film>", model, seed=3, score=True, settings={"lime.samples": 40})
    assert found.ranking == [(unit["text"], unit["weight"]) for unit in record["explanation"]]
    assert found.srg == {"delete": record["faithfulness"]["delete"]["srg"]}
    assert "<film>" not in found.html()


def test_a_method_is_loaded_once_and_a_target_does_not_outlast_its_call():
    class Tagger:
        inputs = 0

        def scores(self, texts):
            self.inputs += len(texts)
            return [[expit(4 * ("late" in text) - 2), expit(3 * ("rude" in text) - 2)] for text in texts]

    tagger, settings = Tagger(), {"model.multi_label": True, "model.classes": "delay,tone", "model.max_inputs": 40}
    assert (
        auditkit.explain("late and rude", tagger.scores, "occlusion", target="tone", settings=settings).target == "tone"
    )
    tagger.inputs = 0
    for _ in range(12):
        assert auditkit.explain("late and rude", tagger.scores, "occlusion", settings=settings).ranking[0][0] == "late"
    assert tagger.inputs == 12 * 4


def test_a_server_that_was_asked_for_quotes_gives_another_explainer_its_scores(monkeypatch):
    monkeypatch.delenv("AUDITKIT_API_KEY", raising=False)

    def first_tokens(messages):
        chance = 0.9 if "good" in messages[-1]["content"] else 0.4
        return [("positive", log(chance)), ("negative", log(1 - chance))]

    settings = {"model.classes": "negative,positive", "model.prompt": "The mood?\n{text}"}
    with Server(openai(first_tokens)) as server:
        found = [auditkit.explain("so good", server.url, name, settings=settings) for name in ("self", "occlusion")]
    assert [each.probability for each in found] == pytest.approx([1, 0.9])


def test_threads_get_their_own_answers(model):
    texts = [f"{'so ' * number}good" for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda text: auditkit.explain(text, model, "occlusion"), texts))
    assert [each.spans[0] for each in found] == [(len(text) - 4, len(text)) for text in texts]
    assert Path("loads").read_text() == "x"


def test_what_goes_wrong_is_raised(model):
    def declines(task):
        raise auditkit.Skip("not this one")

    for text, explainer, error, said in [
        (" ", "lime", auditkit.InputError, "empty"),
        (["a", "b"], "lime", auditkit.InputError, "one text"),
        ("good", "lime,shap", auditkit.InputError, "one explainer"),
        ("good", "lime@1", auditkit.InputError, "lime.samples"),
        ("good", "gradient", auditkit.InputError, "cannot run on this model"),
        ("good", declines, auditkit.Skip, "not this one"),
        ("good", lambda task: 1 / 0, RuntimeError, "ZeroDivisionError"),
    ]:
        with pytest.raises(error, match=said):
            auditkit.explain(text, model, explainer)
