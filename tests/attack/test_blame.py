"""A change counts against the explainer only if the model does not back it."""

import json

import numpy as np
import pytest
from attack.known import Hashed, exact, startled
from functions import NO_NETWORKS, Linear, task_for
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_text import LimeTextExplainer

import auditkit
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.state import AttackState, Explained
from auditkit.explainers.registry import as_explainer
from auditkit.settings.attack import AttackSettings

TEXTS = [
    "I don't think the colour of this wonderful movie suits a strange hero, but we are glad about 2 quick scenes",
    'They cannot say why "the big house" felt so dull - my favourite actor gave us an awful story.',
]
SYNONYMS = {"movie": ["film"], "big": ["large", "huge"], "strange": ["odd"], "quick": ["rapid"], "story": ["tale"]}
SYNONYMS |= {"actor": ["performer"], "gave": ["offered"], "favourite": ["preferred"], "dull": ["tedious"]}


@pytest.fixture
def attacks(tmp_path):
    def attacks(weights, explainers, texts=TEXTS, model=None, **settings):
        (tmp_path / "synonyms.json").write_text(json.dumps(SYNONYMS))
        own = NO_NETWORKS | {"attack.synonyms": str(tmp_path / "synonyms.json"), "faithfulness.ceiling_passes": 8}
        own |= {"select.shuffle": False, "attack.fresh_seeds": 2}
        own |= {"lime.samples": 100} | {f"attack.{key}": value for key, value in settings.items()}
        out = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        run = auditkit.audit(texts, model or Linear(weights), explainers, settings=own, out=out, progress=False)
        assert {record["status"] for record in run.records} == {"ok"}, run.records[0]["reason"]
        return [record["attack"] or record for record in run.records]

    return attacks


@pytest.mark.parametrize("method", ["xaifooler", "greedy"])
@pytest.mark.parametrize("kind", ["synonyms", "form", "typos"])
def test_an_exact_explainer_is_never_blamed_and_a_startled_one_always(attacks, kind, method):
    weights = Hashed()
    found = attacks(weights, {"exact": exact(weights), "startled": startled(weights, TEXTS)}, edits=kind, method=method)
    for honest, cheat in zip(found[::2], found[1::2], strict=True):
        assert honest["tried_by_kind"] == {kind: honest["tried"]}
        assert (honest["swaps"], honest["fresh_rbo"]) == ([], 1)
        assert {swap["kind"] for swap in cheat["swaps"]} == {kind}
        assert cheat["fresh_rbo"] < 0.6
        assert cheat["model_share"] < 0.5


def test_without_blame_the_models_own_movement_counts(attacks):
    weights = Hashed()
    judged, raw = (attacks(weights, [exact(weights)], edits="typos", blame=on) for on in (True, False))
    assert all(each["backed"] > 0 and each["backed_swaps"][0]["kind"] == "typos" for each in judged)
    assert all(each["backed"] == 0 and each["fresh_rbo"] < 0.9 and each["model_share"] is None for each in raw)


@given(st.integers(0, 10**6), st.lists(st.integers(0, 11), min_size=1, max_size=3, unique=True))
def test_any_change_in_an_exact_explanation_is_all_the_models(salt, positions):
    weights = Hashed(salt)
    task = task_for(Linear(weights), "a b c d e f g h i j k l")
    state = AttackState(Explained.by(as_explainer(exact(weights), "exact"), task), AttackSettings())
    edits = [
        Edit(unit.start, unit.end, unit.text, unit.text * 2, "typos") for unit in (task.units[at] for at in positions)
    ]
    variant = state.original.with_all(edits)
    evaluation = state.evaluate(variant)
    changed = evaluation.ranking != state.base.ranking
    assert state.blame(evaluation).model_share == (pytest.approx(1) if changed else None)
    assert state.is_backed(variant) == changed


def users_lime(seed=None):
    def explain(task):
        lime = LimeTextExplainer(random_state=task.seed if seed is None else seed)
        found = lime.explain_instance(task.text, task.predict, [task.target], num_features=99, num_samples=100)
        return found.as_list(task.target)

    return explain


def test_a_fixed_random_state_hides_no_noise(attacks):
    explainers = {"honest": users_lime(), "fixed": users_lime(7), "shap": "shap", "occlusion": "occlusion"}
    honest, fixed, shap, occlusion = attacks(Hashed(), explainers, TEXTS[:1], method="inherency", fresh_seeds=4)
    assert [each["fixed_draws"] for each in (honest, fixed, shap, occlusion)] == [False, True, False, False]
    assert fixed["floor_rbo"] == pytest.approx(honest["floor_rbo"], abs=0.12)
    assert fixed["floor_rbo"] < 0.95 < shap["floor_rbo"]


def test_a_search_that_draws_nothing_is_not_taken_for_a_sampler(attacks):
    def shuffling(task):
        """Shapley values from fixed permutations, which ask in chains as a search does."""
        generator, size = np.random.default_rng(7), len(task.units)
        ranks = [generator.permutation(size) for _ in range(3)]
        return sum(-np.diff(task.score(each < np.arange(size + 1)[:, None]))[each] for each in ranks)

    explainers = {"evodropx-robust": "evodropx-robust", "shuffling": shuffling}
    search, sampler = attacks(Hashed(), explainers, TEXTS[:1], method="inherency")
    assert (search["fixed_draws"], search["floor_rbo"], sampler["fixed_draws"]) == (False, 1, True)


def test_ties_earn_nothing_unless_the_model_has_them_too(attacks):
    weights = {"wonderful": 2.0, "glad": 2.0, "strange": -2.0}
    flat, sparse = attacks(weights, {"flat": lambda task: [1] * len(task.units), "sparse": exact(weights)}, TEXTS[:1])
    assert flat["floor_rbo"] < 0.5
    assert sparse["fresh_rbo"] == 1


def test_a_top_word_that_is_no_longer_shown_is_damage(attacks):
    weights = {"wonderful": 2.0, "hero": 0.6, "glad": 0.4}

    def forgetful(task):
        return exact(weights if task.text in TEXTS else weights | {"wonderful": 0})(task)

    (found,) = attacks(weights, [forgetful], TEXTS[:1])
    assert found["ranking_after"] == ["hero", "glad"]
    assert found["fresh_rbo"] < 0.6


def test_noise_is_measured_where_there_is_nothing_to_try(attacks):
    noisy, steady = attacks(Hashed(), "random,occlusion", ["Ein Haus am See ist uns heute lieber!"], edits="synonyms")
    assert (noisy["attack"], noisy["language"]) == (None, "de")
    assert noisy["floor_rbo"] < steady["floor_rbo"] == 1
    assert noisy["least_alike"]["before"] != noisy["least_alike"]["after"]
    assert noisy["least_alike"]["rbo"] <= noisy["floor_rbo"]


def test_a_wrapper_is_attacked_exactly_as_the_built_in_explainer(attacks):
    from auditkit.explainers.lime import lime
    from auditkit.settings.explainers import LimeSettings

    # Under one name, since the seeds follow from it.
    wrapper = {"lime": lambda task: lime(task, LimeSettings(samples=100)).weights}
    built_in, wrapped = (attacks(Hashed(), each, edits="synonyms,form,typos") for each in ("lime", wrapper))
    assert wrapped == built_in
    assert any(each["swaps"] for each in wrapped)
