import numpy as np
import pytest
import torch
from toys import gate_for, tiny_checkpoint, tiny_tokenizer
from transformers import AutoModelForSequenceClassification

from auditkit.document import Document
from auditkit.errors import InputError
from auditkit.explainers.attnlrp import AttnLRP, lrp_rules
from auditkit.explainers.gradients import GradientXInput
from auditkit.explainers.registry import explainer_for
from auditkit.explainers.task import Task
from auditkit.settings.audit import Settings

TEXT = "the film was warm but slow"
KINDS = ["bert", "roberta", "distilbert"]
# Query, key, value, the attention's output and norm, and the feed-forward's two layers and norm.
BERT_LAYER = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense output.dense output.LayerNorm"
)
DISTILBERT_LAYER = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm ffn.lin1 ffn.lin2 "
    "output_layer_norm"
)
HEADS = {
    "bert": ("bert.pooler.dense", torch.tanh, "classifier"),
    "roberta": ("classifier.dense", torch.tanh, "classifier.out_proj"),
    "distilbert": ("pre_classifier", torch.relu, "classifier"),
}


def reference(weights, kind, ids, target):
    """The rules as their authors state them: each product is halved by holding one factor constant at a time."""

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        centred = x - x.mean(-1, keepdim=True)
        deviation = (centred.square().mean(-1, keepdim=True) + 1e-12).sqrt().detach()
        return centred / deviation * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def activate(function, x):
        return x * (function(x) / x).detach()

    def product(a, b):
        return (a @ b.detach() + a.detach() @ b) / 2

    words = weights[f"{kind}.embeddings.word_embeddings.weight"][ids].requires_grad_()
    positions = torch.arange(len(ids)) + (2 if kind == "roberta" else 0)
    x = words + weights[f"{kind}.embeddings.position_embeddings.weight"][positions]
    if kind != "distilbert":
        x = x + weights[f"{kind}.embeddings.token_type_embeddings.weight"][0]
    x = norm(f"{kind}.embeddings.LayerNorm", x)
    stack, names = ("transformer", DISTILBERT_LAYER) if kind == "distilbert" else ("encoder", BERT_LAYER)
    for layer in range(2):
        *projections, out, first, up, down, second = (f"{kind}.{stack}.layer.{layer}.{name}" for name in names.split())
        query, key, value = (linear(name, x).view(-1, 2, 16).transpose(0, 1) for name in projections)
        attention = (product(query, key.transpose(1, 2)) / 16**0.5).softmax(-1)
        x = norm(first, x + linear(out, product(attention, value).transpose(0, 1).flatten(1)))
        x = norm(second, x + linear(down, activate(torch.nn.functional.gelu, linear(up, x))))
    dense, function, last = HEADS[kind]
    logit = linear(last, activate(function, linear(dense, x[0])))[target]
    logit.backward()
    return logit.item(), (words * words.grad).sum(1).detach().numpy()


def make_task(folder, kind, attention="sdpa"):
    network = AutoModelForSequenceClassification.from_pretrained(
        tiny_checkpoint(folder, kind, labels=3), attn_implementation=attention
    )
    generator = torch.Generator().manual_seed(0)
    # A new network's biases are 0 and its norms' gains 1, which would hide a rule that forgot them.
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter.data += 0.3 * torch.randn(parameter.shape, generator=generator)
    return Task(Document.of(TEXT), gate_for((network, tiny_tokenizer(kind))), 1)


def logits_of(task):
    embeddings, _ = task.gate.white_box.embeddings(task.document)
    return task.gate.logits_from(task.document, embeddings[None].requires_grad_())[0]


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_matches_a_forward_pass_written_out_with_the_rules(tmp_path, kind, attention):
    task = make_task(tmp_path, kind, attention)
    weights = {name: tensor.double() for name, tensor in task.gate.model.network.state_dict().items()}
    logit, relevance = reference(weights, kind, tiny_tokenizer(kind)(TEXT).input_ids, task.target)
    assert logits_of(task)[task.target].item() == pytest.approx(logit, abs=1e-4)
    np.testing.assert_allclose(AttnLRP().explain(task).weights, relevance[1:-1], atol=1e-5)
    assert not np.allclose(GradientXInput().explain(task).weights, relevance[1:-1], atol=1e-2)


@pytest.mark.parametrize("kind", KINDS)
def test_the_logits_and_other_networks_are_untouched(tmp_path, kind):
    task, other = make_task(tmp_path / "one", kind), make_task(tmp_path / "other", kind)
    logits, gradients = logits_of(task), GradientXInput().explain(other).weights
    with lrp_rules(task.gate.model.network):
        assert torch.equal(logits_of(task), logits)
        np.testing.assert_array_equal(GradientXInput().explain(other).weights, gradients)


@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_gradients_are_the_same_afterwards_even_after_an_exception(tmp_path, kind):
    task = make_task(tmp_path, kind)
    before = GradientXInput().explain(task).weights
    AttnLRP().explain(task)
    np.testing.assert_array_equal(GradientXInput().explain(task).weights, before)
    with task.gate.model.network.classifier.register_forward_hook(lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        AttnLRP().explain(task)
    np.testing.assert_array_equal(GradientXInput().explain(task).weights, before)


def test_another_architecture_is_refused(tmp_path):
    with pytest.raises(InputError, match="GPT2ForSequenceClassification"):
        explainer_for(gate_for(tiny_checkpoint(tmp_path, "gpt2")), AttnLRP(), "attnlrp", Settings())


def test_it_is_no_default():
    assert "attnlrp" not in Settings().explainers
