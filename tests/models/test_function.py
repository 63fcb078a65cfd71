from array import array
from collections import deque

import numpy as np
import pandas as pd
import pytest
from functions import Linear
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from toys import gate_for

import auditkit
from auditkit import InputError

TEXTS = ["good", "awful", "dull story"]
EXPECTED = Linear()(TEXTS)


@pytest.mark.parametrize(
    ("answer", "settings"),
    [
        (lambda rows: rows.tolist(), {}),
        (lambda rows: rows[:, 1], {}),
        (lambda rows: rows[:, 1:], {}),
        (np.log, {}),
        (lambda rows: np.log(rows) + 3, {"output": "logits"}),
        (lambda rows: np.log(rows[:, 1] / rows[:, 0]), {"output": "logits"}),
    ],
)
def test_unambiguous_answers_are_accepted(answer, settings):
    gate = gate_for(lambda texts: answer(Linear()(texts)), **settings)
    assert gate.predict(TEXTS) == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda rows: np.log(rows) + 3, "do not sum to 1.*model.output=logits"),
        (lambda rows: rows * 0.7, "do not sum to 1.*model.multi_label=true.*divide each row"),
        (lambda rows: rows[:, 1] * 9, "one per text.*model.output=regression"),
        (lambda rows: rows.argmax(axis=1), "look like labels"),
        (lambda rows: [["positive"]] * len(rows), "no table of numbers"),
        (lambda rows: None, "NoneType"),
        (lambda rows: rows * np.nan, "NaN"),
        (lambda rows: rows[1:], r"shape \(4, 2\) for 5 texts"),
        (lambda rows: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_the_probe_says_what_came_and_what_is_expected(answer, message):
    with pytest.raises(InputError, match=message) as raised:
        gate_for(lambda texts: answer(Linear()(texts)))
    assert "one row of class probabilities per text" in str(raised.value)


@pytest.mark.parametrize("answer", [lambda ones: ones, lambda ones: np.column_stack([1 - ones, ones])])
def test_rounding_beyond_0_or_1_is_tolerated_at_any_time(answer):
    values = {"good": 1.00001, "awful": -0.00001, "dull story": 0.3, "wrong": 1.2}
    gate = gate_for(lambda texts: answer(np.array([values.get(text, 0.4) for text in texts])))
    assert gate.predict(TEXTS) == pytest.approx(np.array([[0, 1], [1, 0], [0.7, 0.3]]), abs=1e-12)
    with pytest.raises(ValueError, match=r"values from .* to 1\.2"):
        gate.predict(["wrong"])
    assert gate_for(lambda texts: [1.00001 if text else 0.4 for text in texts]).predict(["a"]).tolist() == [[0, 1]]


def test_a_function_gets_no_more_than_max_tokens():
    result = auditkit.explain("A dull story, but wonderful", Linear(), "occlusion", settings={"model.max_tokens": 4})
    assert (result.text, result.probability) == ("A dull story,", pytest.approx(Linear()(["A dull story"])[0, 0]))


def test_varying_answers_are_noticed():
    noise = np.random.default_rng(0)
    model = gate_for(lambda texts: noise.dirichlet([1, 1], len(texts))).model
    assert not model.deterministic
    assert "vary from call to call" in model.notices[0]
    assert gate_for(Linear()).model.deterministic


def test_a_pipeline_names_its_classes():
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, ["up", "down", "flat"])
    for given in (pipeline, pipeline.predict_proba):
        gate = gate_for(given)
        assert (gate.model.classes, gate.model.batch_size) == (["down", "flat", "up"], 256)
        assert gate_for(given, batch_size=4).model.batch_size == 4
        assert gate.predict(TEXTS) == pytest.approx(pipeline.predict_proba(TEXTS))


def test_a_pipeline_without_probabilities_is_read_only_on_request():
    pipeline = make_pipeline(CountVectorizer(), LinearSVC()).fit(TEXTS, ["up", "down", "down"])
    with pytest.raises(InputError, match="no predict_proba"):
        gate_for(pipeline)
    assert gate_for(pipeline, output="logits").predict(TEXTS).argmax(axis=1).tolist() == [1, 0, 0]


