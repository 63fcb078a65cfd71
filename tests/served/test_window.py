"""Servers that read only the start or the end of a long text."""

import numpy as np
import pytest
from functions import Linear
from hypothesis import given
from hypothesis import strategies as st
from servers import Server, classifier, openai, text_embeddings_inference

import auditkit
from auditkit.document import Document
from auditkit.models.loading import load_model
from auditkit.models.served.window import Window
from auditkit.settings.model import ModelSettings

LONG = "good film with one two three four five awful terrible and then some more"


def truncating(predict, words, side=1):
    return lambda texts: predict([" ".join(text.split()[::side][:words][::side]) for text in texts])


def sensitive(texts):
    """As in a network, every word and its place move the answer."""
    totals = [sum(np.sin(at + sum(word.encode())) for at, word in enumerate(text.split())) for text in texts]
    positive = 0.5 + 0.4 * np.sin(totals)
    return np.stack([1 - positive, positive], axis=1)


@pytest.mark.parametrize("settings", [{}, {"model.max_tokens": 8}, {"model.max_tokens": 12}])
def test_deleting_a_word_brings_no_unread_word_into_view(serve, settings):
    url = serve(classifier(truncating(Linear(), 8))).url
    (record,) = auditkit.audit([LONG], url, "occlusion", attack="none", settings=settings, progress=False).records
    assert (record["text"], record["truncated"]) == ("good film with one two three four five", True)
    assert [unit["text"] for unit in record["explanation"] if unit["weight"]] == ["good"]
    assert record["probability"] == pytest.approx(truncating(Linear(), 8)([LONG])[0, 1])


@given(st.integers(7, 30), st.integers(1, 40), st.sampled_from([1, -1]))
def test_the_part_is_exactly_what_a_network_reads(limit, length, side):
    words = [f"word{number}" for number in range(length)]
    part = Window(noise=0).fit(Document.of(" ".join(words)), truncating(sensitive, limit, side))
    assert part.text.split() == words[::side][:limit][::side]


@given(st.lists(st.sampled_from(["good", "dull", "film", "the", "!"]), min_size=1, max_size=40))
def test_a_server_that_reads_everything_gets_everything(words):
    document = Document.of(" ".join(words))
    assert Window(noise=0).fit(document, Linear()) is document


def test_one_probe_serves_all_texts_that_are_no_longer():
    window, model = Window(noise=0), Linear()
    for text in (LONG, LONG[:40], f"{LONG} too"):
        window.fit(Document.of(text), model)
    assert len(model.batches) == 1


def test_a_real_tokenizer_decides_where_the_text_ends():
    from tokenizers import Tokenizer, models, pre_tokenizers

    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "the": 1, "un": 2, "##tidy": 3, "room": 4}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.enable_truncation(9)

    def predict(texts):
        return sensitive([" ".join(tokenizer.encode(text).tokens) for text in texts])

    with Server(classifier(predict)) as server:
        model = load_model(ModelSettings(name=server.url, max_tokens=9))
        assert model.fit(Document.of("untidy room " * 9)).text == "untidy room untidy room untidy room"


def test_the_end_is_kept_where_the_server_keeps_it(serve):
    model = load_model(ModelSettings(name=serve(classifier(truncating(sensitive, 8, -1))).url, max_tokens=10))
    assert model.fit(Document.of(LONG)).text == "four five awful terrible and then some more"
    assert model.cut.keeps_end


def test_a_server_that_refuses_the_probe_for_its_length_still_gets_the_whole_text(serve):
    model = load_model(ModelSettings(name=serve(text_embeddings_inference(Linear(), most_words=20)).url))
    assert model.fit(Document.of(LONG)).text == LONG


def test_the_users_limit_holds_for_pairs_and_prompts_too(serve):
    pairs = load_model(ModelSettings(name=serve(text_embeddings_inference(Linear())).url, max_tokens=8), pairs=True)
    assert pairs.fit(Document.of((LONG, LONG))).fields == ("good film with one", "good film with one")
    server = serve(openai(lambda _: [("yes", -1), ("no", -2)]))
    chat = load_model(ModelSettings(name=server.url, prompt="{text}", classes="no,yes", max_tokens=2))
    assert chat.fit(Document.of(LONG)).text == "good film"
