"""Servers that take {"inputs": […]}."""

import json
import random
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from functions import SMALL, Linear
from servers import Reply, classifier, flaky, inference_toolkit, scored, text_embeddings_inference

import auditkit
from auditkit import InputError
from auditkit.models.gate import Gate
from auditkit.models.loading import load_model
from auditkit.settings.model import ModelSettings

TEXTS = [
    "A wonderful story that is told with real warmth, and a good cast to carry it home",
    "The plot is dull, the acting is awful and the music is simply terrible",
    "good but dull",
]
MANY = [f"good {'dull ' * (number % 5)}story {number}" for number in range(100)]


def gate_for(server, pairs=False, **settings):
    return Gate(load_model(ModelSettings(name=server.url, **settings), pairs=pairs))


def results(run, without=("seconds",)):
    """The records, without the passes that went into probing the model."""
    lines = [json.loads(line) for line in (run.folder / "records.jsonl").read_text().splitlines()]
    for line in lines:
        del line["passes"]["other"]
    return [{key: value for key, value in line.items() if key not in without} for line in lines]


def test_a_flaky_server_gives_the_records_of_the_same_model_in_process(serve):
    answered = Linear()
    server = serve(flaky(classifier(answered)))
    choices = {"explainer": "lime,evodropx", "settings": SMALL, "progress": False}
    here = auditkit.audit(TEXTS[1:2], Linear(), out="here", **choices)
    served = auditkit.audit(TEXTS[1:2], server.url, out="served", **choices)
    assert [record["status"] for record in served.records] == ["ok"] * 2
    assert any(record["attack"] for record in served.records)
    assert results(served) == results(here)
    assert len(server.requests) > 1.2 * len(answered.batches)
    assert sum(sum(record["passes"].values()) for record in served.records) == len(answered.seen)


def test_documents_wait_for_the_server_side_by_side_and_keep_their_records(serve):
    texts = [f"{TEXTS[row % 2]} {row}" for row in range(10)]
    answer, together = classifier(Linear()), threading.Barrier(4, timeout=60)

    def waiting(request):
        if request.body["inputs"][0] in texts[:4]:
            together.wait()
        return answer(request)

    choices = {"explainer": "occlusion,random", "attack": "none", "settings": SMALL, "progress": False}
    # The first audit in a process draws from the global generator, served or not.
    here = auditkit.audit(texts, Linear(), out="here", **choices)
    state = random.getstate()
    served = auditkit.audit(texts, serve(waiting).url, out="served", **choices)
    assert not together.broken
    assert random.getstate() == state
    assert results(served) == results(here)


def test_a_users_explainer_gets_one_document_at_a_time(serve):
    under_way = []

    def stateful(task):
        under_way.append(task.text)
        task.gate.predict([task.text + " more"])
        assert under_way.pop() == task.text
        assert not under_way
        return list(range(len(task.units)))

    run = auditkit.audit(TEXTS, serve(classifier(Linear())).url, stateful, attack="none", out="run", progress=False)
    assert [record["status"] for record in run.records] == ["ok"] * 3


def test_ctrl_c_does_not_wait_for_the_server_and_the_run_resumes(serve):
    answer, released = classifier(Linear()), threading.Event()

    def hanging(request):
        if request.body["inputs"] == [TEXTS[2]] and not released.is_set():
            while not Path("run/records.jsonl").stat().st_size:
                time.sleep(0.01)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            released.wait()
        return answer(request)

    url, choices = serve(hanging).url, {"explainer": "occlusion", "attack": "none", "progress": False}
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        auditkit.audit(TEXTS, url, out="run", **choices)
    signal.signal(signal.SIGINT, previous)
    released.set()
    assert Path("run/report.html").is_file()
    resumed, here = auditkit.audit(TEXTS, url, out="run", **choices), auditkit.audit(TEXTS, Linear(), **choices)
    assert results(resumed, ("seconds", "passes")) == results(here, ("seconds", "passes"))


def test_workers_share_a_server_and_one_cap(serve):
    server = serve(classifier(Linear()))
    choices = {"explainer": "occlusion", "attack": "none", "progress": False}
    stopped = auditkit.audit(MANY[:30], server.url, out="run", workers=2, settings={"model.max_inputs": 200}, **choices)
    assert 0 < len(stopped.records) < 30
    assert 100 < len(server.inputs) <= 200
    resumed = auditkit.audit(MANY[:30], server.url, out="run", **choices)
    costs = ("seconds", "passes", "tokens")
    assert results(resumed, costs) == results(auditkit.audit(MANY[:30], Linear(), out="here", **choices), costs)


