"""The advice of a verdict, when it is followed, gives a pass."""

import numpy as np
import zoo

WORLD = zoo.World(words=15, documents=40, scale=10)
ATTACK = {"attack.fresh_seeds": 1, "select.limit": 15}


def judged(run, test):
    return next(iter(run.summary["judgements"].values()))[test]


def test_a_noisy_lime_is_given_more_samples(tmp_path):
    first = judged(WORLD.audit(tmp_path / "a", "lime@12", attack="inherency", settings=ATTACK), "stability")
    assert (first["outcome"], first["cause"], first["settings"]) == ("fail", "noise", {"explainers": ["lime@48"]})
    second = judged(WORLD.audit(tmp_path / "b", "lime@48", attack="inherency", settings=ATTACK), "stability")
    assert second["scores"]["stability"]["estimate"]["mean"] > first["scores"]["stability"]["estimate"]["mean"] + 0.1


def test_too_few_documents_are_settled_by_the_limit_named(tmp_path):
    first = judged(WORLD.audit(tmp_path, zoo.exact, settings={"select.limit": 8}), "faithfulness")
    assert first["cause"] == "too_few_documents"
    assert judged(WORLD.audit(tmp_path, zoo.exact, settings=first["settings"]), "faithfulness")["outcome"] == "pass"


def test_a_weak_attack_is_settled_by_the_setting_named(tmp_path):
    first = judged(WORLD.audit(tmp_path / "a", zoo.exact, attack="inherency", settings=ATTACK), "stability")
    assert first["cause"] == "weak_attack"
    second = WORLD.audit(tmp_path / "b", zoo.exact, settings=ATTACK | first["settings"])
    assert second.passed


def test_a_model_that_does_not_respond_loses_its_documents(tmp_path):
    def flat(texts):
        return [[0.3, 0.7] if text else [0.3001, 0.6999] for text in texts]

    run = WORLD.audit(tmp_path, "random", model=flat, attack="inherency", settings={"select.limit": 15})
    assert set(run.verdicts["random"].values()) == {"inconclusive"}
    assert judged(run, "faithfulness")["cause"] == "unresponsive_model"


def test_an_explainer_without_negative_weights_is_told_how_to_claim_sizes(tmp_path):
    def absolute(task):
        return np.abs(zoo.exact(task))

    assert (
        judged(WORLD.audit(tmp_path, absolute, settings={"verdict.top_words": 0.8}), "faithfulness")["cause"]
        == "unsigned"
    )
