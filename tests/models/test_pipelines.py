"""A pipeline is audited as it serves: its scores, its length limit and its tokenizer's settings."""

import pickle

import numpy as np
import pytest
import torch
from networks import LONG, NAMES, TEXTS, build, logits_of, pipeline_of, save, served
from toys import gate_for, tiny_tokenizer
from transformers import TextClassificationPipeline

import auditkit
from auditkit import InputError
from auditkit.document import Document

NLI = {"id2label": dict(enumerate(["contradiction", "neutral", "entailment"]))}
NLI["label2id"] = {name: index for index, name in NLI["id2label"].items()}
TOPICS = ["plot", "music", "acting", "cast"]


def first_record(model, row, explainer="occlusion", **settings):
    return auditkit.audit([row], model, explainer, attack="none", settings=settings).records[0]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zero_shot(**options):
    return pipeline_of(*build(**NLI), "zero-shot-classification", **options)


@pytest.mark.parametrize(
    ("config", "options", "multi_label"),
    [
        ({}, {}, False),
        ({}, {"function_to_apply": "sigmoid", "top_k": 1}, True),
        ({"problem_type": "multi_label_classification"}, {}, True),
        ({"problem_type": "multi_label_classification"}, {"function_to_apply": "softmax"}, False),
        ({}, {"add_special_tokens": False}, False),
        ({}, {"padding": "max_length", "max_length": 100, "truncation": True, "batch_size": 2}, False),
    ],
)
def test_the_scores_are_the_pipelines(config, options, multi_label):
    pipe = pipeline_of(*build(**NAMES, **config), **options)
    gate = pickle.loads(pickle.dumps(gate_for(pipe)))
    assert gate.predict(TEXTS) == pytest.approx(served(pipe), abs=1e-5)
    assert (gate.model.classes, gate.model.multi_label) == (["urgent", "billing", "outage"], multi_label)
    assert gate.model.corruptions == ("zero", "mask", "delete")


def test_one_output_is_a_probability_or_a_value_as_served():
    pipe = pipeline_of(*build(labels=1, problem_type="regression"), function_to_apply="sigmoid")
    assert gate_for(pipe).predict(TEXTS)[:, 1:] == pytest.approx(served(pipe), abs=1e-5)
    pipe = pipeline_of(*build(labels=1), function_to_apply="none")
    assert gate_for(pipe).predict(TEXTS) == pytest.approx(served(pipe), abs=1e-5)


def test_raw_logits_get_a_softmax_and_a_notice():
    parts = build()
    gate = gate_for(pipeline_of(*parts, function_to_apply="none"))
    assert gate.predict(TEXTS) == pytest.approx(logits_of(*parts).softmax(1).numpy(), abs=1e-5)
    assert "returns logits" in gate.model.notices[0]


def test_a_setting_cannot_contradict_the_pipeline():
    with pytest.raises(InputError, match="the pipeline applies a softmax"):
        gate_for(pipeline_of(*build()), multi_label=True)


@pytest.mark.parametrize("options", [{"max_length": 16}, {"max_length": 16, "truncation": True}])
def test_no_more_text_is_audited_than_is_served(options):
    parts = build()
    pipe = pipeline_of(*parts, **options)
    record = first_record(pipe, LONG)
    assert (record["text"].split(), record["truncated"]) == (LONG.split()[:14], True)
    assert record["probability"] == pytest.approx(served(pipe, [LONG]).max(), abs=1e-5)
    assert gate_for(pipe).model.sha256 != gate_for(parts).model.sha256


def test_a_pipeline_that_does_not_truncate_reads_past_its_tokenizers_limit():
    network, tokenizer = build()
    tokenizer.model_max_length = 16
    assert not first_record(pipeline_of(network, tokenizer), LONG)["truncated"]
    assert first_record(pipeline_of(network, tokenizer, truncation=True), LONG)["truncated"]


