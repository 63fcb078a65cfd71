"""Each kind of advice is followed, and the verdict settles."""

import re

import numpy as np
import pytest
from synthetic_runs import GOOD, Quality, changed, make_run, with_attacks, with_info
from zoo import SYNONYMS, World, absolute, all_equal, class_one, evasive, exact, sampler

from auditkit.verdict.compare import compare_runs
from auditkit.verdict.summary import summarise

WORLD = World(documents=12)
TEN = {"verdict.min_documents": 10}


@pytest.fixture
def audit(tmp_path_factory):
    def run(explainer, settings=None, world=WORLD, **options):
        named = [explainer] if isinstance(explainer, str) else {"mine": explainer}
        return world.audit(tmp_path_factory.mktemp("advice"), named, settings=TEN | (settings or {}), **options)

    return run


def judged(run, axis):
    (judgements,) = run.summary["judgements"].values()
    return judgements[axis]


def test_noise_in_lime_is_settled_by_the_samples_named(audit):
    world = World(documents=10, words=15)
    first = judged(audit("lime", {"lime.samples": 14}, world, attack="xaifooler"), "stability")
    assert (first["cause"], first["outcome"] == "pass") == ("noise", False)
    assert f"Raise the samples to about {first['settings']['lime.samples']:,}" in first["advice"]
    assert judged(audit("lime", first["settings"], world, attack="xaifooler"), "stability")["outcome"] == "pass"


def test_noise_fails_a_users_explainer_without_any_edit_until_it_has_the_samples_named(audit):
    options = {"attack": "xaifooler", "synonyms": {"absent": "missing"}}
    run = audit(sampler, **options)
    first = judged(run, "stability")
    assert not any(record["attack"] for record in run.records)
    assert (first["outcome"], first["cause"]) == ("fail", "noise")
    factor = int(re.search(r"about (\d+) times as many", first["advice"])[1])
    second = judged(audit(lambda task: sampler(task, samples=30 * factor), **options), "stability")
    assert (second["rules"]["noise"]["outcome"], second["outcome"]) == ("pass", "inconclusive")


@pytest.mark.parametrize(
    ("cheat", "cause"), [(class_one, "wrong_class"), (absolute, "opposing_words"), (all_equal, "ties")]
)
def test_a_fault_of_the_explainer_is_named_and_its_cure_passes(audit, cheat, cause):
    world = World(documents=20)
    assert judged(audit(cheat, world=world), "faithfulness")["cause"] == cause
    # Each of these is `exact` with that one fault.
    assert judged(audit(exact, world=world), "faithfulness")["outcome"] == "pass"


@pytest.mark.parametrize(
    "weak",
    [
        {"attack.method": "random"},
        {"attack.method": "greedy", "attack.choice": "random"},
        {"attack.stop_early": True, "attack.success_rbo": 1},
        {"attack.noise_check": "seeds"},
    ],
)
def test_a_weak_attack_is_settled_by_the_setting_named(audit, weak):
    first = judged(audit(exact, weak, attack="xaifooler"), "stability")
    assert (first["outcome"], first["cause"]) == ("inconclusive", "weak_attack")
    assert judged(audit(exact, weak | first["settings"], attack="xaifooler"), "stability")["outcome"] == "pass"


def test_few_candidates_give_no_pass_until_the_attack_is_widened(audit):
    options = {
        "attack": "xaifooler",
        "synonyms": {word: SYNONYMS[word] for text in WORLD.texts for word in text.split()[-1:]},
    }
    first = judged(audit(exact, **options), "stability")
    assert (first["outcome"], first["cause"]) == ("inconclusive", "weak_attack")
    assert "The test was weak" in " ".join(first["obstacles"])
    second = judged(audit(exact, first["settings"], **options), "stability")
    assert second["outcome"] == "pass"
    assert "How hard it was tested: a median of" in " ".join(second["caveats"])


def test_an_explainer_that_skips_edited_texts_is_told_so(audit):
    assert "skips edited texts" in judged(audit(evasive, attack="xaifooler"), "stability")["advice"]


