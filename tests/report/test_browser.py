"""What the page shows, for ordinary, odd and hostile runs."""

import shlex

import pytest
from pages import HOSTILE, open_all, rows, with_pair
from synthetic_runs import (
    GOOD,
    RANDOM,
    changed,
    lost,
    make_record,
    make_run,
    save,
    untested,
    with_attacks,
    with_info,
    with_records,
    with_scores,
)

from auditkit.records.folder import RunData
from auditkit.records.schema import Extension, Plausibility, QuoteTest, RankingPair, Swap
from auditkit.report import notebook_html, write_report
from auditkit.report.explanation import explanation_html


def test_filters_search_and_order(visit):
    run = make_run(24, {"good": GOOD, "shaky": RANDOM})
    run = with_records(with_records(run, lost, lambda r: r.row == 3), untested, lambda r: r.row == 5)
    run = with_records(run, lambda r: changed(r, flags=["Odd."]), lambda r: r.row == 7)
    page, good = visit(run), [r for r in run.records if r.explainer == "good" and r.status == "ok"]
    assert page.inner_text("#count") == "Showing 5 of 24 documents."
    page.select_option("#explainer", label="good")
    assert set(page.locator(".who h4").all_inner_texts()) == {"good"}

    def margin(record):
        return min(record.scores.faithfulness - 0.5, record.scores.top_words - 0.6, record.scores.stability - 0.7)

    assert rows(page)[:8] == [record.row for record in sorted(good, key=margin)][:8]
    page.select_option("#order", "row")
    choices = [
        ("#prediction", "positive", [r.row for r in good if r.prediction == 1]),
        ("#correctness", "misclassified", [r.row for r in good if r.label != r.prediction]),
        ("#group", "email", [r.row for r in good if r.group == "email"]),
        ("#show", "With an edit", [r.row for r in good if r.attack and r.attack.swaps]),
        ("#show", "Below what a pass needs", [r.row for r in good if margin(r) < 0]),
        ("#show", "Skipped or failed", [3]),
        ("#show", "With no edit to try", [5]),
        ("#show", "With a warning", [7]),
    ]
    for control, label, expected in choices:
        page.select_option(control, label=label)
        assert rows(page) == expected, label
        page.select_option(control, index=0)
    page.fill("#search", "WITTY plot")
    assert rows(page) == [r.row for r in run.records[::2] if "witty" in r.text and "plot" in r.text] != []
    for search in ("#17", "Row 17", " row17 ", "17"):
        page.fill("#search", search)
        assert rows(page) == [17]
    page.fill("#search", "(no such word")
    assert page.inner_text("#count") == "No document matches."


def test_a_document_shows_its_spans_swaps_ranks_and_curves(visit):
    texts = ["😡 unbelievably naïve 👩‍👩‍👧 यह फिल्म 这部 didn't work for me at all, truly"]
    run = next(
        r for seed in range(9) if (r := make_run(1, {"a": GOOD}, texts=texts, seed=seed)).records[0].attack.swaps
    )
    page, (record,) = visit(with_records(run, with_pair), "#row-0"), run.records
    for unit in record.explanation:
        assert page.get_by_title(f"weight {unit.weight:.3g}", exact=True).text_content() == unit.text
    assert page.locator(".text del").all_text_contents() == [swap.original for swap in record.attack.swaps]
    assert page.locator(".text ins").all_text_contents() == [swap.substitute for swap in record.attack.swaps]
    assert page.locator(".ranks .link").count() >= 8
    assert len(page.get_attribute(".panels .mif >> nth=-1", "points").split()) == len(record.explanation) + 1


def test_the_keyboard_reaches_more_documents_and_their_details(visit):
    page = visit(make_run(7, {"good": GOOD}))
    page.focus("#more")
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.locator(".document").nth(5).locator(".panels").wait_for()
    assert page.locator(".document").count() == 7
    assert page.is_hidden("#more")