def test_a_tokenizer_that_keeps_the_end_keeps_its_attributions_and_rationales_too():
    network, tokenizer = build()
    tokenizer.truncation_side = "left"
    pipe, text = pipeline_of(network, tokenizer, max_length=5), "a dull plot but great music"
    row = {"text": text, "weights": [6, 5, 4, 1, 3, 2], "rationale": [0, 0, 0, 0, 1, 0]}
    record = first_record(pipe, row, "column:weights", **{"data.rationale_column": "rationale"})
    assert [unit["text"] for unit in record["explanation"]] == ["great", "music", "but"]
    assert record["plausibility"]["f1"] == 1
    assert record["probability"] == pytest.approx(served(pipe, [text]).max(), abs=1e-5)


@pytest.mark.parametrize(("strategy", "words"), [("only_first", (4, 9)), ("only_second", (9, 4))])
def test_the_field_that_gives_way_is_the_pipelines(strategy, words):
    pipe, pair = pipeline_of(*build(), max_length=16, truncation=strategy), ("good " * 9, "bad " * 9)
    gate = gate_for(pipe, pairs=True)
    fields = gate.model.fit(Document.of(pair)).fields
    assert tuple(len(field.split()) for field in fields) == words
    assert gate.predict([fields]) == pytest.approx(served(pipe, [{"text": pair[0], "text_pair": pair[1]}]), abs=1e-5)


def test_our_own_limit_and_precision_are_no_mismatch():
    pipe = pipeline_of(*build(), max_length=16)
    gate = gate_for(pipe, max_tokens=6, precision="bfloat16")
    assert len(gate.model.fit(Document.of(LONG))) == 4
    assert (gate.model.network.dtype, pipe.model.dtype) == (torch.bfloat16, torch.float32)


def test_whatever_else_a_pipeline_does_stops_the_run_and_is_shown():
    tempered = pipeline_of(*build())
    own = tempered.postprocess
    tempered.postprocess = lambda outputs, **options: own({"logits": outputs["logits"] / 1.1}, **options)
    # FNet has no attention mask, so it reads its padding.
    padded = pipeline_of(*build("fnet"), padding="max_length", max_length=100, truncation=True)
    for pipe in (tempered, padded):
        with pytest.raises(InputError, match=r"the pipeline gives \[0.*auditkit \[0.*differ by 0\.\d+, and 0.001 is"):
            gate_for(pipe)


def test_a_noisy_network_is_no_mismatch():
    network, tokenizer = build()
    network.classifier.register_forward_hook(lambda _module, _inputs, logits: logits + torch.randn_like(logits))
    model = gate_for(pipeline_of(network, tokenizer)).model
    assert not model.deterministic
    assert "vary from call to call" in model.notices[0]


def test_noise_does_not_hide_a_mismatch():
    network, tokenizer = build()
    network.classifier.register_forward_hook(lambda _module, _inputs, logits: logits + 0.01 * torch.randn_like(logits))
    pipe = pipeline_of(network, tokenizer)
    own = pipe.postprocess
    pipe.postprocess = lambda outputs, **options: own({"logits": -outputs["logits"]}, **options)
    with pytest.raises(InputError, match="would not audit the model that you serve"):
        gate_for(pipe)


def test_a_pipeline_that_fails_on_every_probe_is_refused():
    network, _ = build("distilbert")
    with pytest.raises(InputError, match=r"failed on every probe text.*token_type_ids"):
        gate_for(pipeline_of(network, tiny_tokenizer("bert")))


def test_every_probe_is_counted():
    network, tokenizer = build("electra")
    rows = []
    network.classifier.register_forward_hook(lambda _module, _inputs, logits: rows.append(len(logits)))
    assert gate_for(pipeline_of(network, tokenizer, truncation=True)).take_spending().passes.total() == sum(rows)