def test_batches_are_under_way_together_but_no_more_than_allowed(serve):
    server = serve(answer := classifier(Linear()))
    gate = gate_for(server, batch_size=5, concurrency=4)
    together, under_way, most = threading.Barrier(4, timeout=60), set(), []

    def waiting(request):
        under_way.add(id(request))
        most.append(len(under_way))
        together.wait()
        under_way.remove(id(request))
        return answer(request)

    server.answer = waiting
    assert np.array_equal(gate.predict(MANY), Linear()(MANY))
    assert (len(most), max(most)) == (20, 4)


@pytest.mark.parametrize("workers", [1, 2, 3, 7, 40, 128])
def test_the_default_load_is_at_most_128_texts_with_any_number_of_workers(serve, workers):
    server = serve(classifier(Linear()))
    settings = ModelSettings(name=server.url)
    settings = settings if workers == 1 else settings.shared_by(workers)
    Gate(load_model(settings)).predict(MANY)
    largest = max(len(request.body["inputs"]) for request in server.requests)
    assert 64 < workers * settings.concurrency * largest <= 128


@pytest.mark.parametrize("texts", [MANY[:1], MANY[:2], MANY, ["", "good"]], ids=len)
def test_text_embeddings_inference_never_takes_two_texts_for_a_pair(serve, texts):
    gate = gate_for(serve(text_embeddings_inference(model := Linear())))
    model.batches.clear()
    assert np.array_equal(gate.predict(texts), Linear()(texts))
    assert sorted(model.seen) == sorted(text or " " for text in texts)
    assert any("refuses the empty text" in notice for notice in gate.model.notices)


def test_pairs_reach_text_embeddings_inference_as_pairs(serve):
    gate = gate_for(serve(text_embeddings_inference(model := Linear())), pairs=True)
    pairs = [("good", "dull"), ("", "awful")]
    assert np.array_equal(gate.predict(pairs), Linear()(pairs))
    assert model.batches[-1] == pairs


def test_a_batch_limit_is_learnt_and_a_long_text_does_not_lower_it(serve):
    server = serve(text_embeddings_inference(Linear(), most_inputs=8, most_words=20))
    gate, long = gate_for(server, batch_size=32), "good " * 30
    assert np.array_equal(gate.predict(MANY), Linear()(MANY))
    gate.forget()
    with pytest.raises(InputError, match=r"413 .*less than 20 tokens"):
        gate.predict([long, *MANY[:7]])
    server.requests.clear()
    gate.predict(MANY[:96])
    assert {len(request.body["inputs"]) for request in server.requests} == {8}
    assert gate_for(server, body={"truncate": True}).predict([long])[0, 1] > 0.99


def test_a_server_that_runs_a_real_pipeline_is_asked_for_every_label(serve, tmp_path):
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizerFast, pipeline

    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\ngood\ndull\nstory\n")
    sizes = {"vocab_size": 7, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    names = ["contradiction", "entailment", "neutral"]
    labels = {"id2label": dict(enumerate(names)), "label2id": {name: at for at, name in enumerate(names)}}
    torch.manual_seed(0)
    network = BertForSequenceClassification(BertConfig(**sizes, **labels, intermediate_size=8, initializer_range=1))
    parts = {"model": network.eval(), "tokenizer": BertTokenizerFast(str(tmp_path / "vocab.txt")), "device": "cpu"}

    def expected(*fields):
        return network(**parts["tokenizer"](*fields, return_tensors="pt")).logits.softmax(1).detach().numpy()

    server = serve(inference_toolkit(pipeline("text-classification", **parts)))
    assert np.allclose(gate_for(server).predict(["good story"]), expected("good story"), atol=1e-6)
    assert np.allclose(gate_for(server, pairs=True).predict([("good", "dull")]), expected("good", "dull"), atol=1e-6)

    server = serve(inference_toolkit(zero_shot := pipeline("zero-shot-classification", **parts)))
    gate = gate_for(server, body={"parameters": {"candidate_labels": ["good", "dull"]}})
    own = zero_shot("story", ["good", "dull"])
    assert dict(zip(gate.model.classes, gate.predict(["story"])[0], strict=True)) == pytest.approx(
        dict(zip(own["labels"], own["scores"], strict=True))
    )


def test_classes_follow_the_alphabet_or_the_user(serve):
    server = serve(classifier(Linear(), labels=("spam", "label")))
    assert gate_for(server).model.classes == ["label", "spam"]
    assert np.array_equal(gate_for(server, classes="spam,label").predict(MANY), Linear()(MANY))
    with pytest.raises(InputError, match=r"model\.classes must list those"):
        gate_for(server, classes="a,b")
    server.answer = classifier(Linear(), labels=("LABEL_0", "LABEL_1"))
    assert np.array_equal(gate_for(server, classes="no,aye").predict(MANY), Linear()(MANY))


def test_independent_labels_and_a_single_output(serve):
    server = serve(classifier(lambda texts: Linear()(texts) * [0.5, 1], labels=("rude", "warm")))
    model = gate_for(server, label="warm").model
    assert (model.multi_label, model.label) == (True, 1)
    server.answer = classifier(lambda texts: Linear()(texts)[:, 1:], labels=["warm"])
    gate = gate_for(server)
    assert gate.model.classes == ["not warm", "warm"]
    assert np.allclose(gate.predict(MANY), Linear()(MANY))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda _: "<html>Welcome</html>", "It sent: <html>Welcome</html>"),
        (lambda _: [[0.1, 0.2, 0.3]] * 3, "did not answer with one list"),
        (lambda _: scored(Linear(), ["one"]), "did not answer with one list"),
        (lambda _: "[" * 100_000, "did not answer with one list"),
        (lambda _: "x" * 2**25 + "x", "longer than 32 MB"),
        (lambda _: Reply({"error": "not a classifier"}, 424), "424 Failed Dependency: not a classifier"),
        (lambda _: Reply({"detail": "Not Found"}, 404), r"404 Not Found.*set model\.prompt"),
        (lambda _: Reply("", 401), "Set AUDITKIT_API_KEY"),
        (lambda _: Reply("", 429, {"Retry-After": "86400"}), r"429 Too Many Requests \(Retry-After: 86400\)"),
        (classifier(lambda texts: np.full((len(texts), 2), np.nan)), "NaN"),
        (lambda request: [[{"label": f"a{text}", "score": 0.6}] for text in request.body["inputs"]], "only the top"),
    ],
)
def test_a_server_that_cannot_be_audited_is_refused_before_the_run(serve, tmp_path, answer, message):
    server = serve(answer)
    with pytest.raises(InputError, match=message) as refusal:
        auditkit.audit(TEXTS, server.url, "occlusion", attack="none", out="run", progress=False)
    assert len(str(refusal.value)) < 1000
    assert len(server.requests) <= 5
    assert not (tmp_path / "run").exists()


