import random
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from functions import Linear, task_for, three_weights
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from toys import gate_for

from auditkit import best_order
from auditkit.auditing.faithfulness import measure
from auditkit.data import open_source
from auditkit.data.named import SENTIMENT_MODEL
from auditkit.document import Document
from auditkit.explainers.evodropx.evolution import Grammar, apply_moves
from auditkit.explainers.evodropx.explainer import evodropx, scores
from auditkit.explainers.evodropx.search import search
from auditkit.metrics.curves import curve_masks, srg
from auditkit.settings.data import DataSettings
from auditkit.settings.explainers import EvoDropXSettings, ExplainSettings
from auditkit.settings.resolve import resolve

EXPLAINER = partial(evodropx, settings=EvoDropXSettings())


def interacting(units, seed):
    """A score in which pairs of units matter too."""
    generator = np.random.default_rng(seed)
    single, double = generator.normal(0.3, 1, units), generator.normal(0, 1.5 / units**0.5, (units, units))
    return lambda masks: expit(~masks @ single + (~masks @ np.triu(double, 1) * ~masks).sum(axis=1))


def srg_of(order, scorer):
    order = np.array(order)
    return srg(scorer(curve_masks(order)), scorer(curve_masks(order[::-1])))


def derive(genotype, grammar):
    """Algorithm 1 to the letter, on the grammar's rules."""
    rules = {
        "<start>": [["<line>"], ["<line>", "<start>"]],
        "<line>": [["<token>", "<direction>", "<steps>"]],
        "<token>": [[unit] for unit in range(grammar.units)],
        "<direction>": [[-1], [1]],
        "<steps>": [[steps] for steps in range(grammar.reach + 1)],
    }
    derivation = ["<start>"]
    for codon in genotype * 2:
        at = next((at for at, symbol in enumerate(derivation) if symbol in rules), None)
        if at is not None:
            derivation[at : at + 1] = rules[derivation[at]][codon % len(rules[derivation[at]])]
    if any(symbol in rules for symbol in derivation) or len(derivation) > 3 * grammar.max_moves:
        return None
    return tuple((unit, way * steps) for unit, way, steps in np.reshape(derivation, (-1, 3)).tolist())


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=30))
def test_the_mapping_is_algorithm_1(genotype):
    grammar = Grammar(units=7, reach=6, max_moves=3)
    moves, _ = grammar.map(genotype)
    assert (moves or None) == derive(genotype, grammar)


def test_mapping_by_hand():
    grammar = Grammar(units=6, reach=5, max_moves=32)
    assert grammar.map([1, 0, 11, 0, 2, 0, 0, 1, 1, 3, 99]) == (((5, -2), (1, 3)), 10)
    assert grammar.map([1, 1, 1]) == ((), 3)


def test_moves_name_the_original_index_and_are_clamped():
    assert apply_moves(range(6), [(5, -2), (1, 3)]) == [0, 2, 5, 3, 1, 4]
    assert apply_moves(range(4), [(1, -3), (2, 3)]) == [1, 0, 3, 2]


def test_full_trees_reach_their_depth_and_grown_ones_vary():
    grammar, source = Grammar(5, 4, 32), random.Random(0)
    depths = {full: {len(grammar.map(grammar.draw(6, full, source))[0]) for _ in range(99)} for full in (True, False)}
    assert depths == {True: {6}, False: {1, 2, 3, 4, 5, 6}}


@pytest.mark.parametrize(
    ("curve", "expected"),
    [((0.9, 0.5, 0.3, 0.2), (8 / 15, 2 / 15, 1 / 30)), ((0.9, 0.2, 0.6, 0.5), (8 / 15, -1 / 6, 1 / 30))],
)
def test_sr_es(curve, expected):
    assert scores(np.array(curve)) == (pytest.approx(np.array(expected) / sum(expected)), True)
    # A total drop this small is not divided by.
    assert scores(np.array(curve) / 100) == (pytest.approx(np.array(expected) / 100), False)


def test_the_weights_are_the_papers_scores_evened_out_along_the_order():
    def model(texts):
        """Its curve along the best order is 0.9, 0.2, 0.6, 0.5, whose scores rise at the end."""
        table = {"a b c": 0.9, "b c": 0.2, "c": 0.6, "": 0.5, "a": 0.9, "a b": 0.9, "a c": 0.8, "b": 0.7}
        return [[1 - table.get(text, 0.7), table.get(text, 0.7)] for text in texts]

    explanation = EXPLAINER(task_for(model, "a b c"))
    assert (explanation.order.tolist(), explanation.claim) == ([0, 1, 2], "order")
    assert explanation.weights == pytest.approx([8 / 15 / 0.4, 0, 0])
    task = task_for(three_weights, "a b c")
    assert EXPLAINER(task).weights == pytest.approx(np.array([1 / 30, 8 / 15, 2 / 15]) / 0.7)


