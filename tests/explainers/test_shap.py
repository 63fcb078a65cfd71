import numpy as np
import pytest
import shap
from functions import Linear, words_of
from networks import build, pipeline_of
from toys import gate_for

from auditkit.document import Document
from auditkit.explainers.shap import shap as built_in
from auditkit.explainers.task import Task
from auditkit.settings.explainers import ShapSettings

TEXT = "the film was warm and funny , but the plot was slow . i loved it"
EFFECTS = {"warm": 0.1, "funny": 0.25, "slow": -0.2, "dull": -0.3}


def additive(texts):
    values = np.array([0.55 + sum(EFFECTS.get(word, 0) for word in words_of(text)) for text in texts])
    return np.column_stack([1 - values, values])


def ours(task, passes=500):
    return built_in(task, ShapSettings(passes=passes))


def by_unit(document, pieces, values):
    """Sum the values of pieces that spell the text, each on the unit in which it starts."""
    weights, start = np.zeros(len(document)), 0
    for piece, value in zip(pieces, values, strict=True):
        if piece.strip():
            start = document.text.index(piece.strip(), start)
            weights[document.positions_in(start, start + 1)[0]] += value
            start += len(piece.strip())
    return weights


@pytest.mark.parametrize(("kind", "passes"), [("bert", 500), ("roberta", 40), ("gpt2", 40)])
def test_on_a_pipeline_it_is_the_package_with_its_defaults(kind, passes):
    pipe, text = pipeline_of(*build(kind), top_k=None), "the film was warmish and funny, but the plot was slow. ok"
    np.random.seed(5)
    options = {} if passes == 500 else {"max_evals": passes}
    bare = shap.Explainer(pipe)([text], silent=True, **options)[0]
    task = Task(Document.of(text), gate_for(pipe), 2, seed=5)
    explanation = built_in(task, ShapSettings() if passes == 500 else ShapSettings(passes=passes))
    np.testing.assert_allclose(explanation.weights, by_unit(task.document, bare.data, bare.values[:, 2]), atol=1e-5)


def test_on_a_function_it_is_the_package_with_its_default_masker():
    ours_saw, theirs_saw, text = Linear(), Linear(), "A good story, but dull...the warmth is awful " * 4
    np.random.seed(5)
    bare = shap.Explainer(theirs_saw, shap.maskers.Text())([text], silent=True)[0]
    task = Task(Document.of(text), gate_for(ours_saw), 1, seed=5)
    np.testing.assert_allclose(ours(task).weights, by_unit(task.document, bare.data, bare.values[:, 1]), atol=1e-12)
    assert set(theirs_saw.seen) <= set(ours_saw.seen)


def test_a_gpu_gets_far_fewer_calls_and_the_same_weights():
    generator = np.random.default_rng(0)
    effects = {f"w{number}": generator.laplace(0, 0.2) for number in range(80)}
    results = {}
    for device in ("cpu", "cuda:0"):
        model = Linear(effects)
        task = Task(Document.of(" ".join(effects)), gate_for(model, batch_size=1000), 1)
        task.gate.model.device = device
        model.batches.clear()
        results[device] = (ours(task).weights.tolist(), task.gate.asked), len(model.batches), len(model.seen)
    (plain, plain_calls, plain_passes), (ahead, calls, passes) = results.values()
    assert ahead == plain
    assert calls < plain_calls / 3
    assert passes < 1.25 * plain_passes


def test_a_pairs_units_are_its_features():
    def model(pairs):
        return additive([" ".join(pair) for pair in pairs])

    task = Task(Document.of(("so warm", "but slow")), gate_for(model, pairs=True), 1)
    np.testing.assert_allclose(ours(task).weights, [0, 0.1, 0, -0.2], atol=1e-9)


@pytest.mark.parametrize("text", [TEXT, "funny", "warm slow"])
def test_an_additive_model_gets_its_effects_back(text):
    weights = ours(Task(Document.of(text), gate_for(additive), 1)).weights
    np.testing.assert_allclose(weights, [EFFECTS.get(word, 0) for word in text.split()], atol=1e-9)


@pytest.mark.parametrize("passes", [4, 5, 21, 50])
def test_the_budget_holds_and_the_weights_still_sum_to_the_whole_change(passes):
    task = Task(Document.of(TEXT), gate_for(additive), 1)
    assert ours(task, passes).weights.sum() == pytest.approx(0.15)
    assert task.gate.asked <= passes
