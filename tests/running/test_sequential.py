"""Runs that stop early, on a model whose right verdicts are known."""

import json
from collections import Counter

import numpy as np
import pytest
import zoo

import auditkit
from auditkit.settings.resolve import resolve

WORLD = zoo.World(words=12, documents=120, scale=10)


def audit(folder, explainers=(zoo.exact, zoo.backwards, zoo.borderline), model=None, **settings):
    settings = {"verdict.until_settled": True, "select.limit": 60} | settings
    return WORLD.audit(folder, list(explainers), attack="inherency", settings=settings, model=model)


def results(run):
    return [{key: each[key] for key in each.keys() - {"passes", "tokens", "seconds"}} for each in run.records]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("unbroken"))


def test_each_test_of_each_explainer_stops_by_itself_at_a_planned_count(unbroken):
    judgements = unbroken.summary["judgements"]
    assert [tests["faithfulness"]["outcome"] for tests in judgements.values()] == ["pass", "fail", "pass"]
    assert [judgements[name]["faithfulness"]["documents"] for name in ("exact", "backwards")] == [15, 15]
    assert judgements["borderline"]["faithfulness"]["documents"] in {20, 30, 45, 60}
    for name, tests in judgements.items():
        for test, judged in tests.items():
            measured = [each for each in unbroken.records if each["explainer"] == name and test not in each["settled"]]
            assert len(measured) == judged["documents"]
            scores = [each["scores"][test] for each in measured]
            assert judged["scores"][test]["estimate"]["mean"] == pytest.approx(sum(scores) / len(scores))


def test_the_draw_is_even_though_one_class_is_rare(unbroken):
    predictions = Counter(each["prediction"] for each in unbroken.records if each["explainer"] == "exact")
    assert sorted(predictions.values()) == [7, 8]


def test_workers_and_resumes_give_the_same_records(unbroken, tmp_path):
    assert not audit(tmp_path, **{"run.time": 0.001}).passed
    assert results(audit(tmp_path, **{"run.workers": 2})) == results(unbroken)
    assert audit(tmp_path).summary["judgements"] == unbroken.summary["judgements"]


def test_a_failed_document_is_tried_again_and_gives_the_verdicts_of_an_unbroken_run(unbroken, tmp_path):
    unlucky = unbroken.records[0]["text"]

    def exact(task):
        if task.text == unlucky:
            raise RuntimeError("not now")
        return zoo.exact(task)

    assert audit(tmp_path, [exact]).summary["judgements"]["exact"]["faithfulness"]["documents"] == 20
    assert audit(tmp_path, [zoo.exact]).summary["judgements"]["exact"] == unbroken.summary["judgements"]["exact"]


def test_a_higher_cap_continues_the_run(unbroken, tmp_path):
    capped = audit(tmp_path, **{"select.limit": 15}).summary["judgements"]["borderline"]["faithfulness"]
    assert (capped["cause"], capped["settings"]["verdict.until_settled"]) == ("too_close", True)
    assert results(audit(tmp_path)) == results(unbroken)


def test_a_pass_waits_for_the_users_fewest_documents(tmp_path):
    run = audit(tmp_path, [zoo.exact], **{"verdict.min_documents": 25})
    assert run.summary["judgements"]["exact"]["faithfulness"]["documents"] == 25


def test_an_explainer_that_skips_every_text_is_given_up_at_the_first_look(tmp_path):
    def skips(task):
        raise auditkit.Skip("no")

    assert len(audit(tmp_path, [skips]).records) == 15


def test_a_model_whose_answers_vary_keeps_its_draw_when_it_is_resumed(tmp_path):
    generator = np.random.default_rng(0)

    def noisy(texts):
        positive = np.clip(WORLD(texts)[:, 1] + generator.normal(0, 0.3, len(texts)), 0.01, 0.99)
        return np.stack([1 - positive, positive], axis=1)

    first = json.loads((audit(tmp_path, ["random"], noisy, **{"select.limit": 8}).folder / "run.json").read_text())
    again = json.loads((audit(tmp_path, ["random"], noisy, **{"select.limit": 12}).folder / "run.json").read_text())
    assert again["rows"][:8] == first["rows"]


def test_it_is_the_default_only_where_quick_draws_the_sample():
    assert resolve({}, sampled=True).verdict.until_settled
    for choices, sampled in [({}, False), ({"select.limit": 5}, True), ({"preset": "standard"}, True)]:
        assert not resolve(choices, sampled=sampled).verdict.until_settled


def test_it_refuses_the_datas_own_order():
    with pytest.raises(auditkit.InputError, match="random order"):
        resolve({"verdict.until_settled": True, "select.shuffle": False})


def test_progress_shows_the_scores_at_each_look(tmp_path, capsys):
    auditkit.audit(WORLD.texts, WORLD, zoo.borderline, attack="none", until_settled=True, out=tmp_path / "run")
    assert "testing faithfulness on 20 documents" in capsys.readouterr().err
