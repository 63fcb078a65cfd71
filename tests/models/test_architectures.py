"""Many kinds of network against transformers' own forward pass, and the caller's object afterwards."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from networks import ARCHITECTURES, LONG, NAMES, TEXTS, build, logits_of, pipeline_of, probabilities_of, save
from toys import gate_for

import auditkit
from auditkit import InputError
from auditkit.document import Document
from auditkit.explainers.gradients import GradientXInput, IntegratedGradients
from auditkit.explainers.task import Task
from auditkit.settings.explainers import IgSettings

# One token a word, and none twice, so that a word's gradient is that of its row in the table of embeddings.
TEXT = "the film was warm but slow"


def audit(model, explainer, tmp_path, **settings):
    return auditkit.audit([TEXT], model, explainer, attack="none", out=tmp_path / "run", settings=settings)


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_scores_zeroing_and_gradients(tmp_path, kind):
    network, tokenizer = build(kind)
    gate = gate_for(save(tmp_path, network, tokenizer))
    assert gate.model.notices == []
    assert (gate.model.batching == "by length") == (kind in {"big_bird", "fnet"})
    texts = [LONG, *sorted(TEXTS, key=len, reverse=True)]
    assert gate.predict(texts) == pytest.approx(probabilities_of(deepcopy(network), tokenizer, texts), abs=1e-5)

    inputs, table = tokenizer(TEXT, return_tensors="pt"), network.get_input_embeddings().weight
    rows = [token for token, word in zip(inputs.input_ids[0], inputs.word_ids(), strict=True) if word is not None]
    network(**inputs).logits[0, 1].backward()
    task = Task(Document.of(TEXT), gate, 1)
    GradientXInput().check_model(gate)
    expected = [(table.grad[row] @ table[row]).item() for row in rows]
    assert GradientXInput().explain(task).weights == pytest.approx(expected, rel=1e-3, abs=1e-5)

    table.data[rows[3]] = 0
    zeroed = gate.corrupted(task.document, np.arange(6)[None] == 3, "zero")
    assert zeroed == pytest.approx(probabilities_of(network, tokenizer, [TEXT]), abs=1e-5)


@pytest.mark.parametrize("kind", ["xlnet", "t5", "llama"])
def test_an_audit_with_gradients(tmp_path, kind):
    run = audit(build(kind), ["occlusion", "gradient", "ig-x-input"], tmp_path)
    assert [record["status"] for record in run.records] == ["ok"] * 3
    with pytest.raises(InputError, match="attnlrp cannot run on this model"):
        audit(build(kind), "attnlrp", tmp_path / "refused")
    assert not (tmp_path / "refused" / "run").exists()


@pytest.mark.parametrize("kind", ["electra", "xlnet", "llama", "t5"])
def test_texts_of_many_lengths_take_one_forward_pass(kind):
    network, tokenizer = build(kind)
    texts = [" ".join(LONG.split()[:words]) for words in range(1, 20)]
    expected = probabilities_of(network, tokenizer, texts)
    calls = []
    network.register_forward_hook(lambda *_: calls.append(1))
    gate = gate_for((network, tokenizer))
    calls.clear()
    assert gate.predict(texts) == pytest.approx(expected, abs=1e-5)
    assert len(calls) == 1


def test_segment_ids_that_share_the_word_table_are_not_zeroed():
    """GPT-2 looks both up in one table, and a text whose words are all zeroed has the same ids as its segments."""
    network, tokenizer = build("gpt2")
    tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    gate, inputs = gate_for((network, tokenizer)), tokenizer(TEXT, return_tensors="pt")
    zeros = torch.zeros(*inputs.pop("input_ids").shape, network.config.hidden_size)
    expected = network(inputs_embeds=zeros, **inputs).logits.softmax(1).detach().numpy()
    assert gate.corrupted(Document.of(TEXT), np.ones((1, 6), bool), "zero") == pytest.approx(expected, abs=1e-5)


def test_t5_takes_texts_that_hold_its_end_token():
    """SentencePiece finds "</s>" in a text even where special tokens are split."""
    gate = gate_for(build("t5"))
    plain = gate.model.encode(["a good film"])[0]
    inputs = [plain, plain[:4] + plain[-4:] + plain[8:]]
    assert gate.model.run(inputs) == pytest.approx(np.concatenate([gate.model.run([each]) for each in inputs]))


def test_a_network_without_gradients_is_refused_before_the_run(tmp_path):
    network, tokenizer = build("electra")
    network.classifier.register_forward_pre_hook(lambda _module, inputs: inputs[0].detach())
    with pytest.raises(InputError, match="gradient cannot be taken"):
        audit((network, tokenizer), "gradient", tmp_path)
    assert audit((network, tokenizer), "occlusion", tmp_path).records[0]["status"] == "ok"


def test_a_multi_label_network(tmp_path):
    parts = build(**NAMES, problem_type="multi_label_classification")
    scores = logits_of(*parts, [TEXT]).sigmoid()[0].numpy()
    folder, lowest = str(save(tmp_path / "model", *parts)), int(scores.argmin())
    for label, target in ((None, int(scores.argmax())), (NAMES["id2label"][lowest], lowest)):
        run = audit(folder, ["occlusion", "ig-x-input", "attnlrp"], tmp_path / str(label), **{"model.label": label})
        for record in run.records:
            assert (record["target"], record["probability"]) == (target, pytest.approx(scores[target], abs=1e-5))


def test_a_config_that_does_not_say_multi_label_needs_the_setting():
    parts = build()
    with pytest.raises(InputError, match=r"model\.multi_label=true"):
        gate_for(parts, label="1")
    assert gate_for(parts, multi_label=True).predict(TEXTS) == pytest.approx(logits_of(*parts).sigmoid(), abs=1e-5)


def state_of(network):
    parameters = {name: (each.dtype, each.data_ptr(), each.requires_grad) for name, each in network.named_parameters()}
    modules = [(type(each), each.training, len(each._forward_hooks)) for each in network.modules()]
    return parameters, modules, network.config.to_dict()


@pytest.mark.parametrize("precision", ["float32", "float16"])
def test_a_network_in_training_is_left_as_it_was(precision):
    network, tokenizer = build()
    expected = probabilities_of(network, tokenizer)
    pipe = pipeline_of(network.train(), tokenizer, max_length=16)
    before = state_of(network), tokenizer.backend_tokenizer.to_str()
    for given in ((network, tokenizer), pipe):
        gate = gate_for(given, precision=precision)
        assert gate.predict(TEXTS[:1]) == pytest.approx(expected[:1], abs=1e-5 if precision == "float32" else 0.02)
    assert (state_of(network), tokenizer.backend_tokenizer.to_str()) == before


def test_mixed_precision_stays_mixed_and_takes_no_memory():
    network, tokenizer = build()
    network.bert.bfloat16()
    network.classifier.register_forward_pre_hook(lambda _module, inputs: inputs[0].float())
    before, gate = state_of(network), gate_for((network, tokenizer))
    assert gate.predict(TEXTS) == pytest.approx(probabilities_of(network, tokenizer), abs=1e-5)
    assert np.isfinite(IntegratedGradients(IgSettings(steps=4)).explain(Task(Document.of(TEXT), gate, 0)).weights).all()
    assert state_of(network) == before
    assert [each.data_ptr() for each in gate.model.network.parameters()] == [p.data_ptr() for p in network.parameters()]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_quantised_network_is_audited_as_it_is(tmp_path):
    network, tokenizer = build()
    network = torch.ao.quantization.quantize_dynamic(network, {torch.nn.Linear})
    before, texts = state_of(network), ["a good film", "a dull plot", "the weak cast"]
    scores = gate_for((network, tokenizer)).predict(texts)
    assert scores == pytest.approx(probabilities_of(network, tokenizer, texts), abs=1e-5)
    with pytest.raises(InputError, match="quantised layers pass no gradient"):
        audit((network, tokenizer), "gradient", tmp_path)
    with pytest.raises(InputError, match="cannot be moved or cast"):
        gate_for((network, tokenizer), precision="float16")
    assert state_of(network) == before


def test_big_bird_keeps_its_sparse_attention():
    network, tokenizer = build("big_bird")
    sparse, before = probabilities_of(network, tokenizer, [LONG]), state_of(network)
    gate = gate_for(pipeline_of(network, tokenizer, truncation=True))
    gate.predict(["good"])
    assert gate.predict([LONG]) == pytest.approx(sparse, abs=1e-5)
    assert state_of(network) == before
    network.bert.set_attention_type("original_full")
    assert not np.allclose(probabilities_of(network, tokenizer, [LONG]), sparse, atol=1e-3)
