import json

import numpy as np
import pytest
import torch
from scipy.special import expit
from toys import KINDS, gate_for, tiny_checkpoint
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from auditkit import InputError
from auditkit.acceleration import choose_device
from auditkit.document import Document
from auditkit.models.packed import PackedPass

TEXTS = ["a good film", "the plot was unbelievably dull, but I liked it", "awful", "the cast is great"]
DOCUMENT = Document.of("a good but unbelievably slow film")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {kind: tiny_checkpoint(tmp_path_factory.mktemp(kind), kind, labels=3) for kind in KINDS}


@pytest.fixture(scope="module")
def bert(folders):
    return gate_for(folders["bert"])


def load(folder):
    return AutoModelForSequenceClassification.from_pretrained(folder).eval(), AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def stock(network, **inputs):
    return network(**inputs).logits.softmax(-1)[0].numpy()


@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_match_transformers(folders, kind):
    network, tokenizer = load(folders[kind])
    gate = gate_for(folders[kind])
    assert gate.model.batching == ("padded right" if kind == "gpt2" else "packed")
    expected = [stock(network, **tokenizer(text, return_tensors="pt")) for text in TEXTS]
    assert gate.predict(TEXTS) == pytest.approx(np.array(expected), abs=1e-5)
    assert gate.predict([""]).sum() == pytest.approx(1)


@pytest.mark.parametrize("kind", KINDS)
def test_zero_touches_only_the_units_word_embeddings(folders, kind):
    network, tokenizer = load(folders[kind])
    encoded = tokenizer(DOCUMENT.text, return_tensors="pt", return_offsets_mapping=True)
    unit = DOCUMENT.units[3]
    starts, ends = encoded["offset_mapping"][0].T
    pieces = (starts < unit.end) & (ends > unit.start)
    assert pieces.sum() > 1
    embeddings = network.get_input_embeddings()(encoded["input_ids"]).detach()
    embeddings[0, pieces] = 0
    gate, mask = gate_for(folders[kind]), np.arange(len(DOCUMENT))[None] == 3
    assert gate.corrupted(DOCUMENT, mask, "zero")[0] == pytest.approx(
        stock(network, inputs_embeds=embeddings), abs=1e-5
    )
    if kind == "gpt2":
        assert (gate.model.corruptions, gate.model.verdict_corruption) == (("zero", "delete"), "delete")
    else:
        ids = encoded["input_ids"].masked_fill(pieces, tokenizer.mask_token_id)
        assert gate.corrupted(DOCUMENT, mask, "mask")[0] == pytest.approx(stock(network, input_ids=ids), abs=1e-5)


def test_an_answer_does_not_depend_on_its_batch(bert):
    masks = np.random.default_rng(0).random((40, len(DOCUMENT))) < 0.5
    together = bert.corrupted(DOCUMENT, masks, "delete")
    for mask, row in zip(masks, together, strict=True):
        bert.forget()
        assert bert.corrupted(DOCUMENT, mask[None], "delete")[0] == pytest.approx(row, abs=1e-6)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_a_pair_has_real_segments(folders, kind):
    network, tokenizer = load(folders[kind])
    gate, pair = gate_for(folders[kind], pairs=True), Document.of(("It rained", "I got wet"))
    without = gate.corrupted(pair, np.array([[False] * 5, [False, True, True, False, False]]), "delete")
    expected = [
        stock(network, **tokenizer(*fields, return_tensors="pt")) for fields in (pair.fields, ("It", "got wet"))
    ]
    assert without == pytest.approx(np.array(expected), abs=1e-5)
    assert gate.model.tokens.of(pair).incidence.any(axis=1).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_text_is_cut_at_a_words_end(folders, kind):
    model = gate_for(folders[kind]).model
    cut = model.fit(Document.of("fine " * 600 + "terrible"))
    assert cut.words == ["fine"] * (128 if kind == "gpt2" else 126)
    assert model.fit(cut) is cut
    assert model.run(model.encode([cut.text])).sum() == pytest.approx(1)


def test_a_long_pair_loses_the_end_of_its_longer_field(bert):
    first, second = bert.model.fit(Document.of(("fine " * 300, "a good film"))).fields
    assert (len(first.split()), second) == (122, "a good film")


def test_token_units_are_spans_of_the_text(folders):
    document = Document.of("naïve  goodish 😡")
    for kind in ("bert", "gpt2"):
        pieces = document.with_spans(gate_for(folders[kind]).model.token_spans(document))
        assert "".join(pieces.words) == "naïvegoodish😡"
        assert len(pieces) > len(document)


def test_a_wrong_shortcut_is_caught_at_loading(folders, monkeypatch):
    monkeypatch.setattr(PackedPass, "logits", lambda *arguments: torch.zeros(len(arguments[-1]), 3))
    gate = gate_for(folders["bert"])
    network, tokenizer = load(folders["bert"])
    assert gate.model.batching == "padded right"
    assert gate.predict(TEXTS)[0] == pytest.approx(stock(network, **tokenizer(TEXTS[0], return_tensors="pt")), abs=1e-5)


