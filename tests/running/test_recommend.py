"""Races among planted explainers, whose verdicts and costs are known."""

import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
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
    **{"attack.k": 3, "verdict.min_candidates": 2, "faithfulness.full_ceilings": 1, "faithfulness.ceiling_passes": 8},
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
    attacked = {each["explainer"] for each in won.records if each["attack"]}
    assert attacked == {"planted.py:good", "planted.py:jumpy"}


def test_the_winner_is_judged_only_on_documents_that_the_race_did_not_use(won):
    race = json.loads((won.folder / "run.json").read_text())["race"]
    confirming = [each for each in won.records if each["row"] not in race["race_rows"]]
    assert {each["explainer"] for each in confirming} == {"planted.py:good"}
    assert won.summary["explainers"]["planted.py:good"]["counts"]["ok"] == len(confirming) >= 15


def test_it_takes_at_most_half_the_passes_of_auditing_them_all(won):
    settings = SETTINGS | {"attack.fresh_seeds": 1}
    # The texts are all of one length, so a fifth of them tells what all would cost.
    part = auditkit.audit(
        "texts.csv", "planted.py:model", FIELD, limit=12, out="all", settings=settings, progress=False
    )
    assert won.recommendation["spent"] <= 5 * sum(sum(each["passes"].values()) for each in part.records) / 2


def test_its_python_gives_the_explanations_that_were_audited(won):
    exec(won.recommendation["python"], names := {})
    record = next(each for each in won.records if each["explainer"] == "planted.py:good")
    assert names["explain"](record["text"]) == [(unit["text"], unit["weight"]) for unit in record["explanation"]]


def test_a_larger_budget_starts_only_once_the_smaller_is_out(planted):
    run = recommend("budgets", "lime@400,lime@3,lime@150", settings={"model.classes": "no,yes"})
    assert statuses(run) == {"lime@3": "fell_short", "lime@150": "recommended", "lime@400": "beaten"}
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


def test_one_that_is_good_only_on_the_races_documents_is_not_confirmed_and_the_next_must_be_surer(planted, won):
    raced = {planted.texts[row] for row in json.loads((won.folder / "run.json").read_text())["race"]["race_rows"]}
    idle = set(zoo.IDLE + zoo.QUIET + zoo.LOUD)

    def lucky(task):
        known = any(len(set(task.text.split()) & set(text.split()) & idle) > 12 for text in raced)
        return zoo.exact(task) * (1 if known else -1)

    def honest(task):
        task.score(np.ones((1, len(task.units)), dtype=bool))
        return zoo.exact(task)

    run = recommend("lucky", [lucky, honest])
    assert statuses(run) == {"lucky": "unconfirmed", "honest": "recommended"}
    assert run.summary["thresholds"]["confidence"] == 0.975
    exec(run.recommendation["python"], names := {})
    assert names["explain"](planted.texts[0], honest)[0][0] == planted.texts[0].split()[0]


def test_a_model_that_words_move_little_is_confirmed_on_a_fixed_sample(planted):
    quiet = zoo.World(words=15, documents=60)
    run = auditkit.recommend(quiet.texts, quiet, zoo.exact, out="quiet", settings=SETTINGS, progress=False)
    assert run.recommendation["explainer"] == "exact" and not run.summary["thresholds"]["until_settled"]
    assert run.recommendation["entrants"][0]["confirmation_documents"] == 30


def test_no_larger_budget_is_tried_where_the_attack_is_too_weak(planted):
    run = recommend("weak", "lime@100,lime@400", limit=25, settings={"verdict.min_candidates": 99})
    assert statuses(run) == {"lime@100": "fell_short", "lime@400": "not_tried"}
    assert "The test was weak" in run.recommendation["entrants"][0]["reason"]


def test_a_race_cut_short_by_time_and_resumed_on_workers_equals_an_unbroken_one(won):
    begun = recommend("resumed", time=0.001)
    assert (begun.recommendation["explainer"], begun.recommendation["finished"]) == (None, False)
    assert "unfinished" in begun.report.read_text(encoding="utf-8")
    assert results(recommend("resumed", workers=2)) == results(won)
    assert results(recommend("resumed")) == results(won)


def test_the_default_field_is_what_applies_at_several_budgets(planted):
    names = list(statuses(recommend("default", None, time=0.001, settings={"shap.passes": 40})))
    assert names[:4] == ["occlusion", "shap", "lime@250", "lime@1000"] and "evodropx-robust@400" in names


def test_the_page_plots_each_entrant_at_its_cost(won):
    page = won.report.read_text(encoding="utf-8")
    faithfulness, stability = (
        {
            name: (float(x), float(y))
            for name, x, y in re.findall(r'<title>planted.py:(\w+):.*?cx="(.*?)" cy="(.*?)"', plot, re.DOTALL)
        }
        for plot in re.findall("<svg.*?</svg>", page, re.DOTALL)
    )
    assert sorted(faithfulness, key=faithfulness.get) == ["backwards", "jumpy", "good", "dear"]
    assert faithfulness["good"][1] < faithfulness["backwards"][1] and stability["good"][1] < stability["jumpy"][1]
    assert "planted.py:good" in (won.folder / "evidence.html").read_text(encoding="utf-8")


def test_its_folder_is_verified_and_redacted_like_any_run(planted, won):
    assert command("report", "won", "--verify", "--gate").exit_code == 0
    assert command("report", "won", "--redact", "--out", "redacted").exit_code == 0
    assert [*statuses(auditkit.open_run("redacted")).values()] == [*statuses(won).values()]
    written = " ".join(path.read_text(encoding="utf-8") for path in Path("redacted").iterdir())
    assert "planted.py" not in written and planted.texts[won.records[0]["row"]][:30] not in written


def test_what_cannot_give_a_recommendation_is_refused(planted, won):
    for choices, said in [
        ({"dataset": planted.texts[:20] * 3}, "needs 25 distinct documents.*has 20"),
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
