from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit
from toys import gate_for, tiny_checkpoint

from auditkit.document import Document
from auditkit.explainers.evodropx.robust import agreeing_weights, robust
from auditkit.explainers.task import Task
from auditkit.metrics.curves import curve_masks
from auditkit.settings.explainers import EvoDropXSettings


def network(seed, units):
    """Levels with interactions between all the units."""
    generator = np.random.default_rng(seed)
    own, together = generator.normal(0, 1, units), np.triu(generator.normal(0, 0.7, (units, units)), 1)
    return lambda masks: ~masks @ own + (~masks @ together * ~masks).sum(axis=1)


def mean_srg(levels, order):
    masks = curve_masks(np.array(order))[1:-1]
    return np.mean([(expit(each(~masks)) - expit(each(masks))).sum() / len(order) for each in levels])


def explained(text, model, **settings):
    task = Task.pose(Document.of(text), model)
    return task, robust(task, EvoDropXSettings(**settings))


def search(units, levels, budget, clear_gain, pair=False):
    """Explain a model that has these log-odds, as a function of the masks, for each corruption."""
    by_name = dict(zip(("delete", "mask", "zero"), levels, strict=False))
    gate = SimpleNamespace(model=SimpleNamespace(corruptions=by_name))
    gate.corrupted = lambda _, masks, corruption: expit(by_name[corruption](masks))[:, None]
    text = ("a " * (units // 2), "b " * (units - units // 2)) if pair else "a " * units
    settings = EvoDropXSettings(passes=budget, clear_gain=clear_gain)
    return robust(Task(Document.of(text), gate, 0), settings)


def two_classes(level):
    return lambda texts: [[1 - expit(level(text)), expit(level(text))] for text in texts]


@pytest.mark.parametrize("units", [1, 2, 7, 50, 300])
@pytest.mark.parametrize("budget", [8, 9, 54, 200])
def test_the_budget_bounds_the_passes_under_all_corruptions_together(units, budget):
    asked = []
    levels = [lambda masks, seed=seed: asked.extend(masks) or network(seed, units)(masks) for seed in range(3)]
    found = search(units, levels, budget, 0.5, pair=True)
    assert len(asked) == found.details["passes"] <= budget
    assert sorted(found.order) == list(range(units))


def test_with_no_price_on_a_change_it_finds_the_best_mean_of_corruptions_that_disagree():
    reached, by_one, best = [], [], []
    for seed in range(4):
        levels = [network(seed, 6), network(seed + 10, 6)]
        orders = list(permutations(range(6)))
        reached.append(mean_srg(levels, search(6, levels, 200, 0).order))
        by_one.append(mean_srg(levels, search(6, levels[:1], 200, 0).order))
        best.append(max(mean_srg(levels, order) for order in orders))
    assert np.mean(reached) > 0.95 * np.mean(best)
    assert np.mean(by_one) < 0.8 * np.mean(best)


def test_a_small_gain_moves_nothing_and_a_clear_one_does():
    def order(together, clear_gain):
        """Alone, the first unit does a little more than the second. The second may also work with the others."""

        def levels(masks):
            kept = ~masks
            return kept @ [1.1, 1.0, 0.4, 0.2, 0.1] + together * (kept[:, 1] & kept[:, 2:].any(axis=1)) - 2

        return search(5, [levels], 100, clear_gain).order[0]

    assert (order(0.6, 0.0), order(0.6, 0.5), order(6, 0.5)) == (1, 0, 1)


def test_on_an_additive_model_the_weights_are_the_log_odds_even_in_a_long_text():
    effects = np.random.default_rng(0).normal(0, 0.1, 150)
    text = " ".join(f"w{at}" for at in range(150))
    gate = gate_for(
        two_classes(lambda text: 3 + sum(effects[int(word[1:])] for word in text.split() if word[1:].isdigit()))
    )
    _, answer = explained(text, gate)
    assert answer.order[:10].tolist() == np.argsort(-effects)[:10].tolist()
    np.testing.assert_allclose(answer.weights, effects, atol=0.03)
    assert answer.optimised == ("delete",)


def test_words_that_work_only_together_come_first():
    gate = gate_for(two_classes(lambda text: 4 * ("not" in text and "bad" in text) - 1))
    task, answer = explained("the film is not so bad after all", gate)
    assert {task.units[at].text for at in answer.order[:2]} == {"not", "bad"}


def test_in_a_pair_a_word_is_judged_beside_the_other_field():
    def overlap(pair):
        shared = set(pair[0].split()) & set(pair[1].split())
        return 2.0 * ("cat" in shared) + 1.0 * ("mat" in shared) - 1

    task, answer = explained(("a mat and a cat", "the cat on the mat"), gate_for(two_classes(overlap), pairs=True))
    assert [task.units[at].text for at in answer.order[:4]] == ["cat", "cat", "mat", "mat"]
    np.testing.assert_allclose(np.sort(answer.weights)[-4:], [1, 1, 2, 2], atol=1e-3)


def test_on_a_network_it_uses_every_corruption_but_the_held_out_one_and_no_seed(tmp_path):
    gate, used = gate_for(tiny_checkpoint(tmp_path, "bert")), set()
    corrupted = gate.corrupted
    gate.corrupted = lambda document, masks, corruption: used.add(corruption) or corrupted(document, masks, corruption)
    gate.take_spending()
    task, answer = explained("the film was warm and funny but the plot is very slow", gate, passes=120)
    assert used == set(answer.optimised) == {"delete", "mask", "zero"}
    assert gate.take_spending().passes.total() <= answer.details["passes"] == 120
    again = robust(task.seeded(7), EvoDropXSettings(passes=120))
    np.testing.assert_array_equal(again.weights, answer.weights)


def test_too_few_passes_are_flagged():
    _, answer = explained("word " * 40 + "good", gate_for(two_classes(lambda text: 1.0 + ("good" in text))), passes=20)
    assert "5 groups" in answer.flags[0]
    assert 40 in answer.order[:9]


@pytest.mark.parametrize("seed", range(5))
def test_the_weights_give_back_any_order(seed):
    generator = np.random.default_rng(seed)
    effects, order = generator.integers(-1, 2, 12) * float(seed), generator.permutation(12)
    assert np.argsort(-agreeing_weights(effects, order), kind="stable").tolist() == order.tolist()
    np.testing.assert_allclose(agreeing_weights(effects, np.argsort(-effects, kind="stable")), effects)