def test_without_a_clear_drop_scores_stay_raw_and_are_flagged():
    assert scores(np.array([0.5, 0.2, 0.6])) == (pytest.approx([0.1, -0.2]), False)
    assert "not normalised" in EXPLAINER(task_for(Linear(), "nothing matters here")).flags[0]


@pytest.mark.parametrize(
    ("model", "explain", "output"),
    [
        (three_weights, None, "auto"),
        (three_weights, ExplainSettings(counterfactual="0"), "auto"),
        (lambda texts: -5 * three_weights(texts)[:, 1], None, "regression"),
    ],
)
def test_the_most_influential_unit_comes_first_in_every_mode(model, explain, output):
    task = task_for(model, "a b c", explain, output=output)
    explanation = EXPLAINER(task)
    assert explanation.order.tolist() == [1, 2, 0]
    assert explanation.optimised == ("delete",)
    assert measure(task, explanation.order, "delete").srg == pytest.approx(1 if output == "regression" else 0.2)


@pytest.mark.parametrize("seed", range(3))
def test_the_longest_path_is_the_best_of_all_orders(seed):
    scorer = interacting(5, seed)
    found = best_order(5, scorer)
    assert found.exact
    assert found.srg == pytest.approx(max(srg_of(order, scorer) for order in permutations(range(5))))


@given(st.integers(1, 40), st.integers(8, 600), st.integers(0, 9))
def test_the_budget_is_strict_and_no_mask_is_scored_twice(units, passes, seed):
    scorer, seen = interacting(units, seed), []
    found = best_order(units, lambda masks: seen.extend(map(tuple, masks)) or scorer(masks), passes=passes, seed=seed)
    assert found.passes == len(seen) == len(set(seen)) <= passes
    assert sorted(found.order) == list(range(units))
    if found.groups == units:
        assert found.srg == pytest.approx(srg_of(found.order, scorer))
        assert found.srg >= found.start_srg - 1e-9


def test_400_passes_come_close_to_the_optimum_on_ten_interacting_units():
    scorers = [interacting(10, seed) for seed in range(20)]
    assert np.mean([best_order(10, each).srg - best_order(10, each, passes=400).srg for each in scorers]) < 0.005


def test_200_passes_come_close_to_the_optimum_on_nine_words_with_distilbert():
    gate, gaps = gate_for(SENTIMENT_MODEL), []
    for row in list(open_source(DataSettings(dataset="demo")).rows())[:2]:
        task = task_for(gate, Document.of(row.text).head(9))
        orders = [evodropx(task, EvoDropXSettings(passes=passes)).order for passes in (512, 200)]
        gaps.append(np.subtract(*(measure(task, order, "zero").srg for order in orders)))
    assert min(gaps) >= -1e-6
    assert np.mean(gaps) < 0.005


def test_evolution_adds_to_its_start():
    found = [best_order(24, interacting(24, seed), passes=900) for seed in range(8)]
    assert np.mean([each.srg - each.start_srg for each in found]) > 0.001


def test_the_papers_search_starts_from_sentence_order_and_records_every_seed():
    paper = resolve({"preset": "paper"}).evodropx
    assert (paper.population, paper.generations, paper.crossover, paper.mutation) == (400, 200, 0.8, 0.01)
    assert (paper.elites, paper.seeds, paper.max_moves) == (1, 3, 32)
    scorer = interacting(9, 1)
    found = search(9, scorer, paper.model_copy(update={"population": 60, "generations": 25}), seed=0)
    assert found.start_srg == pytest.approx(srg_of(range(9), scorer))
    assert [len(run) for run in found.history] == [26] * 3
    assert all(run == sorted(run) and run[-1] > run[0] for run in found.history)
    assert found.srg == pytest.approx(max(run[-1] for run in found.history))
    assert found.srg > 0.95 * best_order(9, scorer).srg


def test_the_search_is_seeded_and_leaves_the_global_generator_alone():
    state = random.getstate()
    first, second = (best_order(20, interacting(20, 0), passes=500, seed=3) for _ in range(2))
    assert (first.order, first.history) == (second.order, second.history)
    assert random.getstate() == state
