"""Networks by their hub id, from a hub that the test serves and then breaks."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants, file_download, hf_api
from networks import TEXTS, build, probabilities_of, save
from requests.adapters import HTTPAdapter
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer, models
from toys import gate_for
from transformers import AutoModelForCausalLM

from auditkit import InputError
from auditkit.attack.perturb import networks
from auditkit.attack.perturb.fluency import LanguageModel
from auditkit.models import hub as hub_module
from auditkit.models.hub import fetch

NAME, COMMIT = "someone/model", "c0ffee".ljust(40, "0")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        if hub.state == "hanging":
            hub.closing.wait()
            return
        files = [str(file.relative_to(hub.folder)) for file in hub.folder.rglob("*") if file.is_file()]
        wanted = path.partition("/resolve/")[2].partition("/")[2]
        if hub.state == "failing":
            self.answer(503)
        elif "/tree/" in path:
            self.answer(200, b"[]")
        elif path.startswith("/api/"):
            info = {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]}
            self.answer(200, json.dumps(info).encode())
        else:
            self.answer(200, (hub.folder / wanted).read_bytes()) if wanted in files else self.answer(404)

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body=b""):
        self.send_response(status)
        headers = {"Content-Length": len(body), "ETag": hashlib.sha256(body).hexdigest(), "X-Repo-Commit": COMMIT}
        for key, value in (headers | ({"X-Error-Code": "EntryNotFound"} if status == 404 else {})).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(folder=tmp_path / "repo", state="up", requests=[], closing=threading.Event())
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        send = HTTPAdapter.send

        def send_here_only(adapter, request, *arguments, **options):
            if not request.url.startswith(f"{address}/"):
                pytest.fail(f"{request.url} is not on the test's own hub")
            return send(adapter, request, *arguments, **options)

        monkeypatch.setattr(HTTPAdapter, "send", send_here_only)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            file_download, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr("transformers.utils.hub.TRANSFORMERS_CACHE", str(tmp_path / "cache"), raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.closing.set()
        server.shutdown()


def as_bin(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")


def publish_gpt2(hub):
    network, tokenizer = build("gpt2")
    return save(hub.folder, AutoModelForCausalLM.from_config(network.config), tokenizer)


def publish_encoder(hub, tmp_path):
    network, tokenizer = build()
    first = models.Transformer(str(save(tmp_path / "bert", network.bert, tokenizer)))
    encoder = SentenceTransformer(modules=[first, models.Pooling(16), models.Dense(16, 4)], device="cpu")
    encoder.save(str(hub.folder), create_model_card=False)
    return encoder


def test_a_cached_network_is_loaded_without_a_request(hub):
    publish_gpt2(hub)
    expected = LanguageModel(NAME, "cpu").perplexity(TEXTS[1])
    hub.state, hub.requests = "failing", []
    assert LanguageModel(NAME, "cpu").perplexity(TEXTS[1]) == expected
    assert hub.requests == []


def test_bin_weights_are_fetched_only_where_there_are_no_others(hub, tmp_path):
    encoder = publish_encoder(hub, tmp_path)
    as_bin(hub.folder)
    as_bin(hub.folder / "2_Dense")
    (hub.folder / "2_Dense" / "model.safetensors").unlink()
    folder = Path(fetch(NAME, "modules.json"))
    assert [str(file.relative_to(folder)) for file in folder.rglob("*.bin")] == ["2_Dense/pytorch_model.bin"]
    assert SentenceTransformer(str(folder), device="cpu").encode(TEXTS) == pytest.approx(encoder.encode(TEXTS))


def test_a_language_model_with_only_bin_weights(hub):
    expected = LanguageModel(str(publish_gpt2(hub)), "cpu").perplexity(TEXTS[1])
    as_bin(hub.folder)
    (hub.folder / "model.safetensors").unlink()
    assert LanguageModel(NAME, "cpu").perplexity(TEXTS[1]) == expected


@pytest.mark.parametrize("lost", ["model.safetensors", "tokenizer.json", "modules.json"])
def test_a_download_that_was_cut_off_is_finished(hub, tmp_path, lost):
    publish_encoder(hub, tmp_path)
    (Path(fetch(NAME, "modules.json")) / lost).unlink()
    assert (Path(fetch(NAME, "modules.json")) / lost).is_file()


@pytest.mark.parametrize("state", ["failing", "hanging"])
def test_the_audited_model_comes_from_the_cache_only_if_the_hub_is_down(hub, monkeypatch, state):
    parts = build()
    save(hub.folder, *parts)
    assert gate_for(NAME).model.notices == []
    monkeypatch.setattr(hub_module, "_BRIEFLY", 0.1)
    hub.state, hub.requests = state, []
    gate = gate_for(NAME)
    assert gate.predict(TEXTS) == pytest.approx(probabilities_of(*parts), abs=1e-5)
    assert "cached revision c0ffee" in gate.model.notices[0]
    assert (gate.model.name, len(hub.requests) <= 1) == (NAME, True)


def test_a_hub_that_hangs_is_given_up_on(hub, monkeypatch):
    monkeypatch.setattr(hub_module, "_PATIENTLY", 0.1)
    hub.state = "hanging"
    for load in (gate_for, lambda name: networks.load(LanguageModel, name, "cpu", "language_model")):
        with pytest.raises(InputError, match="Timeout"):
            load(NAME)


def test_a_pickle_on_the_hub_is_not_fetched_without_trust(hub):
    (save(hub.folder, *build()) / "model_head.pkl").write_bytes(b"")
    with pytest.raises(InputError, match=r"runs its code.*model\.trust_remote_code=true"):
        gate_for(NAME)
    assert len(hub.requests) == 1
