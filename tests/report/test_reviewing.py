"""A reviewer's steps through the page: links, Back, print, a phone, dark mode and the keyboard."""

import re
import subprocess
from collections import Counter

import pytest
from axe_playwright_python.sync_playwright import Axe
from pages import open_all, rows
from synthetic_runs import GOOD, MIDDLING, changed, make_run, save, untested, with_attacks, with_info, with_records

from auditkit.records.copying import copy_run
from auditkit.records.digest import run_digest
from auditkit.records.schema import RankingPair
from auditkit.report import write_report

LONG = "donaudampfschifffahrtsgesellschaftskapitän"
NOISE = RankingPair(before=[LONG, "plot", "film", "bold"], after=["bold", "film", "plot", LONG], rbo=0.1)
LABELS = {"title": "Review triage", "owner": "Care team", "model_version": "2.4", "intended_use": "Sorting reviews."}
UNTESTED = {5, 6, 7}


def upside_down(record):
    judged = record.faithfulness["mask"]
    judged = changed(judged, srg=-judged.srg, mif_curve=judged.lif_curve, lif_curve=judged.mif_curve)
    return changed(record, explanation=record.explanation[::-1], faithfulness={"mask": judged})


def only(explainer, row):
    return lambda record: (record.explainer, record.row) == (explainer, row)


@pytest.fixture(scope="module")
def run():
    run = make_run(36, {"good": GOOD, "shaky": MIDDLING, "wrong": GOOD}, settings={"report": LABELS})
    run = with_records(run, upside_down, lambda record: record.explainer == "wrong")
    run = with_attacks(run, only("good", 12), swaps=[], fresh_rbo=0.2, floor_rbo=0.2, least_alike=NOISE)
    run = with_attacks(run, only("good", 1), fresh_rbo=0.575, occlusion_rbo=0.575)
    run = with_attacks(run, only("good", 2), fresh_rbo=0.696, occlusion_rbo=0.57496)
    run = with_attacks(run, lambda record: record.row < 4, backed=2, model_share=0.25)
    run = with_attacks(run, tried=9, tried_by_kind={"synonyms": 6, "form": 3})
    run = with_records(run, untested, lambda record: record.row in UNTESTED)
    return with_info(run, model=changed(run.info.model, classes=["negative", "positive", "mixed"]))


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    write_report(folder := save(run, tmp_path_factory.mktemp("reviewed")))
    return folder / "report.html"


def test_the_first_screen_says_whose_model_it_is_and_what_is_not_covered(visit, report):
    page = visit(report)
    assert page.title() == "Review triage"
    for words in (*LABELS.values(), "Not covered: the class “mixed”", "It is worse than random."):
        assert words in page.inner_text("#verdict")
    box = page.locator(".verdict").last.bounding_box()
    assert box["y"] + box["height"] <= 800


def test_the_least_stable_document_shows_two_rankings_though_no_edit_was_kept(visit, report):
    page = visit(report, "#documents?explainer=good&order=stability")
    first = page.locator(".document").first
    assert first.get_attribute("data-row") == "12"
    assert "agrees with itself at 0.20: this is its own noise" in first.inner_text()
    left, right = first.locator(".ranks ol").all()
    assert (left.locator("bdi").all_inner_texts(), right.locator("bdi").all_inner_texts()) == (
        NOISE.before,
        NOISE.after,
    )
    assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_an_address_opens_its_document_with_its_filters(visit, report):
    page = visit(report, "#row-30")
    assert rows(page) == [30]
    assert 0 <= page.locator(".document").bounding_box()["y"] < 200
    page.click("#whole")
    page.select_option("#explainer", label="shaky")
    page.fill("#search", "witty")
    page.locator(".document h3 a").nth(1).click()
    sent, row = page.url, rows(page)
    assert sent.endswith(f"#row-{row[0]}?search=witty&explainer=shaky")
    page.goto("about:blank")
    page.goto(sent)
    assert (rows(page), page.input_value("#search"), page.locator(".who h4").all_inner_texts()) == (
        row,
        "witty",
        ["shaky"],
    )


@pytest.mark.parametrize(
    ("fragment", "status", "kept"),
    [
        ("#row-99", "Row 99 is not in this audit.", "#row-99"),
        ("#row-3?search=absent", "Showing row 3 alone.", "#row-3"),
        ("#documents?explainer=gone&order=constructor&x=%ZZ", "Showing 10 of 36 documents.", "#documents"),
    ],
)
def test_an_address_that_does_not_fit_is_put_right(visit, report, fragment, status, kept):
    page = visit(report)
    page.evaluate("hash => { location.hash = hash }", fragment)
    page.wait_for_function("history.state")
    assert (page.inner_text("#count"), page.evaluate("location.hash")) == (status, kept)