def test_a_subclass_is_called_as_it_is():
    class Polite(TextClassificationPipeline):
        def preprocess(self, text, **options):
            return super().preprocess(text.replace("awful", "fine"), **options)

    network, tokenizer = build(**NAMES)
    pipe = Polite(model=network, tokenizer=tokenizer, device="cpu")
    gate = gate_for(pipe)
    assert gate.predict(TEXTS) == pytest.approx(served(pipe))
    assert (gate.model.classes, gate.model.corruptions) == (["urgent", "billing", "outage"], ("delete",))


def test_a_function_around_a_pipeline():
    pipe = pipeline_of(*build(**NAMES))
    gate = gate_for(lambda texts: pipe(texts, top_k=None), classes=list(NAMES["label2id"]))
    assert gate.predict(TEXTS) == pytest.approx(served(pipe))


def test_another_task_is_refused():
    network, tokenizer = build()
    with pytest.raises(InputError, match="no text classifier"):
        gate_for(pipeline_of(network.bert, tokenizer, "feature-extraction"))


@pytest.mark.parametrize("options", [{}, {"multi_label": True}, {"hypothesis_template": "it was the {}"}])
def test_a_zero_shot_pipeline_has_its_own_labels_and_scores(options):
    pipe = zero_shot(candidate_labels=TOPICS, **options)
    gate = gate_for(pipe)
    expected = [[each["scores"][each["labels"].index(topic)] for topic in TOPICS] for each in pipe(TEXTS)]
    assert gate.predict(TEXTS) == pytest.approx(np.array(expected), abs=1e-6)
    assert (gate.model.classes, gate.model.multi_label) == (TOPICS, "multi_label" in options)


def test_a_wrapper_is_told_that_it_takes_no_other_columns():
    row, settings = {"text": "a good film", "price": 3}, {"data.context_columns": "price", "model.classes": TOPICS}
    with pytest.raises(InputError, match="takes only texts"):
        first_record(zero_shot(), row, **settings)


def test_a_zero_shot_text_must_fit_beside_its_hypothesis():
    pipe = zero_shot(hypothesis_template="it was the {}")
    pipe.tokenizer.model_max_length = 16
    record = first_record(pipe, LONG, "random", **{"model.classes": TOPICS[:2]})
    assert record["text"].split() == LONG.split()[:9]
    assert record["probability"] == pytest.approx(pipe(LONG, TOPICS[:2])["scores"][0], abs=1e-6)


def test_a_zero_shot_pipeline_with_one_label_or_none():
    pipe = zero_shot()
    gate = gate_for(pipe, classes=["plot"])
    assert gate.model.classes == ["not plot", "plot"]
    assert gate.predict(TEXTS[:1])[0, 1] == pytest.approx(pipe(TEXTS[0], ["plot"])["scores"][0], abs=1e-6)
    with pytest.raises(InputError, match="needs its labels"):
        gate_for(pipe)


@pytest.mark.parametrize("style", ["bert", "gpt2"])
def test_the_users_own_special_tokens_are_tokens(tmp_path, style):
    tokenizer = tiny_tokenizer(style)
    tokenizer.add_special_tokens({"additional_special_tokens": ["[USER]", "<url>"]})
    parts, texts = build(style, tokenizer=tokenizer), ["[USER] liked it <url>", "good[USER]bad"]
    expected = served(pipeline_of(*parts), texts)
    for given in (save(tmp_path, *parts), parts, pipeline_of(*parts)):
        gate = pickle.loads(pickle.dumps(gate_for(given)))
        assert gate.predict(texts) == pytest.approx(expected, abs=1e-5)
    document = Document.of(texts[0])
    without_liked = gate.corrupted(document, np.array([[word == "liked" for word in document.words]]), "delete")
    assert without_liked == pytest.approx(served(pipeline_of(*parts), ["[USER] it <url>"]), abs=1e-5)
    splitting = pipeline_of(*parts, split_special_tokens=True)
    assert gate_for(splitting).predict(texts) == pytest.approx(served(splitting, texts), abs=1e-5)
    assert not np.allclose(served(splitting, texts), expected, atol=1e-3)
