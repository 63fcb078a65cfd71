"""A folder from an earlier release resumes under the settings that it was made with."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from functions import NO_NETWORKS
from typer.testing import CliRunner

import auditkit
from auditkit import InputError
from auditkit.cli import app
from auditkit.plugins import load_reference
from auditkit.settings.former import FORMER_DEFAULTS
from auditkit.settings.resolve import flatten

# The first changes the explained class. A redacted run stores a pseudonym for the second.
FORMER = {"explain.target": "0", "attack.synonyms": "former.json"}


@pytest.fixture(autouse=True)
def former(monkeypatch):
    for key, value in FORMER.items():
        monkeypatch.setitem(FORMER_DEFAULTS, key, value)


def info(folder="run"):
    return json.loads(Path(folder, "run.json").read_text())


def forget(key):
    """As if the release that made the run had no such setting."""
    old, (section, name) = info(), key.split(".")
    del old["settings"][section][name]
    Path("run/run.json").write_text(json.dumps(old))


def invoke(arguments):
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


def test_a_recorded_or_lacking_key_is_kept_by_every_way_of_resuming(bench, unbroken):
    bench.audit(limit=1, settings=FORMER | {"attack.synonyms": "mine.json"})
    forget("explain.target")
    invoke(bench.arguments("--limit", "2"))
    bench.audit(limit=3, workers=1)
    assert flatten(info()["settings"]).items() >= (FORMER | {"attack.synonyms": "mine.json"}).items()
    invoke([*shlex.split(info()["command"])[1:], "--out", "repeated"])
    assert info("repeated")["settings"] == info()["settings"]
    assert bench.results() == bench.results("repeated")
    assert {line["target"] for line in bench.results()} == {0} != {line["target"] for line in unbroken[:6]}


@pytest.mark.parametrize("lacking", [False, True])
def test_another_value_from_the_user_is_refused(bench, lacking):
    bench.audit(limit=1, settings=FORMER)
    if lacking:
        forget("explain.target")
    before = bench.files()
    with pytest.raises(InputError, match=r'explain\.target was "0" and is now'):
        bench.audit(settings={"explain": {"target": None}})
    assert bench.files() == before
    bench.audit(limit=2, settings=FORMER)


@pytest.mark.parametrize("lacking", [False, True])
def test_a_redacted_run_keeps_a_former_value_that_it_knows_by_pseudonym(bench, lacking):
    bench.audit("whole", limit=3, settings=FORMER | {"redact": True})
    bench.audit(limit=1, settings=FORMER | {"redact": True})
    for key in FORMER if lacking else ():
        forget(key)
    for limit in (2, 3):
        bench.audit(limit=limit, settings={"redact": True})
    assert info()["settings"] == info("whole")["settings"]
    assert bench.results() == bench.results("whole")
    assert "former.json" not in Path("run/run.json").read_text()


def test_a_withheld_value_must_be_given_again(bench):
    settings = {"redact": True, "attack.synonyms": "mine.json"}
    bench.audit(limit=1, settings=settings)
    with pytest.raises(InputError, match=r'attack\.synonyms was "withheld-'):
        bench.audit(settings={"redact": True})
    assert len(bench.audit(limit=2, settings=settings).records) == 4


def test_the_format_1_fixture_grows_and_keeps_its_records_and_settings(bench):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-v1", "run")
    choices = {"dataset": "demo", "attack": None, "settings": NO_NETWORKS | {"model.classes": "negative,positive"}}
    # The fixture's model and its version of the demo texts are not kept, so these take their place.
    bench.audit("other", "occlusion", limit=1, **choices | {"attack": "none"})
    predict, records = load_reference("scripted.py:predict"), bench.lines()
    for record in records:
        record["probability"] = predict([record["text"]])[0][record["target"]]
    old, lines = info(), "".join(json.dumps(record) + "\n" for record in records).encode()
    Path("run/records.jsonl").write_bytes(lines)
    for part in ("model", "data"):
        old[part]["sha256"] = info("other")[part]["sha256"]
    # As if this release had one more kind of resource.
    del old["resources"]["tagger"]
    Path("run/run.json").write_text(json.dumps(old))
    for limit in (4, 5):
        bench.audit(explainer="lime,occlusion", limit=limit, **choices)
    assert Path("run/records.jsonl").read_bytes().startswith(lines)
    assert [record["status"] for record in auditkit.open_run("run").records] == ["ok"] * 10
    grown = {"select.limit": 5, "model.name": "scripted.py:predict"}
    expected = json.loads(json.dumps(FORMER_DEFAULTS)) | flatten(old["settings"]) | grown
    assert flatten(info()["settings"]).items() >= expected.items()
    assert info()["resources"]["tagger"] == "pattern"