def test_a_request_that_hangs_is_tried_again_and_a_failing_text_costs_its_document(serve):
    answer, released, hung = classifier(Linear()), threading.Event(), []

    def faulty(request):
        if request.body["inputs"] == [TEXTS[0]] and not hung:
            hung.append(request)
            released.wait()
        return Reply({"error": "no memory"}, 500) if TEXTS[1] in request.body["inputs"] else answer(request)

    choices = {"attack": "none", "settings": {"run.timeout": 2}, "progress": False}
    run = auditkit.audit(TEXTS, serve(faulty).url, "occlusion", out="run", **choices)
    released.set()
    assert hung
    assert [record["reason"] for record in run.records] == [
        None,
        "ServerError: The server answered 500 Internal Server Error: no memory",
        None,
    ]


def test_another_model_behind_the_same_url_is_refused_on_resume(serve):
    server = serve(classifier(model := Linear()))
    choices = {"explainer": "occlusion", "attack": "none", "out": "run", "progress": False}
    auditkit.audit(TEXTS, server.url, limit=2, **choices)
    model.weights = model.weights | {"terrible": 3}
    with pytest.raises(InputError, match="the model has changed"):
        auditkit.audit(TEXTS, server.url, **choices)


def test_a_noisy_server_is_known_by_its_address_and_resumes_at_another(serve):
    draws = np.random.default_rng(0)

    def noisy(texts):
        return Linear()(texts) + draws.uniform(0, 1e-4, (len(texts), 1)) * [1, -1]

    first, second = serve(classifier(noisy)), serve(classifier(noisy))
    assert gate_for(first).model.sha256 == gate_for(first).model.sha256 != gate_for(second).model.sha256
    choices = {"explainer": "occlusion", "attack": "none", "out": "run", "progress": False}
    auditkit.audit(TEXTS, first.url, limit=2, **choices)
    assert len(auditkit.audit(TEXTS, second.url, **choices).records) == 3


@pytest.mark.parametrize("url", ["http://", "https://:80/x", "http://127.0.0.1:99999"])
def test_a_url_without_a_host_or_port(url):
    with pytest.raises(InputError, match="no valid host or port"):
        load_model(ModelSettings(name=url))


def test_a_servers_settings_need_a_server():
    with pytest.raises(InputError, match=r"model\.prompt is for a served model"):
        load_model(ModelSettings(prompt="{text}"), Linear())


def test_workers_divide_the_load_on_a_server(serve):
    server = serve(classifier(Linear()))
    settings = {"model.concurrency": 1, "model.batch_size": 8}
    auditkit.audit(TEXTS[:2], server.url, "occlusion", attack="none", workers=2, settings=settings, progress=False)
    audited = [request.body["inputs"] for request in server.requests if "plot" in str(request.body)]
    assert max(len(texts) for texts in audited if "the the" not in texts[0]) == 4
