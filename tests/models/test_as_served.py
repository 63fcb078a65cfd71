"""The probability in a record, and on a deletion curve, is what the user's own object returns for that text."""

import pickle
import random
import re
from functools import cache
from pathlib import Path

import fasttext
import numpy as np
import pytest
import spacy
from functions import Linear
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import build, pipeline_of, served
from spacy.training import Example
from toys import gate_for

import auditkit
from auditkit import InputError
from auditkit.document import Document
from auditkit.models.order import check_class_order

PIECES = [
    *("good", "dull", "didn't", "café", "Привет", "अच्छी", "好像", "です", "😡", "1,2", "...", "!", "-", "€", "\u200b"),
    *("[SEP]", "[MASK]", "[PAD]", "[CLS]", "</s>", "<pad>", "<mask>", "<|endoftext|>", "\n", "\u00a0", *" " * 8),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "a " + "".join(pieces))


@cache
def pipeline_and_gate(kind):
    pipe = pipeline_of(*build(kind))
    return pipe, pickle.loads(pickle.dumps(gate_for(pipe)))


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2", "electra"])
@settings(max_examples=30)
@given(TEXTS, st.integers(0, 2**20))
def test_a_network_scores_any_text_and_its_deletions_as_its_pipeline_does(kind, text, bits):
    pipe, gate = pipeline_and_gate(kind)
    document = Document.of(text)
    masks = np.array([[False] * len(document), [bool(2 * bits >> at & 1) for at in range(len(document))]])
    expected = served(pipe, [document.without(mask) for mask in masks])
    assert gate.corrupted(document, masks, "delete") == pytest.approx(expected, abs=1e-5)


def records_of(rows, model, tmp_path):
    return auditkit.audit(rows, model, "occlusion", attack="none", out=tmp_path / "run").records


def test_a_special_token_in_a_text_is_one_unit_and_is_read_as_served(tmp_path):
    pipe, text = pipeline_and_gate("bert")[0], "the plot is thin [SEP] but the cast is good"
    (record,) = records_of([text], pipe, tmp_path)
    assert record["probability"] == pytest.approx(served(pipe, [text]).max(), abs=1e-6)
    assert "[SEP]" in [unit["text"] for unit in record["explanation"]]


CUES = {"billing": "invoice", "outage": "offline", "praise": "thanks"}


def tickets(count):
    generator, filler = random.Random(0), ["the", "my", "page", "site", "today", "again", "please", "team"]
    labels = [list(CUES)[number % 3] for number in range(count)]
    return [
        {"text": " ".join(generator.sample([*generator.sample(filler, 4), CUES[label]], 5)), "label": label}
        for label in labels
    ]


def train_fasttext(folder):
    path = folder / "train.txt"
    path.write_text("".join(f"__label__{row['label']} {row['text']}\n" for row in tickets(90)))
    # With fewer than ten threads, fastText leaves some of its first weights unset.
    return fasttext.train_supervised(str(path), epoch=20, lr=1.0, thread=10, verbose=0)


def train_spacy():
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    bag = {"@architectures": "spacy.TextCatBOW.v3", "exclusive_classes": True, "ngram_size": 1, "length": 4096}
    nlp.add_pipe("textcat", config={"model": bag | {"no_output_layer": False}})
    answers = [(row["text"], {"cats": {name: name == row["label"] for name in CUES}}) for row in tickets(30)]
    examples = [Example.from_dict(nlp.make_doc(text), answer) for text, answer in answers]
    optimiser = nlp.initialize(lambda: examples)
    optimiser.learn_rate = 0.1
    for _ in range(20):
        nlp.update(examples, sgd=optimiser)
    return nlp


@pytest.fixture(scope="module")
def fasttext_model(tmp_path_factory):
    return train_fasttext(tmp_path_factory.mktemp("fasttext"))


def test_the_manuals_lines_audit_fasttext_and_spacy_with_their_own_scores(fasttext_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "models.md").read_text()
    Path("scorers.py").write_text(re.search(r"# scorers\.py\n(.*?)```", page, re.DOTALL)[1])
    nlp = train_spacy()
    nlp.to_disk("tickets-textcat")
    fasttext_model.save_model("tickets.bin")
    rows = tickets(3)
    own = {
        "by_fasttext": [min(1, fasttext_model.predict([row["text"]])[1][0][0]) for row in rows],
        "by_spacy": [max(nlp(row["text"]).cats.values()) for row in rows],
    }
    for name, scores in own.items():
        records = records_of(rows, f"scorers.py:{name}", tmp_path / name)
        assert [record["probability"] for record in records] == pytest.approx(scores, abs=1e-6)
        assert [record["prediction"] for record in records] == [record["label"] for record in records] == [0, 1, 2]
        assert [record["explanation"][0]["text"] for record in records] == list(CUES.values())


def steps(texts):
    return np.array([[0.05, 0.95] if "offline" in text else [0.7, 0.3] for text in texts])


REVIEWS = ["a good story", "a dull story", "wonderful", "awful"]


@pytest.mark.parametrize(
    "spoil", [np.sort, lambda rows: -np.sort(-rows), lambda rows: rows.max(axis=1)], ids=["rising", "falling", "top"]
)
def test_rows_that_are_sorted_by_size_are_refused(spoil):
    with pytest.raises(InputError, match="sorted by size"):
        check_class_order(gate_for(lambda texts: spoil(Linear()(texts))), REVIEWS[:1])
    check_class_order(gate_for(lambda texts: spoil(Linear()(texts)), output="probabilities"), REVIEWS)


def test_fasttexts_scores_without_their_labels_are_refused(fasttext_model, tmp_path):
    def predict(texts):
        return fasttext_model.predict(texts, k=-1)[1]

    with pytest.raises(InputError, match="sorted by size"):
        records_of([row["text"] for row in tickets(6)], predict, tmp_path)
    with pytest.raises(InputError, match="sorted by size"):
        auditkit.explain("the invoice page is offline", predict)


def test_the_labels_show_sorted_rows_where_no_texts_cancel_out():
    gate = gate_for(lambda texts: -np.sort(-steps(texts)))
    with pytest.raises(InputError, match="sorted by size"):
        check_class_order(gate, ["offline", "site offline", "offline again", "fine"], [1, 1, 1, 0])


@pytest.mark.parametrize("seed", range(20))
def test_a_model_of_a_rare_class_is_not_taken_for_sorted(seed):
    generator = np.random.default_rng(seed)
    weights = {f"w{number}": generator.normal(0, 0.7) for number in range(30)}
    texts = [" ".join(generator.choice(list(weights), 6)) for _ in range(12)]
    model = Linear(weights, bias=-3 - seed / 4)
    scores = model(texts)[:, 1]
    assert check_class_order(gate_for(model), texts, (scores > np.median(scores)).astype(int).tolist()) is None


def test_a_model_that_has_shown_its_order_is_asked_nothing():
    model = Linear()
    gate = gate_for(model)
    model.batches.clear()
    check_class_order(gate, REVIEWS)
    assert not model.seen
