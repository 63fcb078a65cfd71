"""Models from PEFT, SetFit, sentence-transformers, TextAttack and scikit-learn, against those libraries."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import joblib
import numpy as np
import peft
import pytest
import torch
from networks import LONG, TEXTS, build, pipeline_of, probabilities_of, save
from scipy.special import softmax
from sentence_transformers import CrossEncoder, SentenceTransformer
from setfit import SetFitHead, SetFitModel
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from toys import VOCABULARY, gate_for
from transformers import AutoModelForSequenceClassification, BertTokenizer

import auditkit
import auditkit.attack
from auditkit import InputError
from auditkit.document import Document

PAIRS = [(text, "i liked it") for text in TEXTS]
TAGS = np.array([[1, 0, 1], [0, 1, 1], [0, 1, 0], [1, 0, 0]])
FROM_5 = Path(__file__).parents[1] / "fixtures" / "transformers-5"


def train_adapter(folder, kind, config, new_tokens=()):
    """The base has no head, and the adapter's folder has no config.json, as PEFT leaves them."""
    network, tokenizer = build(kind, labels=2)
    base = save(folder / "base", network.base_model, tokenizer)
    network = AutoModelForSequenceClassification.from_pretrained(base, num_labels=4)
    if tokenizer.add_tokens(list(new_tokens)):
        network.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        tokenizer.save_pretrained(folder / "adapter")
    adapted = peft.get_peft_model(network, config).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.3, generator=torch.Generator().manual_seed(parameter.numel()))
    adapted.save_pretrained(folder / "adapter")
    return adapted, tokenizer


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("kind", "config", "new_tokens"),
    [
        ("bert", peft.LoraConfig(task_type="SEQ_CLS"), ()),
        ("bert", peft.LoraConfig(task_type="SEQ_CLS", use_dora=True), ("unbelievably",)),
        ("distilbert", peft.LoraConfig(task_type="SEQ_CLS", target_modules=["q_lin"]), ()),
        ("llama", peft.LoraConfig(task_type="SEQ_CLS"), ()),
        ("bert", peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=3), ()),
    ],
)
def test_an_adapter_with_its_trained_head(tmp_path, kind, config, new_tokens):
    parts = train_adapter(tmp_path, kind, config, new_tokens)
    expected = probabilities_of(*parts)
    for given in (tmp_path / "adapter", parts):
        gate = gate_for(given)
        assert gate.predict(TEXTS) == pytest.approx(expected, abs=1e-4)
        assert "zero" in gate.model.corruptions
        assert gate.predict([gate.model.fit(Document.of(LONG * 4)).text]).shape == (1, 4)


def test_an_adapter_that_cannot_be_the_trained_model_is_refused(tmp_path, monkeypatch):
    train_adapter(tmp_path, "bert", peft.LoraConfig())
    with pytest.raises(InputError, match=r"classifier\.bias.*would be random.*modules_to_save"):
        gate_for(tmp_path / "adapter")
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(InputError, match="base_model_name_or_path"):
        gate_for(tmp_path / "adapter")
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match=r"pip install peft$"):
        gate_for(tmp_path / "adapter")


@pytest.fixture(scope="module")
def body(tmp_path_factory):
    network, tokenizer = build()
    body = SentenceTransformer(str(save(tmp_path_factory.mktemp("body"), network.bert, tokenizer)), device="cpu")
    body.max_seq_length = 16
    return body


@pytest.mark.parametrize(
    ("targets", "classes"), [([0, 1, 1, 0], ["up", "down"]), (["up", "down", "down", "up"], ["down", "up"])]
)
def test_setfit_with_named_labels(tmp_path, body, targets, classes):
    model = SetFitModel(body, LogisticRegression().fit(body.encode(TEXTS), targets), labels=["up", "down"])
    model.save_pretrained(tmp_path / "model")
    for given in (model, tmp_path / "model"):
        gate = gate_for(given)
        assert gate.model.classes == classes
        assert [classes[at] for at in gate.predict(TEXTS).argmax(axis=1)] == list(model.predict(TEXTS))
    rows = [{"text": LONG, "label": "up"}]
    (record,) = auditkit.audit(rows, model, "occlusion", attack="none", out=tmp_path / "run").records
    assert (record["label"], record["text"].split()) == (classes.index("up"), LONG.split()[:14])
    assert record["probability"] == pytest.approx(model.predict_proba([LONG]).max().item(), abs=1e-5)


