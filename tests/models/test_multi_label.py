"""A model whose labels are independent, from its probe to the report."""

import numpy as np
import pytest
from functions import SMALL, task_for, words_of
from scipy.special import expit
from toys import gate_for

import auditkit
from auditkit import InputError
from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.settings.explainers import ExplainSettings

WEIGHTS = {
    "billing": {"invoice": 4.0, "refund": 2.0},
    "outage": {"offline": 5.0, "slow": 1.0},
    "rude": {"idiots": 3.0, "awful": 0.5},
}
NAMED = {"model.classes": list(WEIGHTS), "model.multi_label": True}
BOTH = "the invoice portal went offline during a quick visit"


def logits(texts):
    return np.array([[sum(own.get(w, 0) for w in words_of(text)) - 2 for own in WEIGHTS.values()] for text in texts])


def tags(texts):
    return expit(logits(texts))


def audit(rows, tmp_path, explainer="occlusion", attack="none", **settings):
    chosen = SMALL | NAMED | {key.replace("_", ".", 1): value for key, value in settings.items()}
    return auditkit.audit(rows, tags, explainer, attack=attack, out=tmp_path / "run", settings=chosen)


@pytest.mark.parametrize(("label", "target", "top"), [(None, 1, "offline"), ("billing", 0, "invoice")])
def test_every_explainer_explains_one_output(tmp_path, label, target, top):
    run = audit([BOTH], tmp_path, ["lime", "shap", "occlusion", "evodropx", "eli5", "eli5-stock"], model_label=label)
    assert len(run.records) == 6
    for record in run.records:
        assert (record["target"], record["explanation"][0]["text"]) == (target, top), record["explainer"]
        assert record["probability"] == pytest.approx(tags([BOTH])[0, target])
        curve = record["faithfulness"]["delete"]
        assert (curve["mif_curve"][1], curve["cfc"]) == (pytest.approx(expit(-2), abs=1e-5), 1)


def test_the_prediction_is_the_labels_side_of_one_half():
    outputs = np.array([[0.6, 0.7, 0.1], [0.6, 0.4, 0.1], [0.4, 0.7, 0.1], [0.8, 0.7, 0.9]])
    assert task_for(tags, BOTH, multi_label=True).keeps_prediction(outputs).tolist() == [True, False, True, False]
    assert task_for(tags, BOTH, label="0").keeps_prediction(outputs).tolist() == [True, True, False, True]


def test_the_attack_keeps_the_named_label_on_its_side(tmp_path):
    def fickle(texts):
        """The label is barely present, and "rapid" takes it away without a change in the highest output."""
        return np.array([[0.9, 0.52 - 0.04 * ("rapid" in text) + 0.01 * ("hero" in text)] for text in texts])

    (tmp_path / "synonyms.json").write_text('{"quick": ["rapid", "speedy"]}')
    settings = SMALL | {"attack.synonyms": str(tmp_path / "synonyms.json"), "attack.edits": "synonyms"}
    text = "The hero of this long story met a strange old man after a quick visit"
    tried = [
        auditkit.audit(
            [text], fickle, "occlusion", out=tmp_path / label, settings=settings | {"model.label": label}
        ).records[0]["attack"]["tried"]
        for label in "01"
    ]
    assert tried == [2, 1]


def test_a_counterfactual_is_a_label_that_is_absent():
    assert task_for(tags, BOTH, ExplainSettings(counterfactual="2"), multi_label=True).mode == "counterfactual"
    with pytest.raises(Skip):
        task_for(tags, BOTH, ExplainSettings(counterfactual="0"), multi_label=True)


TEXTS = [BOTH, "a slow refund", "you idiots", "thanks a lot"]


@pytest.mark.parametrize(
    "cells",
    [
        ["billing,outage", "outage", "Rude", "[]"],
        ["outage | billing", "outage", "rude", "[]"],
        [["billing", "outage"], ["outage"], ["rude"], []],
        [[0, 1], [1], [2], []],
        [[1, 1, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]],
        ["[1. 1. 0.]", "[0. 1. 0.]", "[0. 0. 1.]", "[0. 0. 0.]"],
    ],
)
def test_sets_of_labels_as_people_save_them(tmp_path, cells):
    run = audit([{"text": text, "labels": cell} for text, cell in zip(TEXTS, cells, strict=True)], tmp_path)
    assert [list(record["label"]) for record in run.records] == [[0, 1], [1], [2], []]
    assert run.frame["label"].tolist() == ["billing, outage", "outage", "rude", "none"]
    assert run.frame["prediction"].tolist() == ["outage", "billing", "rude", "not billing"]


def test_labels_that_match_no_output_stop_the_run_until_they_are_mapped(tmp_path):
    rows = [{"text": BOTH, "label": "money;outage"}, {"text": "thanks a lot", "label": "clean"}]
    with pytest.raises(InputError, match="'clean', 'money'"):
        audit(rows, tmp_path)
    run = audit(rows, tmp_path, data_label_map="money=billing,clean=none")
    assert [list(record["label"]) for record in run.records] == [[0, 1], []]


@pytest.mark.parametrize(
    ("settings", "rows"),
    [
        ({"select_correctness": "wrong"}, [1]),
        ({"select_correctness": "correct"}, [0, 2, 3]),
        ({"select_classes": "outage"}, [0, 1]),
        ({"select_classes": "billing", "data_label_column": "none"}, [0, 1]),
    ],
)
def test_selection_judges_the_explained_output(tmp_path, settings, rows):
    data = [{"text": text, "label": flag} for text, flag in zip(TEXTS, [1, 1, 0, 0], strict=True)]
    run = audit(data, tmp_path, model_label="outage", **settings)
    assert [record["row"] for record in run.records] == rows


def test_the_report_speaks_of_labels(tmp_path):
    run = audit([{"text": "a slow refund", "label": "outage"}], tmp_path, model_label="outage")
    page = run.report.read_text()
    assert all(words in page for words in ("Independent labels", "not outage", "misclassified"))
    assert "read as independent labels" in page


def test_logits_are_independent_only_on_request():
    assert not gate_for(logits, output="logits").model.multi_label
    for settings in ({"label": "1"}, {"multi_label": True}):
        assert gate_for(logits, output="logits", **settings).predict(TEXTS) == pytest.approx(tags(TEXTS))


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (tags, {"label": "billing"}, "Unknown class 'billing'"),
        (tags, {"multi_label": False}, "do not sum to 1"),
        (tags, {}, "Say what they are"),
        (lambda texts: [[0.3, 0.7]] * len(texts), {"label": "1"}, "use explain.target"),
        (lambda texts: (tags(texts) > 0.5).astype(int), {}, "do not sum to 1"),
    ],
)
def test_what_does_not_fit_is_refused(function, settings, message):
    with pytest.raises(InputError, match=message):
        gate_for(function, **settings)


def test_two_named_outputs_are_refused(tmp_path):
    with pytest.raises(InputError, match="another output"):
        audit([BOTH], tmp_path, model_label="rude", explain_target="billing")


def test_a_users_explainer_passes_its_check_on_such_a_model():
    def keep_one(task):
        return task.predict([unit.text for unit in task.units])[:, task.target]

    auditkit.check_explainer(keep_one, model=tags, texts=[BOTH, "a slow refund"], settings={"model.multi_label": True})
    assert keep_one(task_for(tags, BOTH, multi_label=True)).argmax() == Document.of(BOTH).words.index("offline")
