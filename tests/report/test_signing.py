"""The digest and --verify, another release's signed run, and the Markdown summary."""

import hashlib
import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt
from pages import HOSTILE, call, stopped_early
from synthetic_runs import GOOD, make_run, save

from auditkit.errors import InputError
from auditkit.report import write_report


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    write_report(folder := save(make_run(4, {"lime": GOOD}), tmp_path_factory.mktemp("signed")))
    return folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "moved")


def test_a_moved_report_verifies_by_the_digest_that_it_shows_and_nothing_is_written(run):
    digest = hashlib.sha256((run / "run.json").read_bytes() + (run / "records.jsonl").read_bytes()).hexdigest()
    for path in run.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    before = {path: path.read_bytes() for path in run.iterdir()}
    result = call("report", run, "--verify")
    assert (result.exit_code, digest in result.stdout) == (0, True)
    assert f"<code>{digest}</code>" in (run / "report.html").read_text("utf-8")
    assert {path: path.read_bytes() for path in run.iterdir()} == before
    assert call("report", run, "--verify", "--gate").exit_code == 3


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("records.jsonl", '"fresh_rbo": 0.', '"fresh_rbo": 0.9', "other records"),
        ("records.jsonl", "{", "", "other records"),
        ("run.json", "additive-model", "another-model", "other records"),
        ("report.html", "Inconclusive", "Pass", "report.html is not what these records give"),
        ("report.html", "auditkit-digest", "other", "lacks this digest"),
        ("summary.json", '"passed": false', '"passed": true', "summary.json is not what"),
        ("summary.csv", ",0.", ",1.", "summary.csv is not what"),
    ],
)
def test_any_change_fails_the_check(run, name, old, new, problem):
    (run / name).write_text((run / name).read_text("utf-8").replace(old, new, 1), "utf-8")
    result = call("report", run, "--verify")
    assert (result.exit_code, problem in result.stdout) == (3, True)


def test_another_machines_last_digits_do_not(run):
    summary = json.loads((run / "summary.json").read_text("utf-8"))
    mean = summary["explainers"]["lime"]["stability"]["mean"]
    (run / "summary.json").write_text((run / "summary.json").read_text("utf-8").replace(str(mean), str(mean + 1e-15)))
    assert call("report", run, "--verify").exit_code == 0


def test_a_check_that_cannot_be_made_says_why(run):
    with pytest.raises(InputError, match="only checks"):
        call("report", run, "--verify", "--redact")
    (run / "report.html").unlink()
    with pytest.raises(InputError, match=r"no report\.html"):
        call("report", run, "--verify")


def test_missing_files_are_named(tmp_path):
    write_report(save(stopped_early({"occlusion": GOOD}, recommends=True), tmp_path))
    assert call("report", tmp_path, "--verify").exit_code == 0
    for name in ("evidence.html", "summary.json"):
        (tmp_path / name).unlink()
    result = call("report", tmp_path, "--verify")
    assert result.exit_code == 3
    assert "evidence.html is missing" in result.stdout and "summary.json is missing" in result.stdout


def test_another_releases_signed_run_keeps_its_page_and_its_verdicts(tmp_path, monkeypatch):
    write_report(save(make_run(15, {"lime": GOOD}), tmp_path))
    (tmp_path / "report.html").write_bytes((tmp_path / "report.html").read_bytes() + b"<!-- of that release -->")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    # The later release would fail it.
    monkeypatch.setattr("auditkit.records.folder.version", lambda _: "99.0")
    monkeypatch.setattr("auditkit.verdict.cases.decide", lambda *_: "fail")
    result = call("report", tmp_path, "--gate")
    assert (result.exit_code, "is faithful and stable" in result.stdout) == (0, True)
    assert "Another release" in result.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert "other content was not checked" in call("report", tmp_path, "--verify").stdout


def test_the_markdown_summary_is_short_and_users_text_stays_text(tmp_path):
    hostile = f"{HOSTILE} | *x* [a](b) `c` ~~d~~ ![e](f)\n# g #"
    labels = dict.fromkeys(("title", "owner", "model_version", "intended_use"), hostile)
    folder = save(make_run(30, {hostile: GOOD}, settings={"report": labels}), tmp_path)
    text = call("report", folder, "--summary").stdout
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close", "code_inline"}
    assert sum(hostile.replace("\n", " ") in child.content for child in inline) >= 6
    assert "✓ **Faithfulness: pass.**" in text and "✓ **Stability: pass.**" in text
    assert len(text.splitlines()) < 30
    assert re.search("`[0-9a-f]{64}`", text)
    assert "witty" not in text and not (folder / "report.html").exists()
