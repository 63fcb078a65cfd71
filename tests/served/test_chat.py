"""OpenAI-compatible servers, which classify by a prompt."""

import math
import re
import threading

import numpy as np
import pytest
from functions import Linear
from servers import Reply, flaky, openai

import auditkit
from auditkit import InputError
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model
from auditkit.settings.model import ModelSettings

ASKED = {"prompt": "Review: {text}\nSentiment:", "classes": "negative,positive"}


def gate_for(url, pairs=False, **settings):
    return Gate(load_model(ModelSettings(name=url, **ASKED | settings), pairs=pairs))


def always(chances):
    return openai(lambda _: [(token, math.log(chance)) for token, chance in chances.items()])


def linear(asked):
    """Each label's chance is spread over two spellings, beside a token that is no label."""
    no, yes = Linear()([asked if isinstance(asked, str) else asked[-1]["content"]])[0]
    chances = {"I": 0.2, " positive": 0.5 * yes, "Pos": 0.3 * yes, "ĠNegative": 0.7 * no, "neg": 0.1 * no}
    return [(token, math.log(chance)) for token, chance in chances.items()]


@pytest.mark.parametrize(
    ("given", "reached"),
    [
        ("", "/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/v1/chat/completions?api-version=1", "/v1/chat/completions?api-version=1"),
        ("/v1/completions", "/v1/completions"),
    ],
)
def test_a_labels_spellings_add_up_at_either_address(serve, given, reached):
    server, texts = serve(flaky(openai(linear))), ["a good story", "dull", ""]
    assert np.allclose(gate_for(server.url + given).predict(texts), Linear()(texts))
    assert {request.path for request in server.requests} == {reached}


def test_the_request_holds_the_document_as_it_is(serve):
    server = serve(openai(linear))
    settings = {"prompt": '{text} | {pair} {"as": "JSON"}', "system_prompt": "Be brief.", "served_name": "small"}
    gate_for(server.url, pairs=True, body={"top_logprobs": 5}, **settings).predict(
        [(r"{pair} \1 {0}", "{text} \ud800")]
    )
    assert server.requests[-1].body == {
        "model": "small",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": '{pair} \\1 {0} | {text} \ud800 {"as": "JSON"}'},
        ],
        **{"logprobs": True, "top_logprobs": 5, "max_tokens": 1, "temperature": 1},
    }


def test_an_unlisted_label_gets_the_last_listed_chance(serve):
    gate = gate_for(serve(always({"positive": 0.9, "The": 0.06, "It": 0.01})).url)
    assert gate.predict(["a"])[0] == pytest.approx([0.01 / 0.91, 0.9 / 0.91])


@pytest.mark.parametrize(
    ("answer", "settings", "message"),
    [
        (openai(linear), {"prompt": "No place for it"}, r"needs model\.prompt, with \{text\}"),
        (openai(linear), {"prompt": None}, r"needs model\.prompt"),
        (openai(linear), {"classes": None}, r"model\.classes"),
        (openai(linear), {"classes": "very bad,very good"}, "begin alike"),
        (always({"ne": 0.9, "neg": 0.1}), {"classes": "negative,neutral"}, "begin alike"),
        (always({"<think>": 0.9, "Okay": 0.1}), {}, "answers begin with '<think>'"),
        (openai(lambda asked: [("The", -1), ("positive" if "good" in str(asked) else "A", -2)]), {}, "with 'The'"),
        (openai(linear), {"body": {"top_logprobs": 50}}, "400 Bad Request: Invalid logprobs"),
    ],
)
def test_what_would_give_meaningless_scores_is_refused(serve, answer, settings, message):
    with pytest.raises(InputError, match=message):
        gate_for(serve(answer).url + "/v1/chat/completions", **settings)


@pytest.mark.parametrize(
    ("refuses", "said"),
    [
        (lambda body: body["top_logprobs"] > 5, "'top_logprobs' must be at most 5."),
        (lambda body: body["top_logprobs"] > 5, "`top_n_tokens` must be >= 0 and <= 5"),
        (lambda body: "max_tokens" in body, "Unsupported parameter: 'max_tokens'."),
    ],
)
def test_a_refused_field_is_answered_with_the_setting_that_mends_it(serve, refuses, said):
    answer = openai(linear)
    url = serve(lambda it: Reply({"error": {"message": said}}, 400) if refuses(it.body) else answer(it)).url
    with pytest.raises(InputError) as refusal:
        gate_for(url)
    field, value = re.search(r"model\.body=\{(\w+)=(\d)\}", str(refusal.value)).groups()
    assert np.allclose(gate_for(url, body={field: int(value)}).predict(["good"]), Linear()(["good"]))


def test_a_real_language_model_is_audited_by_its_own_chances(serve):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, one_at_a_time = "HuggingFaceTB/SmolLM2-135M-Instruct", threading.Lock()
    tokenizer, network = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name).float()

    def chances(asked):
        with one_at_a_time, torch.no_grad():
            return network(**tokenizer(asked, return_tensors="pt"), logits_to_keep=1).logits[0, -1].log_softmax(0)

    def first_tokens(asked):
        best = chances(asked).topk(20)
        return [(tokenizer.decode(code), float(value)) for value, code in zip(*best, strict=True)]

    prompt = "Review: I loved it\nSentiment: positive\n\nReview: So boring\nSentiment: negative\n\n" + ASKED["prompt"]
    settings = {"model.prompt": prompt, "model.classes": ASKED["classes"]}
    texts, url = ["a wonderful film", "a terrible film"], serve(openai(first_tokens)).url + "/v1/completions"
    run = auditkit.audit(texts, url, "occlusion", attack="none", settings=settings, out="run", progress=False)
    assert [record["prediction"] for record in run.records] == [1, 0]
    assert run.records[0]["explanation"][0]["text"] == "wonderful"
    own = chances(prompt.format(text=texts[1])).exp()
    bad, good = (own[tokenizer.encode(word)[0]] for word in (" negative", " positive"))
    assert run.records[1]["probability"] == pytest.approx(float(bad / (bad + good)), abs=0.02)
