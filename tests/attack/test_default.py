"""Known answers for the attack as an audit runs it: default settings, and the real networks."""

from collections import Counter

import numpy as np
import pytest
from attack.known import Hashed, exact, startled
from functions import Linear, task_for
from perturb.swapping import spliced

from auditkit.attack.attacker import Attacker
from auditkit.attack.cost import copies_to_explain, expected_language_seconds, expected_passes
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.state import Explained
from auditkit.explainers.registry import as_explainer
from auditkit.settings.attack import AttackSettings
from auditkit.settings.methods import ENOUGH_EDITS
from auditkit.settings.resolve import merge, resolve

REVIEW = (
    "I don't think this wonderful movie needs such a huge budget. Maybe the story begins slowly, "
    "but several actors seem happy, and their favourite songs were quite funny."
)
WEIGHTS = {"wonderful": 2.0, "budget": -1.1, "slowly": -0.7, "needs": 0.4, "actors": 0.2}


def attacked(function, weights=WEIGHTS, text=REVIEW, settings=None):
    task, explainer = task_for(Linear(weights), text), as_explainer(function, "own")
    attacker = Attacker(resolve(merge(settings or {})), task.gate, {"own": explainer}, None)
    return attacker.attack("own", Explained.by(explainer, task))["attack"]


@pytest.mark.parametrize("weights", [WEIGHTS, Hashed()], ids=["idle edits", "edits that move the model"])
def test_an_exact_explainer_is_stable_and_one_that_new_words_startle_is_not(weights):
    honest, cheat = attacked(exact(weights), weights), attacked(startled(weights, [REVIEW]), weights)
    assert (honest.fresh_rbo, honest.swaps) == (1, [])
    assert honest.tried >= ENOUGH_EDITS
    assert set(honest.tried_by_kind) == {"synonyms", "form"}
    assert cheat.fresh_rbo < 0.5 < cheat.floor_rbo == 1
    assert 0 < len(cheat.swaps) <= cheat.budget
    assert cheat.perturbed_text == spliced(REVIEW, [Edit(**swap.model_dump()) for swap in cheat.swaps])
    assert cheat.sim > 0.88


def test_what_is_shown_first_is_what_must_hold():
    def noisy_idle_words(task):
        answer = exact(WEIGHTS)(task)
        answer[np.random.default_rng(task.seed).choice(np.flatnonzero(answer == 0), 3, replace=False)] = -100
        return answer

    def flipping(task):
        return exact(WEIGHTS)(task) * np.random.default_rng(task.seed).choice([-1, 1], len(task.units))

    explainers = noisy_idle_words, flipping, lambda task: [0] * len(task.units)
    idle, flipped, blank = (
        attacked(each, settings={"attack.fresh_seeds": 4, "attack.finalists": 2}) for each in explainers
    )
    assert idle.fresh_rbo < 0.45
    assert flipped.fresh_rbo < 0.65
    assert flipped.ranking_before == list(WEIGHTS)
    assert blank.fresh_rbo == 0


@pytest.mark.parametrize("text", ["a charming and often affecting journey .", "Der Kellner brachte eine kalte Suppe!"])
def test_typos_join_where_other_edits_are_too_few_unless_the_kinds_were_named(text):
    weights = {"charming": 2, "affecting": 1, "kalte": -2, "kellner": 0.5}
    assert attacked(exact(weights), weights, text).tried_by_kind["typos"] >= ENOUGH_EDITS
    named = attacked(exact(weights), weights, text + " It isn't.", {"attack.edits": "synonyms,form"})
    assert "typos" not in named.tried_by_kind


@pytest.mark.parametrize(("text", "has_typos"), [("Der Kellner brachte eine kalte Suppe!", True), (REVIEW, False)])
def test_the_papers_search_adds_typos_only_where_other_edits_are_too_few(text, has_typos):
    found = attacked(exact(WEIGHTS), text=text, settings={"attack.method": "greedy"})
    assert ("typos" in found.tried_by_kind) == has_typos


def test_kept_words_are_never_edited():
    cheat = startled(WEIGHTS, [REVIEW])
    first = {swap.original for swap in attacked(cheat).swaps}
    second = {swap.original for swap in attacked(cheat, settings={"attack.keep_words": sorted(first)}).swaps}
    assert second
    assert second.isdisjoint(first)


@pytest.mark.parametrize(("copies", "most_for_one_copy"), [(1, 1), (3, 2)])
def test_only_a_copy_that_was_chosen_among_several_is_explained_again(copies, most_for_one_copy):
    asked = Counter()

    def counting(task):
        asked[task.text, task.seed] += 1
        return startled(WEIGHTS, [REVIEW])(task) * (1 + task.seed)

    found = attacked(counting, settings={"attack.finalists": copies})
    seeds = Counter(text for text, _ in asked)
    assert (found.explained, seeds[REVIEW], seeds[found.perturbed_text]) == (copies, 2, most_for_one_copy)
    assert set(asked.values()) == {1}


def test_the_search_spends_less_on_a_costlier_explainer_and_its_estimate_needs_no_network():
    settings = AttackSettings()
    assert [copies_to_explain(settings, 200, passes) for passes in (5000, 500, 1)] == [1, 3, 32]
    # Three edits to a copy would be too few for a real test.
    assert copies_to_explain(settings, 20, 10**6) == 2
    assert (
        3 * sum(expected_passes(settings, 200, 5000)) < expected_passes(AttackSettings(method="greedy"), 200, 5000)[0]
    )
    assert expected_language_seconds(AttackSettings(method="inherency"), 200, 5000) == 0
    assert [settings.budget(words) for words in (5, 30, 31, 70)] == [3, 3, 4, 7]
