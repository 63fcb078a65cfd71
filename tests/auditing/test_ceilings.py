"""The ceiling and the top words, on models whose best order is known."""

from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from toys import gate_for

from auditkit.auditing.ceiling import _passage, find_best_order
from auditkit.auditing.faithfulness import measure
from auditkit.auditing.yardstick import Yardstick
from auditkit.document import Document
from auditkit.explainers.base import Explanation
from auditkit.explainers.task import Task
from auditkit.settings.audit import Settings


def task_for(odds, text):
    def model(texts):
        positive = expit([odds(text.split()) for text in texts])
        return np.stack([1 - positive, positive], axis=1)

    return Task(Document.of(text), gate_for(model), 1)


def additive(weights):
    table = {f"w{at}": weight for at, weight in enumerate(weights)}
    return task_for(lambda words: sum(table.get(word, 0) for word in words), " ".join(table))


def measured(task, weights, **choices):
    return Yardstick(task, Settings()).measure(Explanation(np.array(weights, dtype=float), **choices))


def test_a_very_short_text_gets_the_best_of_all_orders():
    task = task_for(lambda words: ("a" in words) * ("c" in words) - ("b" in words) * len(words) / 4, "a b c d e")
    best = max(measure(task, np.array(order), "delete").srg for order in permutations(range(5)))
    assert find_best_order(task, "delete", 8).srg == pytest.approx(best)


@pytest.mark.parametrize("size", [30, 400])
def test_the_search_finds_the_best_order_of_an_additive_model_within_its_budget(size):
    weights = np.random.default_rng(0).normal(4 / size, 3 / size**0.5, size)
    task = additive(weights)
    asked = task.gate.asked
    found = find_best_order(task, "delete", 300)
    assert task.gate.asked - asked <= 300 + 2.1 * size
    assert found.srg == pytest.approx(measure(task, np.argsort(-weights), "delete").srg, abs=0.01)


def test_the_search_finds_words_that_only_act_together_from_afar():
    task = task_for(lambda words: 4 * {"w3", "w38"}.issubset(words), " ".join(f"w{at}" for at in range(40)))
    best = measure(task, np.array([3, 38, *(at for at in range(40) if at not in {3, 38})]), "delete").srg
    assert find_best_order(task, "delete", 300).srg == pytest.approx(best, abs=0.02)


@pytest.mark.parametrize(("start", "stop", "fields"), [(0, 2, ("a b", "")), (1, 3, ("b", "c")), (2, 4, ("", "c d"))])
def test_a_passage_of_a_pair_stays_a_pair(start, stop, fields):
    passage = _passage(Document.of(("a b", "c d")), start, stop)
    assert passage.fields == fields and passage.units == Document.of(fields).units


EFFECTS = [0.8, -0.4, 0.2, 0.1, -0.05, 0, 0, 0, 0, 0, 0, 0]
BEST = 0.8 + 0.4 / 2 + 0.2 / 4 + 0.1 / 8 + 0.05 / 16


@pytest.mark.parametrize(
    ("weights", "choices", "score"),
    [
        (EFFECTS, {}, 1),
        (np.negative(EFFECTS), {}, -1),
        ([-0.8, *EFFECTS[1:]], {}, (BEST - 1.6) / BEST),
        ([*EFFECTS[:11], -100], {}, (0.8 / 2 + 0.4 / 4 + 0.2 / 8 + 0.1 / 16) / BEST),
        (np.abs(EFFECTS), {}, (BEST - 0.4 - 0.05 / 8) / BEST),
        (np.abs(EFFECTS), {"signed": False}, 1),
        ([0] * 12, {"explicit_order": np.argsort(np.negative(EFFECTS))}, 1),
        ([0, -1, *[0] * 10], {}, 0.5),
        ([0] * 12, {}, 0),
    ],
)
def test_known_scores_of_the_top_words(weights, choices, score):
    assert measured(additive(EFFECTS), weights, **choices)["top_words"].score == pytest.approx(score, abs=1e-4)


@pytest.mark.parametrize("each_and", [0.3, 0.9], ids=["by place", "by word"])
def test_a_repeated_word_may_be_weighed_by_place_or_as_a_whole(each_and):
    task = task_for(lambda words: 0.3 * words.count("and") + 0.5 * words.count("fine"), "and fine and x and")
    assert measured(task, [each_and, 0.5, each_and, 0, each_and])["top_words"].score == pytest.approx(1)


def test_effects_are_exact_where_the_probability_is_rounded_to_one():
    def model(texts):
        odds = np.array([60 + 2 * text.count("a") - text.count("b") for text in texts])
        return np.stack([expit(-odds), expit(odds)], axis=1)

    found = measured(Task(Document.of("a b c"), gate_for(model), 1), [2, -1, 0.1])["top_words"]
    assert [word.effect for word in found.shown] == pytest.approx([2, -1, 0])


def test_a_word_gains_nothing_from_a_quirk_of_the_empty_text():
    task = task_for(lambda words: words.count("good") if words else -9, "good x y")
    assert [word.effect for word in measured(task, [3, 2, 1])["top_words"].shown] == pytest.approx([1, 0, 0])


def test_an_explainer_of_few_words_is_measured_against_the_best_so_many():
    weights = np.random.default_rng(0).normal(0.02, 0.2, 80)
    by_size, task = np.argsort(-np.abs(weights)), additive(weights)
    best, worse = (measured(task, weights * np.isin(range(80), kept)) for kept in (by_size[:10], by_size[40:50]))
    assert best["untied_srg"] == pytest.approx(best["ceiling"], rel=0.02)
    assert best["ceiling"] == pytest.approx(worse["ceiling"], rel=0.02)
    assert best["ceiling"] < 0.7 * best["bounds"].ceiling and worse["untied_srg"] < 0.5 * worse["ceiling"]