def test_two_models_from_one_source_differ_in_their_hash():
    hashes = [gate_for(Linear(bias=bias)).model.sha256 for bias in (0.1, 0.1, 0.2)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_function_in_a_file_can_import_its_neighbours(tmp_path):
    (tmp_path / "neighbour_of_a_model.py").write_text("ROW = [0.25, 0.75]")
    (tmp_path / "mine.py").write_text("from neighbour_of_a_model import ROW\ndef predict(t): return [ROW] * len(t)")
    assert gate_for(f"{tmp_path}/mine.py:predict").predict(["a"]).tolist() == [[0.25, 0.75]]
    with pytest.raises(InputError, match="Did you mean 'predict'"):
        gate_for(f"{tmp_path}/mine.py:predikt")


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("", "other.py:f", "does not exist"),
        ("", "mine.py", "mine.py:name"),
        ("import nothing_", "mine.py:f", "nothing_"),
    ],
)
def test_a_bad_file_is_named(tmp_path, source, name, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        gate_for(f"{tmp_path}/{name}")


def scored(rows, names=("NEG", "POS")):
    """As a pipeline answers with top_k=None: the highest score first."""
    pairs = (sorted(zip(row, names, strict=True), reverse=True) for row in rows)
    return [[{"label": label, "score": score} for score, label in own] for own in pairs]


@pytest.mark.parametrize(
    "answer",
    [
        scored,
        lambda rows: [row[0] for row in scored(rows)],
        lambda rows: [row[:1] for row in scored(rows)],
        lambda rows: [[("POS", positive), ("NEG", negative)] for negative, positive in rows],
        lambda rows: ([["__label__POS", "__label__NEG"]] * len(rows), list(rows[:, ::-1])),
        lambda rows: [{"POS": positive, "NEG": negative} for negative, positive in rows],
        lambda rows: pd.Series([{"POS": positive, "NEG": negative} for negative, positive in rows]),
        lambda rows: pd.Series(scored(rows), index=range(len(rows), 0, -1)),
        lambda rows: [{"labels": ["POS", "NEG"], "scores": row[::-1].tolist(), "sequence": ""} for row in rows],
    ],
)
@pytest.mark.parametrize("batch_size", [1, 32])
def test_scores_may_come_with_their_labels(answer, batch_size):
    gate = gate_for(lambda texts: answer(Linear()(texts)), batch_size=batch_size)
    assert gate.model.classes == ["NEG", "POS"]
    assert gate.predict(TEXTS) == pytest.approx(EXPECTED)
    turned = gate_for(lambda texts: answer(Linear()(texts)), classes="pos,neg")
    assert turned.predict(TEXTS) == pytest.approx(EXPECTED[:, ::-1])


def test_labels_that_are_left_out_get_0_only_if_the_others_hold_all_probability():
    rows = {"sure": {"a": 0.6, "b": 0.40001}, "cut": {"a": 0.6, "b": 0.3}}
    gate = gate_for(lambda texts: [rows.get(text, {"a": 0.5, "b": 0.3, "c": 0.2}) for text in texts])
    assert gate.predict(["sure"]).tolist() == [[0.6, 0.40001, 0]]
    with pytest.raises(ValueError, match="k=-1"):
        gate.predict(["cut"])


def test_the_probe_may_meet_only_one_of_two_labels():
    gate = gate_for(lambda texts: [row[0] for row in scored(Linear({"dull": -3}, 1)(texts))])
    assert gate.model.classes == ["not POS", "POS"]
    assert gate.predict(TEXTS) == pytest.approx(Linear({"dull": -3}, 1)(TEXTS))


def test_the_top_one_of_three_labels_is_never_enough():
    def top(known):
        return lambda texts: [{"label": known.get(text, "a"), "score": 0.8} for text in texts]

    with pytest.raises(InputError, match="top_k=None"):
        gate_for(top({"": "b", "not bad": "c"}))
    with pytest.raises(ValueError, match="top_k=None"):
        gate_for(top({"": "b", "good": "c"})).predict(TEXTS)


def test_names_that_are_not_the_labels_are_refused_unless_those_are_numbers():
    with pytest.raises(InputError, match=r"model\.classes must list those"):
        gate_for(lambda texts: scored(Linear()(texts)), classes="good,bad")
    gate = gate_for(lambda texts: scored(Linear()(texts), ("LABEL_0", "LABEL_1")), classes="bad,good")
    assert (gate.model.classes, gate.predict(TEXTS)) == (["bad", "good"], pytest.approx(EXPECTED))


@pytest.mark.parametrize("label", ["positive", 1, True, {"label": "positive"}])
def test_a_model_of_only_labels_is_told_what_to_do(label):
    with pytest.raises(InputError, match=r"labels.*model\.classes"):
        gate_for(lambda texts: [label] * len(texts))


@pytest.mark.parametrize("form", [np.array, pd.Series, pd.Categorical, deque, lambda labels: array("i", labels)])
def test_integer_labels_may_come_in_any_array(form):
    gate = gate_for(lambda texts: form([int("good" in text) for text in texts]), classes="bad,good")
    assert (gate.model.only_labels, gate.predict(TEXTS).tolist()) == (True, [[0, 1], [1, 0], [1, 0]])


def test_a_label_that_is_asked_for_again_counts_as_a_pass():
    replies = ["Hm", "good"]
    gate = gate_for(lambda texts: [replies.pop(0) if text == "once" else "bad" for text in texts], classes="bad,good")
    with gate.spending_on("explain"):
        assert gate.predict(["once"]).tolist() == [[0, 1]]
    assert gate.take_spending().passes["explain"] == 2
