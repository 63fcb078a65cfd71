"""The real `datasets` library against a stand-in for the hub on loopback."""

import hashlib
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest

from auditkit.data import choose, open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings, SelectSettings

COMMIT = "a" * 40


def parquet(**columns):
    return pd.DataFrame(columns).to_parquet()


def card(*configs):
    listing = [{"config_name": name, "data_dir": name} for name in configs]
    return f"---\nconfigs: {json.dumps(listing)}\n---\n".encode()


REPOSITORIES = {
    "stanfordnlp/imdb": {
        "train.parquet": parquet(text=["Training"], label=[0]),
        "test.parquet": parquet(text=["Good.<br /><br />Very."], label=[1]),
    },
    "stanfordnlp/sst2": {
        "validation.parquet": parquet(idx=[0], sentence=["so good "], label=[1]),
        "test.parquet": parquet(idx=[0], sentence=["withheld"], label=[-1]),
    },
    "fancyzhx/amazon_polarity": {
        "README.md": card("amazon_polarity"),
        "amazon_polarity/train-00000-of-00001.parquet": parquet(label=[1], title=["Good"], content=["It works"]),
        "amazon_polarity/test-00000-of-00001.parquet": parquet(label=[0], title=["Bad"], content=["It broke"]),
    },
    "gretelai/symptom_to_diagnosis": {"test.jsonl": b'{"output_text": "migraine", "input_text": "My head hurts"}\n'},
    "facebook/md_gender_bias": {
        "convai2_inferred/test/0000.parquet": parquet(text=["my sister"], binary_label=[0], ternary_label=[2]),
        "convai2_inferred/train/0000.parquet": parquet(text=["my son"], binary_label=[1], ternary_label=[2]),
        "wizard/test/0000.parquet": parquet(text=["another part"], gender=[1]),
    },
    "tdavidson/hate_speech_offensive": {"train.parquet": parquet(count=[3], tweet=["hello"], **{"class": [2]})},
    "shop/glue": {
        "README.md": card("one", "two"),
        "one/train.parquet": parquet(text=["first"], label=[0]),
        "two/train.parquet": parquet(premise=["e"], hypothesis=["f"], label=[0]),
        "two/test.parquet": parquet(premise=["a"], hypothesis=["b"], label=[-1]),
        "two/validation.parquet": parquet(premise=["c"], hypothesis=["d"], label=[1]),
    },
}
ROUTE = re.compile(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(\w[\w-]*)/([^/]+)/?(.*))?")


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.refusing:
            return self.send(403)
        repository, action, _, path = ROUTE.fullmatch(urlsplit(self.path).path).groups("")
        files, path = REPOSITORIES.get(repository), unquote(path)
        if files is None:
            return self.send(404, code="RepoNotFound")
        if action == "resolve":
            self.server.fetched.add(path)
            return self.send(200, files[path]) if path in files else self.send(404, code="EntryNotFound")
        if action not in ("tree", "paths-info"):
            siblings = [{"rfilename": name} for name in files]
            return self.send(200, json.dumps({"id": repository, "sha": COMMIT, "siblings": siblings}).encode())
        entries = {}
        for name, content in files.items():
            entries[name] = {"type": "file", "path": name, "size": len(content), "oid": COMMIT}
            while name := name.rpartition("/")[0]:
                entries[name] = {"type": "directory", "path": name, "oid": COMMIT}
        if action == "tree":
            if path and entries.get(path, {}).get("type") != "directory":
                return self.send(404, code="EntryNotFound")
            deep = "recursive=true" in self.path.lower()
            below = {name: entry for name, entry in entries.items() if not path or name.startswith(f"{path}/")}
            entries = {name: entry for name, entry in below.items() if deep or name.rpartition("/")[0] == path}
        return self.send(200, json.dumps(list(entries.values())).encode())

    do_GET = do_HEAD = do_POST = answer

    def send(self, status, body=b"", code=None):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        if code:
            self.send_header("X-Error-Code", code)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    """Both libraries read their settings at import, so those are patched; none may leave the machine."""
    from datasets import config
    from huggingface_hub import HfFileSystem, constants, file_download

    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a request for {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    for name in ("HF_UPDATE_DOWNLOAD_COUNTS", "USE_PARQUET_EXPORT", "HF_HUB_OFFLINE"):
        monkeypatch.setattr(config, name, False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    for name in ("HF_DATASETS_CACHE", "DOWNLOADED_DATASETS_PATH", "EXTRACTED_DATASETS_PATH"):
        monkeypatch.setattr(config, name, tmp_path / name)

    def point(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(config, "HF_ENDPOINT", address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        for module in (constants, file_download):
            monkeypatch.setattr(module, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        HfFileSystem.clear_instance_cache()

    return point


@pytest.fixture
def server(point_at):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refusing, server.fetched = False, set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(server.server_port)
        yield server
        server.shutdown()


def first(dataset, **settings):
    source = open_source(DataSettings(dataset=dataset, **settings))
    (row,) = source.rows()
    assert source.sampled
    return row.fields, source.label_name(row.label)


@pytest.mark.parametrize(
    ("dataset", "settings", "expected"),
    [
        ("imdb", {}, ("Good. Very.", "positive")),
        ("imdb", {"split": "train"}, ("Training", "negative")),
        ("stanfordnlp/imdb", {"dir": "not read"}, ("Good. Very.", "positive")),
        ("sst2", {}, ("so good", "positive")),
        ("amazon", {}, ("It broke", "negative")),
        ("s2d", {}, ("My head hurts", "migraine")),
        ("gb", {}, ("my sister", "female")),
        ("hate", {}, ("hello", "neither")),
        ("shop/glue", {"config": "one"}, ("first", "0")),
        ("shop/glue", {"config": "two"}, (("c", "d"), "1")),
    ],
)
def test_from_the_hub_and_then_from_the_cache(server, dataset, settings, expected):
    assert first(dataset, **settings) == expected
    server.refusing = True
    assert first(dataset, **settings) == expected


@pytest.mark.parametrize(("dataset", "settings"), [("amazon", {}), ("gb", {}), ("shop/glue", {"config": "two"})])
def test_only_the_split_in_use_is_fetched_and_with_progress(server, capfd, dataset, settings):
    first(dataset, **settings)
    assert [path for path in server.fetched if "test" in path] and not any("train" in path for path in server.fetched)
    assert "test split" in capfd.readouterr().err


def test_other_programs_still_get_every_split_and_their_cache_serves_offline(server, monkeypatch):
    import datasets

    first("amazon")
    assert set(datasets.load_dataset("fancyzhx/amazon_polarity")) == {"train", "test"}
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    assert first("amazon", split="train") == ("It works", "positive")


def test_the_description_says_where_the_rows_came_from(server, judge):
    def description():
        return choose(open_source(DataSettings(dataset="imdb")), SelectSettings(), 0, judge()).info.description

    assert "test split of stanfordnlp/imdb on the Hugging Face hub" in description()
    server.refusing = True
    assert "in the Hugging Face cache" in description()


@pytest.mark.parametrize(
    ("dataset", "settings", "message"),
    [
        ("shop/missing", {}, "no file 'shop/missing', and it cannot be loaded"),
        ("shop/glue", {}, r"data\.config=NAME.*'one', 'two'"),
        ("shop/glue", {"config": "three"}, r"data\.config=NAME.*'one', 'two'"),
        ("hate", {"split": "dev"}, "no split 'dev'. Choose from 'train'"),
    ],
)
def test_wrong_names(server, dataset, settings, message):
    with pytest.raises(InputError, match=message):
        first(dataset, **settings)


def test_a_cached_configuration_never_stands_in_for_another(server):
    first("shop/glue", config="one")
    server.refusing = True
    with pytest.raises(InputError, match="cannot be loaded"):
        first("shop/glue", config="two")


def test_an_unreachable_hub_leaves_the_cache_and_names_both_ways_out(server, point_at, monkeypatch):
    first("amazon")
    monkeypatch.setattr("huggingface_hub.utils._http.time", SimpleNamespace(sleep=lambda _: None))
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        point_at(port.getsockname()[1])
        assert first("amazon") == ("It broke", "negative")
        with pytest.raises(InputError, match=r"the connection.* put a copy at DIR/imdb/test\.csv.*--data-dir"):
            first("imdb")
