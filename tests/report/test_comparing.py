"""The page and the terminal output of a comparison."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from pages import HOSTILE, call, cells, rows, stopped_early, with_pair
from synthetic_runs import GOOD, Quality, lost, make_run, save, with_records, with_scores

from auditkit.errors import InputError
from auditkit.records.copying import copy_run
from auditkit.records.redaction import Redactor
from auditkit.report import write_report


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    texts = [f"{HOSTILE} witty number {n} " + "and so on " * 40 * (n == 7) for n in range(30)]
    old = with_scores(with_records(make_run(explainers={"lime": GOOD}, texts=texts), with_pair), stability=0.9)
    new = with_scores(old, stability=0.7)
    for row, score in {7: 0.1, 3: 0.3, 9: 1.0}.items():
        new = with_scores(new, lambda record, row=row: record.row == row, stability=score)
    write_report(save(new, folder / "new #2"))
    return save(old, folder / "old"), folder / "new #2"


def test_the_page_and_the_terminal_show_what_regressed_an_example_and_the_next_step(visit, runs, tmp_path):
    result = call("compare", *runs, "--out", tmp_path, "--gate")
    assert result.exit_code == 3
    assert len(result.stdout.splitlines()) <= 20
    for words in ("0.90 → 0.68", "How alike its top words", "The largest loss, row 7 (0.90 → 0.10)", "Next: Undo"):
        assert words in result.stdout
    page = visit(tmp_path / "comparison.html")
    box = page.locator(".moved").first.bounding_box()
    assert box["y"] + box["height"] <= 900
    page.set_viewport_size({"width": 375, "height": 740})
    assert page.locator("#changes .badge").all_inner_texts() == ["✕ Regressed", "✓ Held", "✓ Held"]
    moved = page.locator(".moved h3").all_inner_texts()
    assert (moved[0], moved[-1]) == (
        "Row 7: stability fell from 0.90 to 0.10",
        "Row 9: stability rose from 0.90 to 1.00",
    )
    assert "29 fell, 1 rose" in page.inner_text("#moved")
    assert "…" in page.locator(".excerpt").first.text_content()
    assert "onerror" in page.inner_text("#moved") and page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    page.click("text=row 7 in its report")
    page.wait_for_selector(".document")
    assert rows(page) == [7]


def test_with_a_redacted_run_neither_is_quoted(runs, tmp_path):
    copy_run(runs[0], tmp_path / "copy", Redactor())
    said = call("compare", tmp_path / "copy", runs[1], "--out", tmp_path / "page.html").stdout
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Row 7: stability fell" in page
    assert not re.findall("witty|onerror|reviews.csv|new%20", page + said)


def test_only_an_earlier_comparison_is_replaced(runs, tmp_path):
    for name in ("report.html", "records.jsonl"):
        with pytest.raises(InputError, match="--out takes"):
            call("compare", *runs, "--out", runs[1] / name)
    (tmp_path / "notes.html").write_text("<p>My notes on a comparison of two audits")
    with pytest.raises(InputError, match="is no comparison"):
        call("compare", *runs, "--out", tmp_path / "notes.html")
    assert (tmp_path / "notes.html").read_text() == "<p>My notes on a comparison of two audits"
    for pair, headline in ((runs, "Regression"), (runs[:1] * 2, "No regression")):
        call("compare", *pair, "--out", tmp_path / "page.html")
        assert f"<h1>{headline}" in (tmp_path / "page.html").read_text("utf-8")


def test_two_recommendations_are_compared_by_their_winners(visit, tmp_path):
    for age, winner in {"old": "occlusion", "new": "shap@500"}.items():
        run = stopped_early({"bad": Quality(9, 0.3), winner: GOOD}, recommends=True)
        write_report(save(run, tmp_path / age))
    same = call("compare", tmp_path / "old", tmp_path / "old", "--gate")
    assert (same.exit_code, same.stdout.splitlines()[0]) == (0, "No regression.")
    call("compare", tmp_path / "old", tmp_path / "new", "--out", tmp_path)
    assert all(row[0].startswith("occlusion → shap,") for row in cells(visit(tmp_path / "comparison.html"), "#changes"))
    for place, winner in enumerate(("occlusion", "shap")):
        page = visit(tmp_path / "comparison.html")
        page.locator(".moved a").nth(place).click()
        assert page.inner_text(".who h4") == winner


def test_documents_on_which_the_new_explainer_crashes_are_shown_as_losses(visit, tmp_path):
    old = make_run(40, {"mine": GOOD})
    new = with_records(with_scores(old, stability=0.88), lost, lambda record: record.row < 13)
    result = call("compare", save(old, tmp_path / "old"), save(new, tmp_path / "new"), "--out", tmp_path, "--gate")
    assert result.exit_code == 3
    assert "it lost 13: RuntimeError: out of memory" in " ".join(result.stdout.split())
    page = visit(tmp_path / "comparison.html")
    assert page.inner_text(".lost h2") == "mine lost 13 of the 40 documents that the old run explained"
    assert page.inner_text(".lost p").startswith("RuntimeError: out of memory Rows 0, 1, 2,")
    before = sum(record.scores.stability for record in old.records[13:]) / 27
    stability = next(row for row in cells(page, "#changes") if "stability" in row[0])
    assert (stability[2], stability[4]) == (f"{before:.2f} → 0.88", "27")
    assert "in the new run" in page.inner_text("#changes .notice")
    assert "counterpart" not in page.inner_text("main")


def test_an_explainer_that_the_new_run_lacks_is_named(tmp_path):
    old = save(make_run(15, {"shap": GOOD, "lime": GOOD}), tmp_path / "old")
    new = save(make_run(15, {"lime": GOOD}), tmp_path / "new")
    assert "The new run lacks shap." in call("compare", old, new, "--out", tmp_path).stdout
    assert "The new run lacks shap." in (tmp_path / "comparison.html").read_text("utf-8")
