"""What every built-in explainer promises."""

import pickle
from functools import cache

import numpy as np
import pytest
import torch
from functions import words_of
from scipy.special import softmax
from toys import gate_for, tiny_checkpoint

from auditkit.document import Document
from auditkit.errors import InputError, Skip
from auditkit.explainers.answers import explain
from auditkit.explainers.check import check_explainer
from auditkit.explainers.registry import BUILT_IN, SELF, explainer_for, make_explainer
from auditkit.explainers.task import Task
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import ExplainSettings

WHITE_BOX = ["gradient", "gradient-x-input", "ig", "ig-x-input", "attnlrp"]
LOCAL = [name for name in BUILT_IN if name != SELF]
BLACK_BOX = [name for name in LOCAL if name not in WHITE_BOX]
INFORMED = [name for name in BLACK_BOX if name != "random"]
CLASSIFIERS_ONLY = ["eli5-stock"]
SETTINGS = Settings(
    lime={"samples": 100}, shap={"passes": 60}, ig={"steps": 6}, evodropx={"passes": 80, "generations": 3}
)
TEXT = "The film was warm, but unbelievably slow"
# Each word's logits for three classes.
WORDS = {"dull": (2, 0, 0), "warm": (0, 2, 0), "funny": (0, 0, 3)}
KNOWN = Document.of("dull plot warm cast funny story")


def three_classes(texts):
    return softmax([np.sum([(0, 0, 0), *(WORDS.get(w, (0, 0, 0)) for w in words_of(text))], 0) for text in texts], 1)


def stars(texts):
    return [3.5 - 2 * ("dull" in text) + 0.5 * ("warm" in text) for text in texts]


def run(name, task):
    return explain(make_explainer(name, SETTINGS), task)


def tells_units_apart(explanation):
    """EvoDropX claims an order, and weighs every unit 0 where no corruption lowers the score."""
    return explanation.details["start_srg"] > 0 if explanation.claim == "order" else np.ptp(explanation.weights) > 0


def top_word(name, task):
    return task.units[run(name, task).order[0]].text


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    @cache
    def make(kind, labels=3, **config):
        return tiny_checkpoint(tmp_path_factory.mktemp(kind), kind, labels, **config)

    return make


@pytest.mark.parametrize("name", LOCAL)
def test_passes_check_explainer(name):
    assert check_explainer(make_explainer(name, SETTINGS)) is None


@pytest.mark.parametrize("name", BLACK_BOX)
def test_passes_check_explainer_on_a_function(name):
    assert check_explainer(make_explainer(name, SETTINGS), three_classes, [KNOWN.text, "warm but dull film"]) is None


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
@pytest.mark.parametrize("name", LOCAL)
def test_every_architecture_on_words_tokens_and_pairs(name, kind, checkpoint):
    gate = gate_for(checkpoint(kind))
    words = Document.of(TEXT)
    if (name, kind) == ("attnlrp", "gpt2"):
        with pytest.raises(InputError, match="BERT, RoBERTa and DistilBERT"):
            explainer_for(gate, name, name, SETTINGS)
        return
    tokens = words.with_spans(gate.model.token_spans(words))
    assert len(tokens) > len(words)
    for document in (words, tokens, Document.of(("a dull plot", "lovely music"))):
        assert tells_units_apart(run(name, Task.pose(document, gate)))


@pytest.mark.parametrize("name", LOCAL)
def test_every_mode_gives_an_answer(name, checkpoint):
    document, gate = Document.of(TEXT), gate_for(checkpoint("bert"))
    runner_up = int(np.argsort(gate.predict([TEXT])[0])[-2])
    regression = Task.pose(document, gate_for(checkpoint("bert", 1, problem_type="regression")))
    assert regression.mode == "regression"
    assert tells_units_apart(run(name, Task(document, gate, runner_up, mode="counterfactual")))
    assert name in CLASSIFIERS_ONLY or tells_units_apart(run(name, regression))