@pytest.mark.parametrize("is_deeper", [False, True])
def test_a_head_of_the_users_own_is_audited(folders, is_deeper):
    network, tokenizer = load(folders["bert"])
    width = network.config.hidden_size
    layers = [torch.nn.Linear(width, width), torch.nn.ReLU()] if is_deeper else [torch.nn.Dropout()]
    network.classifier = torch.nn.Sequential(*layers, network.classifier).eval()
    expected = [stock(network, **tokenizer(text, return_tensors="pt")) for text in TEXTS]
    assert gate_for((network, tokenizer)).predict(TEXTS) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_batch_that_runs_out_of_memory_is_halved(folders, monkeypatch):
    gate, real = gate_for(folders["bert"]), PackedPass.logits
    expected = gate.predict(TEXTS)

    def cramped(*arguments):
        if len(arguments[-1]) > 1:
            raise torch.OutOfMemoryError
        return real(*arguments)

    monkeypatch.setattr(PackedPass, "logits", cramped)
    gate.forget()
    assert gate.predict(TEXTS) == pytest.approx(expected, abs=1e-6)


def test_a_gpu_is_used_when_present(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        torch, "zeros", lambda _size, device: torch.empty(1, device="meta" if device == "cuda" else "cpu")
    )
    assert choose_device("auto").type == "meta"


def test_a_single_logit_is_two_classes_or_a_value(tmp_path):
    folder = tiny_checkpoint(tmp_path, "bert", labels=1)
    network, tokenizer = load(folder)
    logit = network(**tokenizer("good", return_tensors="pt")).logits.item()
    assert gate_for(folder).predict(["good"])[0] == pytest.approx(expit([-logit, logit]), abs=1e-5)
    regressor = gate_for(folder, output="regression")
    assert regressor.model.regression
    assert regressor.predict(["good"])[0] == pytest.approx([logit], abs=1e-5)


def test_objects_give_the_same_answers_as_their_folder(folders, bert):
    network, tokenizer = load(folders["bert"])
    for given_model in (
        (network, tokenizer),
        pipeline("text-classification", network, tokenizer=tokenizer, device="cpu"),
    ):
        gate = gate_for(given_model)
        assert gate.predict(TEXTS) == pytest.approx(bert.predict(TEXTS))
        assert gate.model.sha256 == bert.model.sha256
    with pytest.raises(InputError, match=r"\(model, tokenizer\)"):
        gate_for(network)


def test_two_fine_tunes_differ_in_their_hash(tmp_path, bert):
    assert gate_for(tiny_checkpoint(tmp_path, "bert", labels=3, seed=1)).model.sha256 != bert.model.sha256


def test_a_checkpoint_without_a_trained_head_is_refused(tmp_path):
    folder = tiny_checkpoint(tmp_path, "bert")
    AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(InputError, match="no trained classification head"):
        gate_for(folder)


def test_several_regression_outputs_are_refused(tmp_path):
    with pytest.raises(InputError, match="3 regression outputs"):
        gate_for(tiny_checkpoint(tmp_path, "bert", labels=3, problem_type="regression"))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_folder_as_transformers_5_saves_it_loads(tmp_path):
    folder = tiny_checkpoint(tmp_path, "roberta")
    expected = gate_for(folder).predict(TEXTS)
    (folder / "special_tokens_map.json").unlink(missing_ok=True)
    edit_json(folder / "tokenizer_config.json", tokenizer_class="TokenizersBackend", extra_special_tokens=["<mask>"])
    gate = gate_for(folder)
    assert gate.predict(TEXTS) == pytest.approx(expected)
    assert "mask" in gate.model.corruptions


def test_remote_code_runs_only_on_request(tmp_path):
    folder, trace = tiny_checkpoint(tmp_path / "own", "bert"), tmp_path / "ran"
    (folder / "own.py").write_text(
        "import pathlib\nfrom transformers import BertConfig, BertForSequenceClassification\n"
        f"pathlib.Path({str(trace)!r}).touch()\n"
        "class OwnConfig(BertConfig):\n    model_type = 'own'\n"
        "class Own(BertForSequenceClassification):\n    config_class = OwnConfig\n"
    )
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForSequenceClassification": "own.Own"}
    edit_json(folder / "config.json", model_type="own", auto_map=classes)
    with pytest.raises(InputError, match=r"model\.trust_remote_code=true"):
        gate_for(folder)
    assert not trace.exists()
    assert gate_for(folder, trust_remote_code=True).predict(TEXTS).shape == (4, 2)
    assert trace.exists()


def test_unloadable_folders_are_named(tmp_path):
    for name, message in ((tmp_path / "none", "does not exist"), (tmp_path, "no config.json")):
        with pytest.raises(InputError, match=message):
            gate_for(name)
    for file in tiny_checkpoint(tmp_path / "bare", "bert").glob("*token*"):
        file.unlink()
    with pytest.raises(InputError, match="Cannot load the model"):
        gate_for(tmp_path / "bare")
    (tiny_checkpoint(tmp_path, "bert") / "model.safetensors").write_bytes(b"torn")
    with pytest.raises(InputError, match="Cannot load the model"):
        gate_for(tmp_path)