def test_setfit_with_several_labels_a_text(body):
    per_label = MultiOutputClassifier(LogisticRegression()).fit(body.encode(TEXTS), TAGS)
    for head in (per_label, SetFitHead(16, 3, multitarget=True, device="cpu")):
        model = SetFitModel(body, head, labels=["a", "b", "c"])
        gate, own = gate_for(model, label="b"), model.predict_proba(TEXTS, as_numpy=True)
        assert (gate.model.multi_label, gate.model.label) == (True, 1)
        assert gate.predict(TEXTS) == pytest.approx(own[..., 1] if head is per_label else own, abs=1e-5)


@pytest.mark.parametrize(
    ("labels", "activation", "read"),
    [
        (1, None, lambda scores: np.column_stack([1 - scores, scores])),
        (1, torch.nn.Identity(), lambda scores: scores[:, None]),
        (3, None, lambda scores: softmax(scores, axis=1)),
        (3, torch.nn.Sigmoid(), lambda scores: scores),
        (3, torch.nn.Softmax(dim=1), lambda scores: scores),
    ],
)
def test_a_cross_encoder(tmp_path, labels, activation, read):
    folder = save(tmp_path, *build(labels=labels))
    encoder = CrossEncoder(str(folder), max_length=32, activation_fn=activation, device="cpu")
    gate, long = gate_for(encoder, pairs=True), (LONG, "i liked it")
    fitted = gate.model.fit(Document.of(long)).fields
    assert gate.predict([*PAIRS, fitted]) == pytest.approx(read(encoder.predict([*PAIRS, long])), abs=1e-5)
    assert ("mask" in gate.model.corruptions) != isinstance(activation, torch.nn.Softmax)
    with pytest.raises(InputError, match=r"data\.pair_column"):
        gate_for(encoder)


def test_textattacks_hugging_face_wrapper():
    from textattack.models.wrappers import HuggingFaceModelWrapper

    network, tokenizer = build()
    tokenizer.model_max_length = 32
    wrapper = HuggingFaceModelWrapper(network, tokenizer)
    gate = gate_for(wrapper)
    texts = [*TEXTS, gate.model.fit(Document.of(LONG)).text]
    assert gate.predict(texts) == pytest.approx(wrapper([*TEXTS, LONG]).softmax(1).numpy(), abs=1e-5)
    assert (gate.model.notices, tokenizer.model_max_length) == ([], 32)


@pytest.mark.parametrize("kind", ["LSTMForClassification", "WordCNNForClassification"])
def test_textattacks_own_models(tmp_path, monkeypatch, kind):
    from textattack.models import helpers, wrappers

    # TextAttack's tokenizer reads its vocabulary from a file that it has not flushed, so a small one is lost.
    words = [*sorted(set(VOCABULARY.split())), *(f"word{number}" for number in range(2000))]
    np.save(tmp_path / "glove.wordlist.npy", words)
    np.save(tmp_path / "glove.6B.200d.mat.npy", np.random.default_rng(0).normal(size=(len(words), 8)))
    monkeypatch.setattr("textattack.shared.utils.download_from_s3", lambda _name: str(tmp_path))
    network = getattr(helpers, kind)(hidden_size=8, max_seq_length=12)
    wrapper = wrappers.PyTorchModelWrapper(network.eval(), network.tokenizer)
    (record,) = auditkit.audit([LONG], wrapper, "occlusion", attack="none", out=tmp_path / "run").records
    assert (record["text"].split(), list(record["faithfulness"])) == (LONG.split()[:12], ["delete"])
    assert record["probability"] == pytest.approx(softmax(wrapper([LONG])).max(), abs=1e-6)
    settings = {"attack.encoder": "none", "attack.language_model": "none"}
    attack = auditkit.attack.XAIFooler.build(wrapper, "occlusion", settings=settings)
    assert attack.goal_function.model(TEXTS) == pytest.approx(softmax(wrapper(TEXTS), axis=1), abs=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LogisticRegression()),
        ClassifierChain(LogisticRegression()),
        RandomForestClassifier(5, random_state=0),
    ],
)
@pytest.mark.parametrize("labels", [2, 3])
def test_scikit_learn_with_several_labels_a_text(estimator, labels):
    """The first two labels exclude each other, so their scores sum to 1 and the probe cannot tell."""
    model = make_pipeline(CountVectorizer(), estimator).fit(TEXTS, TAGS[:, :labels])
    own = model.predict_proba(TEXTS)
    own = np.column_stack([table[:, 1] for table in own]) if isinstance(own, list) else own
    for given in (model, model.predict_proba):
        gate = gate_for(given)
        assert (gate.model.multi_label, gate.model.classes) == (True, ["0", "1", "2"][:labels])
        assert gate.predict(TEXTS) == pytest.approx(own)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_multi_label_estimator_inside_a_search_and_its_bare_labels():
    rows, tags = TEXTS * 2, np.tile(TAGS[:, :2], (2, 1))
    network = make_pipeline(CountVectorizer(), MLPClassifier(4, solver="lbfgs", random_state=0))
    search = GridSearchCV(network, {"mlpclassifier__alpha": [1e-4]}, cv=2).fit(rows, tags)
    gate = gate_for(search)
    assert gate.model.multi_label
    assert gate.predict(TEXTS) == pytest.approx(search.predict_proba(TEXTS))
    with pytest.raises(InputError):
        gate_for(make_pipeline(CountVectorizer(), OneVsRestClassifier(LogisticRegression())).fit(TEXTS, TAGS).predict)


