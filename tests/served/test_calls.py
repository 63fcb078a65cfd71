"""A function that calls a service: retries, the cap on its inputs, and `--estimate`."""

import json
import random
import re
import time
import urllib.request
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest
import requests
from functions import Linear
from servers import CUT, DROP, Reply
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app
from auditkit.models.calls import Caller

TEXTS = [f"a good and {word} story number {row}" for row, word in enumerate(["dull", "awful", "wonderful"] * 2)]
COMMAND = ["audit", "--dataset", "texts.txt", "--explainer", "occlusion", "--attack", "none", "--out", "run"]


@pytest.fixture
def no_back_off():
    """These tests look at the real waits, and mostly do not sit through them."""


def with_requests(url, texts):
    response = requests.post(url, json={"inputs": texts})
    response.raise_for_status()
    return response.json()


def with_httpx(url, texts):
    return httpx.post(url, json={"inputs": texts}).raise_for_status().json()


def with_urllib(url, texts):
    with urllib.request.urlopen(url, json.dumps({"inputs": texts}).encode()) as response:
        return json.load(response)


def with_own_error(url, texts):
    try:
        return with_requests(url, texts)
    except requests.RequestException as error:
        raise RuntimeError("Scoring failed") from error


def rows(request):
    return Linear()(request.body["inputs"]).tolist()


def waits_for(send, retries=10):
    waits = []
    try:
        return waits, Caller(retries=retries).call(send, 1, waits.append)
    except Exception as error:
        return waits, error


@pytest.mark.parametrize("client", [with_requests, with_httpx, with_urllib, with_own_error])
def test_each_clients_passing_faults_are_retried_after_the_wait_that_is_asked_for(serve, client):
    date = formatdate(time.time() + 200, usegmt=True)
    replies = [DROP, CUT, Reply("", 502), Reply("", 429, {"Retry-After": "7"}), Reply("", 503, {"retry-after": date})]
    server = serve(lambda _: replies.pop(0) if replies else [1])
    waits, answer = waits_for(lambda: client(server.url, []))
    assert answer == [1]
    assert 0.1 <= waits[0] < waits[1] < waits[2] <= 0.5
    assert waits[3] == 7
    assert 100 < waits[4] <= 200
    server.answer = lambda _: Reply("rate limit", 400)
    assert waits_for(lambda: client(server.url, []))[0] == []


@pytest.mark.parametrize(
    ("error", "retries", "waits"),
    [
        (RuntimeError("HTTP 429"), 10, 10),
        (type("RateLimitError", (Exception,), {})(), 10, 10),
        (ConnectionResetError(), 10, 5),
        (RuntimeError("HTTP 429"), 0, 0),
        (IndexError("index 429 is out of bounds"), 10, 0),
    ],
)
def test_tries_end_with_the_last_error(error, retries, waits):
    def send():
        raise error

    state = random.getstate()
    waited, raised = waits_for(send, retries)
    assert (len(waited), raised) == (waits, error)
    assert waits < 10 or sum(waited) > 60
    # EvoDropX draws from this generator while it calls the model.
    assert random.getstate() == state


def test_a_cold_start_of_ten_minutes_is_waited_for_with_one_line(serve, capsys):
    waits = []
    server = serve(lambda _: Reply("", 503) if sum(waits) < 600 else [1])
    with httpx.Client() as client:
        answer = Caller(retries=10).call(lambda: client.post(server.url).raise_for_status().json(), 1, waits.append)
    assert answer == [1]
    assert capsys.readouterr().err.count("Waiting") == 1


def test_a_service_that_stays_down_is_waited_for_only_once():
    def send():
        raise RuntimeError("HTTP 503")

    caller, counts = Caller(retries=10), []
    for answers_first in (False, False, True):
        waits = []
        if answers_first:
            caller.call(list, 1)
        with pytest.raises(RuntimeError):
            caller.call(send, 1, waits.append)
        counts.append(len(waits))
    assert counts == [40, 10, 40]


def test_a_request_keeps_its_place_while_others_get_through():
    caller, refusals = Caller(retries=2), iter(range(20))

    def send():
        if next(refusals, None) is not None:
            raise RuntimeError("Too Many Requests")
        return "answered"

    assert caller.call(send, 1, lambda _: caller.call(list, 1)) == "answered"


def test_one_429_costs_no_document(serve):
    refused = set()

    def once(request):
        if (first := request.body["inputs"][0]) in {TEXTS[1], "A good, warm film."} - refused:
            refused.add(first)
            return Reply("", 429, {"Retry-After": "0"})
        return rows(request)

    url, choices = serve(once).url, {"explainer": "occlusion", "attack": "none", "progress": False}
    served = auditkit.audit(TEXTS, lambda texts: with_requests(url, texts), out="served", **choices)
    here = auditkit.audit(TEXTS, Linear(), out="here", **choices)
    assert len(refused) == 2
    assert [each["faithfulness"] for each in served.records] == [each["faithfulness"] for each in here.records]


@pytest.fixture
def service(serve):
    server = serve(rows)
    Path("texts.txt").write_text("\n".join(TEXTS))
    Path("calling.py").write_text(
        f"import requests\npredict = lambda texts: requests.post({server.url!r}, json={{'inputs': texts}}).json()\n"
    )
    return server


def test_an_estimate_makes_a_handful_of_calls_and_says_how_many(service):
    result = CliRunner().invoke(app, [*COMMAND, "--model", "calling.py:predict", "--estimate"])
    said = re.search(r"made (\d+) calls of the model, with (\d+) inputs", result.output)
    assert (int(said[1]), int(said[2])) == (len(service.requests), len(service.inputs))
    assert len(service.requests) == 4
    assert len(service.inputs) < 20


@pytest.mark.parametrize("mode", [[], ["--until-settled"]])
def test_the_cap_stops_a_run_cleanly_and_each_repeat_gets_further(service, mode):
    command, finished = [*COMMAND, *mode, "--model", "calling.py:predict", "--set"], []
    for _ in range(3):
        service.requests.clear()
        result = CliRunner().invoke(app, [*command, "model.max_inputs=330"])
        assert (result.exit_code, Path("run/report.html").is_file()) == (0, True)
        assert len(service.inputs) <= 330
        finished.append(([each["status"] for each in auditkit.open_run("run").records], "max_inputs" in result.output))
    assert finished == [(["ok"] * 2, True), (["ok"] * 4, True), (["ok"] * 6, False)]


@pytest.mark.parametrize("cap", [3, 50])
def test_a_cap_too_low_for_one_result_is_one_message(service, cap):
    result = CliRunner().invoke(app, [*COMMAND, "--model", "calling.py:predict", "--set", f"model.max_inputs={cap}"])
    assert result.exit_code == 1
    assert f"no more than {cap} inputs (model.max_inputs)" in result.output
    assert len(service.inputs) <= cap


def test_an_explainer_that_swallows_the_stop_gets_no_record(tmp_path):
    def stubborn(task):
        try:
            task.gate.predict([f"good {number}" for number in range(1000)])
        except Exception:
            return list(range(len(task.units)))

    with pytest.raises(RuntimeError, match="too few for one more result"):
        choices = {"attack": "none", "settings": {"model.max_inputs": 500}, "progress": False}
        auditkit.audit(TEXTS, Linear(), stubborn, out=tmp_path / "run", **choices)
    assert auditkit.open_run(tmp_path / "run").records == []