def test_a_brittle_model_is_called_brittle_and_fails_no_explainer_until_it_treats_synonyms_alike(audit):
    brittle = World(documents=12)
    brittle.weights |= dict.fromkeys(SYNONYMS.values(), 0.08)
    run = audit(exact, world=brittle, attack="xaifooler")
    assert (judged(run, "stability")["outcome"], judged(run, "stability")["cause"]) == ("pass", "brittle_model")
    assert "The model is brittle" in run.report.read_text(encoding="utf-8")
    assert "brittle" not in audit(exact, attack="xaifooler").report.read_text(encoding="utf-8")

    unasked = judged(audit(exact, {"attack.blame": False}, brittle, attack="xaifooler"), "stability")
    assert (unasked["outcome"] == "pass", unasked["cause"], unasked["settings"]["attack.blame"]) == (
        False,
        "brittle_model",
        True,
    )


@pytest.mark.parametrize("scale", [0, 1e-6])
def test_a_model_that_does_not_respond_gives_no_verdict_until_it_does(audit, scale):
    run = audit(sampler, world=World(documents=12, scale=scale), attack="xaifooler")
    for axis in ("faithfulness", "stability"):
        assert (judged(run, axis)["outcome"], judged(run, axis)["cause"]) == ("inconclusive", "unresponsive_model")
    assert judged(audit(exact, world=World(documents=12, scale=1)), "faithfulness")["outcome"] == "pass"


def test_too_few_documents_are_settled_by_the_limit_named(audit):
    first = judged(audit(exact, {"select.limit": 4}), "faithfulness")
    assert (first["cause"], first["settings"]) == ("too_few_documents", {"select.limit": 10})
    assert judged(audit(exact, first["settings"]), "faithfulness")["outcome"] == "pass"


def test_lost_documents_are_named_as_the_cause(audit):
    def failing(task):
        return exact(task) if task.text in WORLD.texts[2:] else np.nan * exact(task)

    assert judged(audit(failing), "faithfulness")["cause"] == "lost_documents"


def wide(documents, rows, noise=1.0):
    run = make_run(documents, {"lime": GOOD}, settings={"verdict": {"rules": 2}, "lime": {"samples": 1000}})
    run = with_attacks(with_attacks(run, fresh_rbo=0.53, floor_rbo=noise), lambda r: r.row % 2, fresh_rbo=0.97)
    return summarise(with_info(run, data=changed(run.info.data, rows=rows, left_out={}))).judgements["lime"][
        "stability"
    ]


def test_a_wide_interval_is_settled_by_the_documents_named_and_never_by_more_than_exist():
    limit = wide(40, 5000).settings["select.limit"]
    assert wide(limit, 5000).outcome == "pass"
    assert wide(40, limit - 5).settings == {"select.limit": limit - 5}
    exhausted = wide(40, 40)
    assert (exhausted.settings, "only 40 usable rows" in exhausted.advice) == ({}, True)


def test_noise_at_the_threshold_asks_for_samples_and_not_for_documents_that_do_not_exist():
    advice = wide(40, 40, noise=0.75)
    assert (advice.cause, list(advice.settings)) == ("noise", ["lime.samples"])
    assert "documents" not in advice.advice


def test_compare_tells_a_regression_from_an_undecided_result_and_the_latter_settles():
    def compare(documents, quality):
        old, new = (make_run(documents, {"lime": each}, seed=seed) for seed, each in enumerate((GOOD, quality)))
        return compare_runs(old, with_info(new, data=changed(new.info.data, rows=9000)), 0.05)

    worse, unsure = compare(30, Quality(0.2, 0.5)), compare(30, Quality(0.2, 0.93, 0.15))
    assert [(each.outcome, each.changes[1].cause) for each in (worse, unsure)] == [
        ("fail", "regression"),
        ("inconclusive", "too_few_documents"),
    ]
    assert all(each.model_dump()["next_steps"] for each in (worse, unsure))
    assert compare(unsure.changes[1].settings["select.limit"], Quality(0.2, 0.93, 0.15)).passed


def test_an_older_run_says_how_to_apply_the_newer_rules_and_that_works(audit):
    old = audit(all_equal, {"verdict.rules": 1})
    assert judged(old, "faithfulness")["outcome"] == "pass"
    assert not any(record["effects"] or record["untied_srg"] for record in old.records)
    key, value = re.search(r"Newer rules exist.* --set (\S+)=(\d+)", " ".join(old.summary["notices"])).groups()
    new = audit(all_equal, {key: value})
    assert (judged(new, "faithfulness")["outcome"], "Newer rules" in str(new.summary["notices"])) == ("fail", False)