def test_slow_tokenizers_are_served_through_their_wrappers(tmp_path):
    from textattack.models.wrappers import HuggingFaceModelWrapper

    network, fast = build()
    (tmp_path / "vocab.txt").write_text("\n".join(fast.convert_ids_to_tokens(range(len(fast)))))
    slow = BertTokenizer(tmp_path / "vocab.txt", model_max_length=16)
    for given in (HuggingFaceModelWrapper(network, slow), pipeline_of(network, slow, truncation=True)):
        gate = gate_for(given)
        assert gate.predict(TEXTS[:1]) == pytest.approx(probabilities_of(network, fast, TEXTS[:1]), abs=1e-5)
        assert len(gate.model.fit(Document.of(LONG))) == 14


def test_outputs_that_never_varied_or_have_more_classes():
    model = make_pipeline(CountVectorizer(), RandomForestClassifier(5, random_state=0))
    model.fit(TEXTS, [[1, 0, 1], [0, 0, 1], [0, 0, 1], [1, 0, 1]])
    assert gate_for(model).predict(TEXTS)[:, 1:].tolist() == [[0, 1]] * 4
    with pytest.raises(InputError, match="2 choices, each among its own classes"):
        gate_for(model.fit(TEXTS, [[0, 0], [1, 1], [2, 0], [0, 1]]))


@pytest.mark.parametrize("name", ["model.joblib", "model.pkl"])
def test_a_saved_estimator(tmp_path, name):
    model, path = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, list("abba")), tmp_path / name
    joblib.dump(model, path, compress=3) if path.suffix == ".joblib" else path.write_bytes(pickle.dumps(model))
    gate = gate_for(path)
    assert gate.predict(TEXTS) == pytest.approx(model.predict_proba(TEXTS))
    assert gate.model.classes == ["a", "b"]
    # No probe holds this word, so only the file shows the change.
    model[1].coef_[0, model[0].vocabulary_["cast"]] += 1
    joblib.dump(model, path)
    assert gate_for(path).model.sha256 != gate.model.sha256
    path.write_bytes(b"cno_such_module\nclean\n.")
    with pytest.raises(InputError, match=r"no_such_module.*file\.py:name"):
        gate_for(path)
    with pytest.raises(InputError, match="does not exist"):
        gate_for(tmp_path / "other.joblib")


@pytest.mark.parametrize("kind", ["llama", "qwen2", "gpt_neox", "modernbert", "gemma3_text"])
def test_a_folder_from_transformers_5_keeps_its_rotary_settings(kind):
    record = json.loads((FROM_5 / "scores.json").read_text())
    assert gate_for(FROM_5 / kind).predict(record["texts"]) == pytest.approx(np.array(record["scores"][kind]), abs=1e-5)


def test_rotary_settings_that_cannot_be_expressed_are_refused(tmp_path):
    path = shutil.copytree(FROM_5 / "modernbert", tmp_path / "model") / "config.json"
    config = json.loads(path.read_text())
    config["rope_parameters"]["sliding_attention"] |= {"rope_type": "linear", "factor": 2.0}
    path.write_text(json.dumps(config))
    with pytest.raises(InputError, match=r"saved by transformers 5.*rope_parameters"):
        gate_for(path.parent)
