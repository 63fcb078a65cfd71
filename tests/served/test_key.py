"""The key reaches the named server, and nothing else."""

import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from functions import Linear
from servers import Reply, classifier

from auditkit import InputError
from auditkit.cli import main
from auditkit.models.loading import load_model
from auditkit.models.served.client import Client
from auditkit.settings.model import ModelSettings

KEY = "zq-made-up-for-this-test"


@pytest.fixture
def audit(serve, monkeypatch, capsys):
    """Gives the command's result, having checked that neither its output nor any file holds the key."""
    monkeypatch.setenv("AUDITKIT_API_KEY", KEY + "\n")
    monkeypatch.setattr("auditkit.cli._quieten_libraries", lambda: None)
    Path("texts.txt").write_text("a good story\nan awful ending\n")

    def run(model, *extra):
        fixed = ["audit", "--dataset", "texts.txt", "--explainer", "occlusion", "--attack", "none", "--out", "run"]
        monkeypatch.setattr(sys, "argv", ["auditkit", *fixed, "--model", model, *extra])
        with pytest.raises(SystemExit) as ended:
            main()
        result = SimpleNamespace(exit_code=ended.value.code or 0, output="".join(capsys.readouterr()))
        for text in (result.output, *(path.read_text() for path in Path("run").glob("*"))):
            assert KEY[3:12] not in text
        return result

    return run


def keys(server):
    return {request.headers["Authorization"] for request in server.requests}


def test_it_follows_a_redirect_on_the_same_server_only(serve, audit):
    answer = classifier(Linear())
    other = serve(answer)
    places = {"/old": "/new", "/away": other.url}
    named = serve(lambda it: Reply("", 307, {"Location": places[it.path]}) if it.path in places else answer(it))
    assert audit(named.url + "/old").exit_code == 0
    assert audit(named.url + "/away").exit_code == 0
    assert (keys(named), keys(other)) == ({f"Bearer {KEY}"}, {None})
    other.answer = lambda _: Reply("", 401)
    assert "The key goes only to the host that you name" in audit(named.url + "/away").output


def test_a_proxy_never_sees_it_in_the_clear(serve, audit, monkeypatch):
    proxy, named = serve(classifier(Linear())), serve(classifier(Linear()))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    assert audit(named.url).exit_code == 0
    assert not proxy.requests
    monkeypatch.delenv("AUDITKIT_API_KEY")
    assert audit(named.url).exit_code == 0
    assert keys(proxy) == {None}


@pytest.fixture
def no_connection(monkeypatch):
    monkeypatch.setenv("AUDITKIT_API_KEY", KEY)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was made"))


@pytest.mark.parametrize("host", ["model.invalid", "127.0.0.1.invalid", "localhost.invalid:80", "192.0.2.1"])
def test_it_is_refused_for_plain_http_to_another_machine(no_connection, monkeypatch, host):
    with pytest.raises(InputError, match=r"unencrypted.*model\.send_key_over_http"):
        load_model(ModelSettings(name=f"http://{host}"))
    assert Client(f"http://{host}", ModelSettings(send_key_over_http=True), None).url.scheme == "http"
    monkeypatch.delenv("AUDITKIT_API_KEY")
    assert Client(f"http://{host}", ModelSettings(), None).url.scheme == "http"


@pytest.mark.parametrize("url", ["https://model.invalid", "http://localhost:80", "http://[::1]", "http://0.0.0.0"])
def test_it_may_go_over_https_or_stay_on_this_machine(no_connection, url):
    assert Client(url, ModelSettings(), None).url == url


@pytest.mark.parametrize(("status", "padding"), [(200, 280), (400, 0), (401, 0), (500, 280)])
def test_a_server_that_quotes_it_gets_it_into_no_message_or_record(serve, audit, status, padding):
    answer, echo = classifier(Linear()), Reply({"error": "x" * padding + KEY}, status)
    server = serve(lambda _: echo)
    assert audit(server.url).exit_code == 2
    server.answer = lambda request: echo if "a good story" in request.body["inputs"] else answer(request)
    assert audit(server.url).exit_code == 0
    assert '"status": "error"' in Path("run/records.jsonl").read_text()


def test_nor_does_a_function_that_quotes_it(audit):
    Path("quoting.py").write_text(
        "import os\ndef predict(texts):\n"
        "    assert 'a good story' not in texts, os.environ['AUDITKIT_API_KEY']\n"
        "    return [[0.3, 0.7]] * len(texts)\n"
    )
    assert audit("quoting.py:predict").exit_code == 0
    assert "AssertionError: $AUDITKIT_API_KEY" in Path("run/records.jsonl").read_text()


@pytest.mark.parametrize("form", ["http://me:{key}@{host}", "http://{host}/{key}", "http://{host}?api_key=other"])
def test_a_secret_in_the_url_is_refused_unsent(serve, audit, form):
    server = serve(classifier(Linear()))
    result = audit(form.format(key=KEY, host=server.url.removeprefix("http://")))
    assert (result.exit_code, server.requests) == (2, [])
    assert "Put it in AUDITKIT_API_KEY" in result.output


def test_so_is_one_in_the_body_and_one_that_no_header_can_hold(serve, audit, monkeypatch):
    server = serve(classifier(Linear()))
    assert "model.body holds the key" in audit(server.url, "--set", f'model.body={{key = "{KEY}"}}').output
    monkeypatch.setenv("AUDITKIT_API_KEY", f"{KEY}\nmore")
    assert "line break" in audit(server.url).output
    assert not server.requests