@pytest.mark.parametrize("name", LOCAL)
def test_one_unit(name, checkpoint):
    task = Task.pose(Document.of("Awful"), gate_for(checkpoint("bert")))
    if name.startswith("eli5"):
        with pytest.raises(Skip, match="no sample kept a word" if name == "eli5" else "cannot fit"):
            run(name, task)
    else:
        assert run(name, task).order.tolist() == [0]


@pytest.mark.parametrize("name", INFORMED)
def test_the_word_that_matters_comes_first_in_every_mode(name):
    gate = gate_for(three_classes)
    assert top_word(name, Task.pose(KNOWN, gate)) == "funny"
    assert top_word(name, Task.pose(KNOWN, gate, ExplainSettings(target="1"))) == "warm"
    assert top_word(name, Task.pose(KNOWN, gate, ExplainSettings(counterfactual="1"))) == "funny"
    assert name in CLASSIFIERS_ONLY or top_word(name, Task.pose(KNOWN, gate_for(stars, output="regression"))) == "dull"


@pytest.mark.parametrize("name", LOCAL)
def test_the_batch_size_is_honoured_and_changes_nothing(name, checkpoint):
    gate, sizes = gate_for(checkpoint("gpt2" if name in BLACK_BOX else "bert"), batch_size=3), []
    embeddings = gate.model.network.get_input_embeddings()
    embeddings.register_forward_hook(lambda _, inputs, output: sizes.append(len(output) * (output.ndim == 3)))
    small = run(name, Task.pose(Document.of(TEXT), gate))
    large = run(name, Task.pose(Document.of(TEXT), gate_for(gate.model.name)))
    assert 1 <= max(sizes) <= 3
    np.testing.assert_allclose(small.weights, large.weights, atol=5e-3 if name == "eli5" else 1e-4)


@pytest.mark.parametrize("name", BLACK_BOX)
def test_a_function_never_gets_more_than_its_batch_size(name):
    sizes = []
    gate = gate_for(lambda texts: sizes.append(len(texts)) or three_classes(texts), batch_size=4)
    run(name, Task.pose(KNOWN, gate))
    assert max(sizes) == 4
    assert sum(sizes) == gate.take_spending().passes.total()


@pytest.mark.parametrize("name", WHITE_BOX)
def test_gradients_of_a_function_are_refused_before_the_run(name):
    with pytest.raises(InputError, match=f"{name} cannot run on this model.*word embeddings"):
        explainer_for(gate_for(three_classes), name, name, SETTINGS)


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", WHITE_BOX)
def test_gradients_work_where_they_are_switched_off_and_leave_none_behind(name, context, checkpoint):
    task = Task.pose(Document.of(TEXT), gate_for(checkpoint("bert")))
    computed = []
    for parameter in task.gate.model.network.parameters():
        parameter.register_hook(computed.append)
    with context():
        inside = run(name, task)
    np.testing.assert_array_equal(inside.weights, run(name, task).weights)
    assert not computed
    assert all(parameter.grad is None for parameter in task.gate.model.network.parameters())


@pytest.mark.parametrize("name", WHITE_BOX)
def test_half_precision(name, checkpoint):
    full, half = (gate_for(checkpoint("bert"), precision=precision) for precision in ("float32", "bfloat16"))
    weights = [run(name, Task(Document.of(TEXT), gate, 0)).weights for gate in (full, half)]
    assert np.corrcoef(weights)[0, 1] > 0.95


@pytest.mark.parametrize("name", LOCAL)
def test_pickles_after_use(name, checkpoint):
    explainer, task = make_explainer(name, SETTINGS), Task.pose(Document.of(TEXT), gate_for(checkpoint("bert")))
    before = explain(explainer, task)
    np.testing.assert_array_equal(explain(pickle.loads(pickle.dumps(explainer)), task).weights, before.weights)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(before)).order, before.order)
