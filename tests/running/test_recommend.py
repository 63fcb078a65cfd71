"""Recommendations among planted explainers, whose verdicts and costs are known."""

import json
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import zoo
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app

PLANTED = """
import numpy as np
import zoo

model = zoo.World(words=15, documents=60, scale=25)

def costing(explainer, extra):
    def explain(task):
        task.score(np.arange(len(task.units)) < np.arange(2, 2 + extra)[:, None])
        return explainer(task)
    return explain

backwards = lambda task: -zoo.exact(task)
jumpy = costing(zoo.startled, 2)
good = costing(zoo.exact, 4)
dear = costing(zoo.exact, 9)
broken = lambda task: 1 / 0
"""
FIELD = ",".join(f"planted.py:{name}" for name in ("dear", "good", "jumpy", "backwards"))
SETTINGS = {
    **{"attack.encoder": "none", "attack.language_model": "none", "attack.synonyms": "synonyms.json"},
    **{"attack.rules": "paper", "attack.edits": "synonyms", "attack.language": "en", "attack.min_swaps": 1},
    "attack.k": 3,
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder, world = tmp_path_factory.mktemp("planted"), zoo.World(words=15, documents=60, scale=25)
    shutil.copy(zoo.__file__, folder)
    (folder / "planted.py").write_text(PLANTED)
    (folder / "synonyms.json").write_text(json.dumps({word: [other] for word, other in world.synonyms.items()}))
    (folder / "texts.csv").write_text("\n".join(["text", *world.texts]))
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path])
        yield world


def recommend(out, explainer=FIELD, dataset="texts.csv", settings=(), **choices):
    settings = SETTINGS | dict(settings)
    return auditkit.recommend(
        dataset, "planted.py:model", explainer, out=out, settings=settings, progress=False, **choices
    )


def statuses(run):
    return {each["name"].rpartition(":")[2]: each["status"] for each in run.recommendation["entrants"]}


def results(run):
    return [{key: each[key] for key in each.keys() - {"passes", "tokens", "seconds"}} for each in run.records]


def command(*arguments):
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False)


@pytest.fixture(scope="module")
def won(planted):
    return recommend("won")


def test_the_cheapest_that_passes_both_tests_wins(won):
    found = json.loads((won.folder / "summary.json").read_text())["recommendation"]
    assert (found["explainer"], found["settings"], found["passes"], found["finished"]) == (
        "planted.py:good",
        {},
        20,
        True,
    )
    assert statuses(won) == {"dear": "beaten", "good": "recommended", "jumpy": "failed", "backwards": "failed"}
    assert won.passed and won.verdicts == {"planted.py:good": {"faithfulness": "pass", "stability": "pass"}}
    dear = [each for each in won.records if each["explainer"] == "planted.py:dear"]
    assert len(dear) == 3 and not any(each["attack"] or each["faithfulness"] for each in dear)


def test_the_winner_has_the_ordinary_audit_with_its_share_of_the_chance_of_a_wrong_pass(won):
    settings = SETTINGS | {"verdict.confidence": 1 - (1 - 0.95) / 4}
    choices = {"limit": 120, "until_settled": True, "out": "alone", "progress": False}
    alone = auditkit.audit("texts.csv", "planted.py:model", "planted.py:good", settings=settings, **choices)
    assert alone.summary["judgements"] == won.summary["judgements"]
    assert results(alone) == [each for each in results(won) if each["explainer"] == "planted.py:good"]


def test_its_python_gives_the_explanations_that_were_audited(won):
    exec(won.recommendation["python"], names := {})
    record = next(each for each in won.records if each["explainer"] == "planted.py:good")
    assert names["explain"](record["text"]) == [(unit["text"], unit["weight"]) for unit in record["explanation"]]


def test_a_larger_budget_starts_only_once_the_smaller_is_out(planted):
    run = recommend("budgets", "lime@400,lime@3,lime@150", settings={"model.classes": "no,yes"})
    assert statuses(run) == {"lime@3": "failed", "lime@150": "recommended", "lime@400": "beaten"}
    assert run.recommendation["explainer"] == "lime"
    assert run.recommendation["settings"] == {"lime.samples": 150, "model.classes": ["no", "yes"]}
    assert "lime@400" not in {each["explainer"] for each in run.records}
    exec(run.recommendation["python"], names := {})
    record = run.records[-1]
    assert names["explain"](record["text"]) == [(unit["text"], unit["weight"]) for unit in record["explanation"]]


def test_none_is_named_when_none_passes(planted):
    flags = [each for key, value in SETTINGS.items() for each in ("--set", f"{key}={value}")]
    field = "planted.py:backwards,planted.py:jumpy,planted.py:broken,random"
    given = ["--dataset", "texts.csv", "--model", "planted.py:model", "--explainer", field, "--out", "none"]
    result = command("recommend", *given, *flags, "--gate")
    run = auditkit.open_run("none")
    assert result.exit_code == 3 and "No explainer passed both tests." in result.stdout
    assert [run.recommendation[key] for key in ("explainer", "settings", "python")] == [None, {}, None]
    assert (run.recommendation["closest"], statuses(run)["broken"]) == ("planted.py:jumpy", "broken")
    assert json.loads(Path("none/run.json").read_text())["command"].startswith("auditkit recommend --dataset")


def test_the_python_of_an_explainer_that_is_an_object_takes_it_as_an_argument(planted):
    exec(recommend("object", zoo.exact).recommendation["python"], names := {})
    assert names["explain"](planted.texts[0], zoo.exact)[0][0] == planted.texts[0].split()[0]


def test_one_cut_short_by_time_and_resumed_on_workers_equals_an_unbroken_one(won):
    begun = recommend("resumed", time=0.001)
    assert (begun.recommendation["explainer"], begun.recommendation["finished"]) == (None, False)
    assert "unfinished" in begun.report.read_text(encoding="utf-8")
    assert results(recommend("resumed", workers=2)) == results(won)
    assert results(recommend("resumed")) == results(won)


def test_the_default_field_is_what_applies_at_several_budgets(planted):
    names = list(statuses(recommend("default", None, time=0.001, settings={"shap.passes": 40})))
    assert names[:4] == ["occlusion", "shap", "lime@250", "lime@1000"] and "evodropx-robust@400" in names


def test_its_folder_is_verified_and_redacted_like_any_run(planted, won):
    assert command("report", "won", "--verify", "--gate").exit_code == 0
    assert command("report", "won", "--redact", "--out", "redacted").exit_code == 0
    assert [*statuses(auditkit.open_run("redacted")).values()] == [*statuses(won).values()]
    written = " ".join(path.read_text(encoding="utf-8") for path in Path("redacted").iterdir())
    assert "def explain(text, model, explainer)" in auditkit.open_run("redacted").recommendation["python"]
    assert "planted.py" not in written and planted.texts[won.records[0]["row"]][:30] not in written


def test_what_cannot_give_a_recommendation_is_refused(planted, won):
    for choices, said in [
        ({"dataset": planted.texts[:10] * 3}, "needs 15 distinct documents.*has 10"),
        ({"attack": "none"}, "gives no pass"),
        ({"explainer": "column:given"}, "cannot be attacked"),
        ({"explainer": "ig"}, "cannot run on this model"),
        ({"settings": {"verdict.until_settled": False}}, "always stops"),
    ]:
        with pytest.raises(auditkit.InputError, match=said):
            recommend("refused", **choices)
    assert not Path("refused").exists()
    with pytest.raises(auditkit.InputError, match="was made by `auditkit recommend`"):
        auditkit.audit("texts.csv", "planted.py:model", out="won")
