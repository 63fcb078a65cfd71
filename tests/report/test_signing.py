"""The digest and --verify, the Markdown summary, and the page of a comparison."""

import hashlib
import json
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from markdown_it import MarkdownIt
from pages import HOSTILE, rows
from synthetic_runs import GOOD, changed, make_run, save, with_attacks, with_info
from typer.testing import CliRunner

from auditkit.cli import app
from auditkit.errors import InputError
from auditkit.records.copying import copy_run
from auditkit.report import write_report
from auditkit.report.identity import hashes


def call(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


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
        ("report.html", "auditkit-digest", "other", "states no digest"),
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


@pytest.mark.parametrize(
    ("name", "model", "covers"),
    [
        ("my/bert", {}, "value of every weight"),
        ("mine.py:predict", {"verdict_corruption": "delete"}, "The file that defines it"),
        (None, {"verdict_corruption": "delete"}, "Its answers to a few fixed texts"),
        (None, {"verdict_corruption": "delete", "deterministic": False}, "does not identify it"),
    ],
)
def test_the_models_hash_is_described_by_its_kind(name, model, covers):
    run = make_run(1, settings={"model": {"name": name}})
    assert covers in hashes(with_info(run, model=changed(run.info.model, **model)), "")[1].covers


def test_the_markdown_summary_is_short_and_users_text_stays_text(tmp_path):
    hostile = f"{HOSTILE} | *x* [a](b) `c` ~~d~~ ![e](f)\n# g #"
    labels = dict.fromkeys(("title", "owner", "model_version", "intended_use"), hostile)
    folder = save(make_run(30, {hostile: GOOD}, settings={"report": labels}), tmp_path)
    text = call("report", folder, "--summary").stdout
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close", "code_inline"}
    assert sum(hostile.replace("\n", " ") in child.content for child in inline) >= 6
    assert sum(token.type == "td_open" for token in tokens) == 4
    assert text.count("✓ **Pass**") == 2
    assert len(text.splitlines()) < 30
    assert re.search("`[0-9a-f]{64}`", text)
    assert "witty" not in text and not (folder / "report.html").exists()


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    texts = [f"{HOSTILE} witty number {n} " + "and so on " * 40 * (n == 7) for n in range(30)]
    old = with_attacks(make_run(explainers={"lime": GOOD}, texts=texts), fresh_rbo=0.9)
    new = with_attacks(old, fresh_rbo=0.7)
    for row, score in {7: 0.1, 3: 0.3, 9: 1.0}.items():
        new = with_attacks(new, lambda record, row=row: record.row == row, fresh_rbo=score)
    write_report(save(new, folder / "new #2"))
    return save(old, folder / "old"), folder / "new #2"


def test_a_comparisons_page_shows_what_regressed_and_what_moved_most(visit, runs, tmp_path):
    assert call("compare", *runs, "--out", tmp_path, "--gate").exit_code == 3
    page = visit(tmp_path / "comparison.html")
    page.set_viewport_size({"width": 375, "height": 740})
    assert page.locator("#changes .badge").all_inner_texts() == ["✓ Held", "✕ Regressed"]
    moved = page.locator(".moved h3").all_inner_texts()
    assert (moved[0], moved[1][:6], moved[-1]) == (
        "Row 7: fell from 0.90 to 0.10",
        "Row 3:",
        "Row 9: rose from 0.90 to 1.00",
    )
    assert "29 fell, 1 rose" in page.inner_text("#moved")
    assert "[…]" in page.locator(".excerpt").first.text_content()
    assert "onerror" in page.inner_text("#moved") and page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    page.click("text=row 7 in its report")
    page.wait_for_selector(".document")
    assert rows(page) == [7]


def test_a_comparison_with_a_redacted_run_quotes_neither_and_replaces_no_report(runs, tmp_path):
    copy_run(runs[0], tmp_path / "copy", redact=True)
    call("compare", tmp_path / "copy", runs[1], "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Row 7: fell" in page and not re.findall("witty|onerror|reviews.csv|new%20", page)
    for name in ("report.html", "records.jsonl"):
        with pytest.raises(InputError, match="--out takes"):
            call("compare", *runs, "--out", runs[1] / name)
