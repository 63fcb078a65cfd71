"""The cheap ceilings against the best order, where that is known."""

import numpy as np
import pytest
from scipy.special import expit

import auditkit
from auditkit.auditing.ceilings import _passage
from auditkit.document import Document

GENERATOR = np.random.default_rng(0)
WEIGHTS = {f"w{number}": weight for number, weight in enumerate(GENERATOR.normal(0, 1, 400))}


def text_of(words, seed=0):
    return " ".join(np.random.default_rng(seed).choice(list(WEIGHTS), words))


def model_of(logit):
    def model(texts):
        positive = expit([logit(text.split()) for text in texts])
        return np.stack([1 - positive, positive], axis=1)

    return model


def additive(scale):
    return model_of(lambda words: scale * sum(WEIGHTS.get(word, 0) for word in words))


def by_weight(task):
    return [WEIGHTS.get(unit.text, 0) * (2 * task.target - 1) for unit in task.units]


def audited(folder, texts, model, explainer=by_weight, **settings):
    settings = {f"faithfulness.{key}": value for key, value in settings.items()}
    return auditkit.audit(texts, model, explainer, attack="none", out=folder, settings=settings, progress=False)


def test_the_lean_search_finds_the_best_order_of_a_saturated_additive_model(tmp_path):
    first, *others = audited(tmp_path, [text_of(30, seed) for seed in range(4)], additive(1.5), full_ceilings=1).records
    assert first["bounds"]["search"] == "full" and first["bounds"]["lean_ceiling"] <= first["bounds"]["ceiling"]
    for record in others:
        assert record["bounds"]["search"] == "lean" and record["passes"]["other"] <= 8 * 30 + 30
        assert record["bounds"]["ceiling"] == pytest.approx(record["faithfulness"]["delete"]["srg"], abs=2e-3)


def test_what_the_lean_search_loses_flatters_nobody(tmp_path, monkeypatch):
    def halfway(task):
        return by_weight(task) + np.random.default_rng(task.seed).normal(0, 2, len(task.units))

    texts = [text_of(20, seed) for seed in range(12)]
    fair = audited(tmp_path / "fair", texts, additive(0.5), halfway)
    lean = auditkit.auditing.ceilings.lean_search

    def halved(*given):
        found = lean(*given)
        return found._replace(ceiling=found.ceiling / 2)

    monkeypatch.setattr("auditkit.auditing.ceilings.lean_search", halved)
    poor = audited(tmp_path / "poor", texts, additive(0.5), halfway)
    shares = [run.summary["explainers"]["halfway"]["faithfulness"]["mean"] for run in (fair, poor)]
    assert shares[1] == pytest.approx(shares[0], abs=0.01) and shares[0] < 0.8
    assert any("They are raised by 100%" in notice for notice in poor.summary["notices"])


def test_a_long_text_gets_the_figures_of_the_full_measurement_for_fewer_passes(tmp_path):
    texts, model = [text_of(400)], additive(0.1)
    [sparse], [full] = (audited(tmp_path / str(limit), texts, model, long_text=limit).records for limit in (300, None))
    ours, theirs = (record["faithfulness"]["delete"] for record in (sparse, full))
    assert ours["srg"] == pytest.approx(theirs["srg"], abs=2e-3) and len(ours["mif_curve"]) == 401
    assert sparse["bounds"]["ceiling"] == pytest.approx(full["bounds"]["ceiling"], abs=2e-3)
    top = np.argsort(full["effects"])[-5:]
    assert [sparse["effects"][at] for at in top] == [full["effects"][at] for at in top]
    assert sum(sparse["passes"].values()) < sum(full["passes"].values()) / 2


@pytest.mark.parametrize(("planted", "least"), [("key lock " + text_of(500), 0.95), (f"key {text_of(500)} lock", 0.85)])
def test_a_long_texts_ceiling_finds_words_that_only_act_together(tmp_path, planted, least):
    model = model_of(lambda words: 16 * ({"key", "lock"} <= set(words)) - 8)
    [record] = audited(tmp_path, [planted], model, "random").records
    assert record["bounds"]["ceiling"] > least


def test_a_passage_of_a_pair_stays_a_pair():
    pair = Document.of(("a b c", "d e"))
    passages = [_passage(pair, *ends) for ends in ((0, 2), (2, 4), (4, 9))]
    assert [each.fields for each in passages] == [("a b", ""), ("c", "d"), ("", "e")]
    assert all(each.text[unit.start : unit.end] == unit.text for each in passages for unit in each.units)


@pytest.mark.parametrize("words", [8, 30, 400])
def test_the_effects_on_the_log_odds_are_an_additive_models_weights(tmp_path, words):
    text = " ".join(list(WEIGHTS)[:words])
    [record] = audited(tmp_path, [text], additive(0.1)).records
    weights = 0.1 * np.array([WEIGHTS[word] for word in text.split()]) * (2 * record["target"] - 1)
    top = np.argsort(weights)[-5:]
    assert np.array(record["odds_effects"])[top] == pytest.approx(weights[top], rel=1e-3)


def test_a_word_that_supports_the_class_is_not_called_opposing_for_a_quirk_of_the_empty_text(tmp_path):
    """As with a real network, the whole text saturates it, and it leans further on no word than on any one."""
    model = model_of(lambda words: sum(abs(WEIGHTS.get(word, 0)) for word in words) if words else 1.2)
    texts = [text_of(12, seed) for seed in range(12)]
    run = audited(tmp_path, texts, model, lambda task: [abs(WEIGHTS[unit.text]) for unit in task.units])
    [rules] = (each["faithfulness"]["rules"] for each in run.summary["judgements"].values())
    assert any(sorted(record["effects"])[-5] < 0 for record in run.records)
    assert all(rule["estimate"]["mean"] > 0.9 for name, rule in rules.items() if name.startswith("top_word"))