def test_hostile_text_is_shown_literally_everywhere(visit):
    run = make_run(explainers={HOSTILE: GOOD, "__proto__": RANDOM}, texts=[f"{HOSTILE} {n}" for n in range(4)])
    declared = {"verdict": {"min_documents": 2}, "data": {"group_column": HOSTILE}}
    declared["report"] = dict.fromkeys(("title", "owner", "model_version", "intended_use"), HOSTILE)
    pair = RankingPair(before=[HOSTILE, "b", "c", "d"], after=["b", "c", "d", HOSTILE], rbo=0.4)
    swap = Swap(start=0, end=1, original=HOSTILE, substitute=HOSTILE)
    run = with_attacks(run, least_alike=pair, swaps=[swap], backed_swaps=[swap])
    run = with_records(run, lambda r: changed(r, group=HOSTILE + "  " * (r.row % 2), flags=[HOSTILE]))
    run = with_records(run, lambda r: lost(r, reason=HOSTILE), lambda r: r.row == 0)
    page = visit(
        with_info(
            run,
            command=shlex.join(["auditkit", "audit", "--title", HOSTILE]),
            explainer_settings=[{HOSTILE: HOSTILE}, {}],
            explainer_sha256=["ef" * 32, None],
            extensions=[Extension(at=HOSTILE, documents_before=2, documents=4, explainers_added=[HOSTILE])],
            notices=[HOSTILE],
            resources={HOSTILE: HOSTILE},
            settings={**run.info.settings, **declared},
            model=changed(run.info.model, name=HOSTILE, classes=[HOSTILE, HOSTILE + "!"]),
            data=changed(run.info.data, name=HOSTILE, description=HOSTILE, left_out={HOSTILE: 1}),
        )
    )
    open_all(page)
    assert HOSTILE in page.title()
    for place in (
        "h1",
        ".intro",
        ".verdict h2",
        "#spread",
        "#slices",
        "#provenance pre",
        ".reason",
        ".who h4 >> nth=1",
    ):
        assert HOSTILE in page.locator(place).first.text_content(), place
    for place in (".title", "#explainers", ".signature", ".hashes", "#worst ins", "#set-aside ins", ".reasons summary"):
        assert HOSTILE in page.locator(place).first.text_content(), place
    # A unit with spaces is a sentence, of which a ranking shows the start.
    assert f"{HOSTILE[:69]}…" in page.locator(".ranks").first.text_content()
    assert page.text_content("[data-row='0'] .text") == f"{HOSTILE} 0"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    page.select_option("#group", index=2)
    assert sorted(rows(page)) == [1, 3]
    page.reload()
    assert sorted(rows(page)) == [1, 3]
    page.click(".reasons summary")
    page.locator(".words a").first.click()
    assert HOSTILE in page.text_content("#word")
    assert rows(page) and page.locator("img").count() == 0


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    write_report(save(make_run(2), tmp_path))
    file = tmp_path / "report.html"
    file.write_text(file.read_text("utf-8").replace("<main>", "<script>window.ran = 1</script><main>"), "utf-8")
    page = browser.new_page(offline=True)
    page.goto(file.as_uri())
    assert (page.evaluate("window.ran"), page.locator(".document").count()) == (None, 2)
    page.close()


def bare(record):
    return changed(untested(record), label=None, group=None, plausibility=Plausibility(auprc=0.6, f1=0.5, iou=0.4))


ODD_RUNS = {
    "no record": (lambda: RunData(make_run(3).info, []), "No document could be audited."),
    "only errors": (lambda: with_records(make_run(3), lost), "RuntimeError: out of memory"),
    "one document": (lambda: make_run(1), "the run has 1."),
    "one unit": (lambda: make_run(3, words=(1, 1)), "There is no score"),
    "regression": (lambda: make_run(5, regression=True), "change in the output"),
    "pairs": (lambda: make_run(texts=[("It rained", "I got wet"), ("Fine", "so")]), "rained\nI"),
    "no attack": (lambda: with_records(make_run(4, settings={"attack": {"method": "none"}}), bare), "AUPRC"),
    "long": (lambda: make_run(2, words=(400, 500)), "Without its highest"),
    "many": (lambda: make_run(3, {f"a long name {n} " * 3: GOOD for n in range(9)}), "Of 9 explainers"),
}


@pytest.mark.parametrize("kind", ODD_RUNS)
def test_an_odd_run_draws_cleanly_at_phone_width(visit, kind):
    make, expected = ODD_RUNS[kind]
    page = visit(make())
    page.set_viewport_size({"width": 360, "height": 740})
    open_all(page)
    text = page.text_content("main")
    assert expected in text
    assert not {"nan", "NaN", "None", "null", "undefined", "false", "inf"} & set(text.split())
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_notebooks_frame_runs_the_page_apart_from_its_host(visit, tmp_path):
    page = visit(notebook_html(save(make_run(3), tmp_path / "source")))
    frame = page.frame_locator("iframe")
    frame.locator(".document").nth(2).wait_for()
    frame.get_by_role("link", name="Row 1").click()
    assert frame.locator("#count").inner_text() == "Showing row 1 alone."
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None


def test_one_explanation_as_a_page(visit):
    record = make_record(0, HOSTILE, HOSTILE)
    page = visit(explanation_html([record, lost(record)], make_run(1).info.model))
    assert page.locator(".text").all_text_contents() == [HOSTILE, HOSTILE]
    top = page.get_by_title(f"weight {record.explanation[0].weight:.3g}", exact=True)
    assert top.text_content() == record.explanation[0].text
    assert top.evaluate("word => getComputedStyle(word).backgroundColor") != "rgba(0, 0, 0, 0)"


def test_a_run_without_an_attack_offers_nothing_about_edits(visit):
    run = with_scores(make_run(4, settings={"attack": {"method": "none"}}), stability=None)
    page = visit(with_records(run, lambda record: changed(record, attack=None, floor_rbo=None)))
    offered = " ".join(page.locator("option, nav a").all_text_contents()).lower()
    assert "lowest faithfulness" in offered
    assert "stab" not in offered and "edit" not in offered


def test_quotes_and_context_columns_are_shown_as_text(visit):
    test = QuoteTest(changes_without=True, holds_alone=True, others_change=0, others_hold=0.25)
    fields = {"claim": "quotes", "quotes": ["good"], "invented": ["<b>made up</b>"], "invented_quotes": 1}
    fields |= {"quote_test": test, "context": {"<i>price": "<u>3"}}
    page = visit(with_records(make_run(3, {"good": GOOD}), lambda record: changed(record, **fields)))
    card = page.locator("article.document").first
    card.locator("details").evaluate("details => (details.open = true)")
    card.get_by_text("25% of other spans keep it").wait_for()
    assert "Invented, and not in the text: “<b>made up</b>”" in card.inner_text()
    assert "<i>price <u>3" in card.inner_text()