def test_back_and_forward_keep_the_list_and_its_filters_together(visit, report, run):
    page = visit(report)
    email = {record.row for record in run.records if record.group == "email"}
    page.select_option("#group", label="email")
    page.click("nav >> text=Figures")
    assert page.url.endswith("#figures?group=email")
    page.select_option("#group", label="All")
    page.go_back()
    assert (page.input_value("#group"), set(rows(page))) == ('"email"', email)
    page.go_back()
    page.go_back()
    assert (page.input_value("#group"), len(rows(page))) == ("", 36)
    link = page.locator(".document h3 a").nth(25)
    link.scroll_into_view_if_needed()
    height = page.evaluate("scrollY")
    link.click()
    page.go_back()
    page.wait_for_function(f"Math.abs(scrollY - {height}) < 2")
    assert page.locator(".document").count() == 36


def test_the_printout_is_the_same_short_record_whatever_is_filtered(visit, report, tmp_path):
    def printed(page):
        page.pdf(path=tmp_path / "record.pdf", format="A4")
        done = subprocess.run(["pdftotext", tmp_path / "record.pdf", "-"], capture_output=True, text=True, check=True)
        return [" ".join(each.split()) for each in done.stdout.split("\f")[:-1]]

    page = visit(report)
    pages = printed(page)
    assert 3 <= len(pages) <= 6
    assert all(run_digest(report.parent) in each for each in pages)
    shown = len(set(re.findall(r"Row (\d+):", text := " ".join(pages))))
    for words in (
        *LABELS.values(),
        *("The rules of the verdict", "What this audit cannot tell you", "What each hash covers"),
        *("Row 12: stability 0.20", f"shows {shown} of the 36 documents", "It leaves out", "Signature", "Reject"),
    ):
        assert words in text
    page.fill("#search", "witty")
    assert printed(page) == pages
    page.set_viewport_size({"width": 680, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 680


def test_figures_are_rounded_once_and_agree_with_their_marks(visit, report):
    for row, score, model in ((1, "0.58▼", "0.58"), (2, "0.696▼", "0.57")):
        page = visit(report, f"#row-{row}?explainer=good")
        assert page.locator(".score b").last.text_content() == score
        assert f"the model {model}" in page.locator(".readout").last.text_content()


def test_no_colour_contradicts_a_verdict(visit, report):
    page = visit(report, "#row-0?explainer=wrong")
    fills = page.locator(".overview .marker").evaluate_all("all => all.map(each => getComputedStyle(each).fill)")
    red = page.locator(".badge.fail").first.evaluate("badge => getComputedStyle(badge).backgroundColor")
    assert fills[2] == red != fills[0]
    area = """shape => Math.abs([...shape.points].reduce((sum, a, at, all) => {
        const b = all[(at + 1) % all.length]; return sum + a.x * b.y - b.x * a.y }, 0))"""
    for chart, good in (("#curves figure >> nth=0", True), ("#curves figure >> nth=2", False), (".panels", False)):
        gap, loss = (page.locator(chart).locator(kind).evaluate(area) for kind in (".gap", ".loss"))
        assert gap > 20 * loss if good else loss > 20 * gap
    for place in (".overview", "#findings", "#figures td.judged >> nth=2", "#curves figure >> nth=2", ".who"):
        assert "worse than random" in page.text_content(place), place


def test_untested_documents_come_last_and_an_empty_search_has_a_way_out(visit, report):
    page = visit(report, "#documents?order=best")
    assert set(rows(page)[-3:]) == UNTESTED
    page.fill("#search", "absent")
    assert rows(page) == []
    page.click("text=Clear the filters")
    assert (len(rows(page)), page.input_value("#search"), page.input_value("#order")) == (36, "", "best")


def test_the_order_is_that_of_the_explainer_in_view(visit, report, run):
    page, tested = visit(report, "#documents?order=stability"), [record for record in run.records if record.attack]
    by_score = sorted(tested, key=lambda record: record.attack.fresh_rbo)
    firsts = list({record.row: record for record in by_score[::-1]}.values())
    firsts.sort(key=lambda record: record.attack.fresh_rbo)
    assert rows(page)[:33] == [record.row for record in firsts]
    assert page.locator(".result:first-of-type h4").all_inner_texts()[:33] == [record.explainer for record in firsts]
    page.select_option("#explainer", label="shaky")
    assert rows(page)[:33] == [record.row for record in by_score if record.explainer == "shaky"]


def test_each_figure_of_a_slice_has_its_own_count(visit, report, run):
    page, part = visit(report), {record.row for record in run.records if record.prediction == 1}
    cells = page.locator("#slices tr", has_text="positive").locator("td:first-of-type small:last-child")
    assert part & UNTESTED
    assert cells.all_inner_texts() == [f"{len(part)} documents", f"{len(part - UNTESTED)} documents"]


def test_the_attack_is_told_in_plain_words_and_by_kind(visit, report):
    page = visit(report)
    card = page.locator(".effort").first.inner_text()
    for words in ("297 edits, a median of 9", "nothing to try in 3", "25% of the change", "8 edits in 4 documents"):
        assert words in card
    assert "99 tried, 0 kept" in page.inner_text("#attack tr:has-text('Edits of form')")
    assert "How hard it was tested" not in page.inner_text("#verdict")


def test_the_models_reasons_lead_to_their_documents(visit, report, run):
    page = visit(report)
    own = [record for record in run.records if record.explainer == "shaky" and record.target == 1]
    tops = {r.row: list(dict.fromkeys(unit.text for unit in r.explanation if unit.weight > 0))[:3] for r in own}
    fallen = {r.row: set(r.attack.ranking_before[:3]) - set(r.attack.ranking_after[:3]) for r in own if r.attack}
    lists = page.locator(".reasons", has_text="Explaining positive").locator(".card", has_text="shaky").locator("ol")
    for listed, words in zip(lists.all(), (tops, fallen), strict=True):
        word, counts = listed.locator("a").first.inner_text(), Counter(w for each in words.values() for w in each)
        assert listed.locator("small").first.inner_text().startswith(f"{max(counts.values())} of ")
        listed.locator("a").first.click()
        assert sorted(rows(page)) == [row for row, each in words.items() if word in each]
        assert word in page.inner_text("#word")
    assert "not the model’s reasons" in page.locator(".reasons .card", has_text="wrong").first.inner_text()


def test_a_redacted_page_has_no_reasons_and_none_of_the_words(visit, report, tmp_path):
    copy_run(report.parent, tmp_path / "copy", redact=True)
    write_report(tmp_path / "copy")
    page = visit(tmp_path / "copy" / "report.html", "#row-12?explainer=good")
    assert "Withheld" in page.inner_text("#reasons")
    assert page.locator(".ranks").count() == 1
    assert not re.findall(f"{LONG}|witty|tedious|storyline|Review triage|Care team", page.content())


@pytest.mark.parametrize("width", [375, 1024, 1121])
def test_nothing_is_cut_off_on_a_narrow_screen(visit, report, width):
    page = visit(report, "#row-12")
    page.set_viewport_size({"width": width, "height": 740})
    open_all(page)
    beyond = """all => all.filter(each => {
        const box = each.getBoundingClientRect(), holder = each.parentElement.closest(".ranks, main");
        return box.width && (box.left < 0 || box.right > holder.getBoundingClientRect().right + 1) })"""
    assert page.locator("nav a, td, .badge, .ranks bdi, select").evaluate_all(beyond + ".map(e => e.outerHTML)") == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert LONG in page.locator(".ranks bdi").all_inner_texts()
    assert page.get_attribute("#figures td.judged >> nth=0", "data-label") == "Share · of the ceiling"


def test_the_focus_is_never_under_the_menu(visit, report):
    page = visit(report)
    page.focus("#print")
    seen = set()
    for _ in range(70):
        page.keyboard.press("Shift+Tab")
        tag, top, menu, outline = page.evaluate(
            """[document.activeElement.tagName, document.activeElement.getBoundingClientRect().top,
            document.querySelector("nav").getBoundingClientRect().bottom,
            getComputedStyle(document.activeElement).outlineStyle]"""
        )
        assert top >= menu and outline != "none", tag
        seen.add(tag)
    assert {"A", "SUMMARY", "SELECT", "INPUT", "BUTTON"} <= seen
    page.focus("nav a[href='#documents']")
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.id") == "search"


@pytest.mark.parametrize(("scheme", "width"), [("light", 375), ("dark", 1280)])
def test_axe_finds_nothing(visit, report, scheme, width):
    page = visit(report, "#row-12")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    red, *_ = map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))
    assert (red < 50) == (scheme == "dark")
    found = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []


def test_highlights_and_charts_survive_a_high_contrast_theme(visit, report):
    page = visit(report, "#row-12")
    page.emulate_media(color_scheme="dark", forced_colors="active")

    def colour(selector, name):
        return page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{name}")

    assert colour(".text .w4", "backgroundColor") not in {colour("body", "backgroundColor"), "rgba(0, 0, 0, 0)"}
    assert colour(".panels .mif", "stroke") == colour(".chart text", "fill") == colour("body", "color")
