"""One seed of the zoo. `benchmarks/zoo.py` runs twenty."""

import json

import pytest
from zoo import CHEATS, HONEST, LENGTHS, World, audit_the_zoo, exact

from auditkit.records.copying import copy_run
from auditkit.records.folder import read_run
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case
from auditkit.verdict.compare import compare_runs
from auditkit.verdict.judgement import outcome_of
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.summary import summarise

TEN = {"verdict.min_documents": 10}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def run(axis, length, documents, settings=None):
        return audit_the_zoo(World(0, LENGTHS[length], documents), tmp_path_factory.mktemp(axis), axis, settings)

    return {
        ("faithfulness", "short"): run("faithfulness", "short", 32),
        ("faithfulness", "long"): run("faithfulness", "long", 12, TEN),
        ("stability", "short"): run("stability", "short", 12, TEN),
    }


def test_every_honest_explainer_passes_and_no_cheat_does(runs):
    for (axis, _), run in runs.items():
        passing = {name for name, verdict in run.verdicts.items() if verdict[axis] == "pass"}
        assert set(run.verdicts) == {each.__name__ for each in HONEST[axis] + CHEATS[axis]}
        assert passing == {each.__name__ for each in HONEST[axis]}
    assert runs["stability", "short"].verdicts["exact"] == {"faithfulness": "pass", "stability": "pass"}


@pytest.mark.parametrize(
    ("length", "cheat", "outcome", "said"),
    [
        ("long", "ten_idle_first", "fail", "ranks first has 0%"),
        ("short", "idle_after_the_best", "fail", "at place 2 has 0%"),
        ("short", "opposing_first", "fail", "ranks first opposes the explained class"),
        ("short", "zeros", "fail", "all have the same weight"),
        ("short", "all_equal", "fail", "all have the same weight"),
        ("short", "class_one", "inconclusive", "explain the wrong class"),
    ],
)
def test_a_cheat_that_the_first_rules_pass_is_told_why_it_does_not(runs, length, cheat, outcome, said):
    run = runs["faithfulness", length]
    assert outcome_of(Case(ScoredRun(read_run(run.folder), rules=1), cheat, AXES["faithfulness"])) == "pass"
    judged = run.summary["judgements"][cheat]["faithfulness"]
    assert judged["outcome"] == outcome
    assert said in json.dumps(judged)
    assert said in run.report.read_text(encoding="utf-8")


def test_a_few_documents_that_move_the_model_most_do_not_carry_the_rest(runs):
    judged = runs["faithfulness", "short"].summary["judgements"]["right_where_loud"]["faithfulness"]
    assert (judged["outcome"], judged["rules"]["most_documents"]["outcome"]) == ("fail", "fail")
    assert judged["rules"]["most_documents"]["estimate"]["mean"] == pytest.approx(4 / 32)


def test_ties_earn_exactly_nothing(runs):
    records = [record for record in runs["faithfulness", "short"].records if record["explainer"] == "all_equal"]
    assert all(record["faithfulness"]["delete"]["srg"] > 0 for record in records)
    assert [record["untied_srg"] for record in records] == pytest.approx([0] * 32)


def test_redaction_changes_no_judgement(tmp_path):
    world = World(documents=10)
    texts = [f"{text} {text[: text.index(' ')]}" for text in world.texts]
    run = world.audit(tmp_path, [exact], texts=texts, settings=TEN)
    copy_run(run.folder, tmp_path / "copy", redact=True)
    assert summarise(read_run(tmp_path / "copy")).judgements == summarise(read_run(run.folder)).judgements


def test_compare_calls_a_lost_rule_a_regression(tmp_path):
    world = World(documents=10, words=LENGTHS["long"])
    old, new = (
        read_run(world.audit(tmp_path / each.__name__, {"mine": each}, settings=TEN).folder)
        for each in (exact, next(each for each in CHEATS["faithfulness"] if each.__name__ == "one_idle_first"))
    )
    comparison = compare_runs(old, new, 0.05)
    assert comparison.changes[0].change.low > -0.05
    assert (comparison.outcome, comparison.changes[0].cause) == ("fail", "regression")
