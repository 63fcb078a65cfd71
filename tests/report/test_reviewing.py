"""A reviewer's steps through the page: links, Back, print, a phone, dark mode and the keyboard."""

import re
import subprocess
from collections import Counter

import pytest
from axe_playwright_python.sync_playwright import Axe
from pages import open_all, rows, with_pair
from synthetic_runs import (
    GOOD,
    MIDDLING,
    RANDOM,
    changed,
    make_run,
    save,
    untested,
    with_attacks,
    with_records,
    with_scores,
)

from auditkit.records.copying import copy_run
from auditkit.records.folder import run_digest
from auditkit.records.redaction import Redactor
from auditkit.records.schema import RankingPair, Swap
from auditkit.report import write_report

LONG = "donaudampfschifffahrtsgesellschaftskapitän"
NOISE = RankingPair(before=[LONG, "plot", "film", "bold"], after=["bold", "film", "plot", LONG], rbo=0.1)
LABELS = {"title": "Review triage", "owner": "Care team", "model_version": "2.4", "intended_use": "Sorting reviews."}
UNTESTED = {5, 6, 7}


def only(explainer, row):
    return lambda record: (record.explainer, record.row) == (explainer, row)


@pytest.fixture(scope="module")
def run():
    run = make_run(36, {"good": GOOD, "shaky": MIDDLING, "wrong": RANDOM}, settings={"report": LABELS})
    run = with_attacks(with_records(run, with_pair), only("good", 12), swaps=[], least_alike=NOISE)
    run = with_records(run, lambda record: changed(record, floor_rbo=0.2), only("good", 12))
    for row, stability in {12: 0.2, 1: 0.575, 2: 0.696}.items():
        run = with_scores(run, only("good", row), stability=stability)
    aside = [Swap(start=0, end=4, original="film", substitute="movie")]
    run = with_attacks(run, lambda record: record.row < 4, backed=20, backed_swaps=aside)
    run = with_records(run, untested, lambda record: record.row in UNTESTED)
    return with_scores(run, lambda record: record.row in UNTESTED, stability=None)


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    write_report(folder := save(run, tmp_path_factory.mktemp("reviewed")))
    return folder / "report.html"


def test_the_first_screen_says_whose_model_it_is(visit, report):
    page = visit(report)
    assert page.title() == "Review triage"
    for words in LABELS.values():
        assert words in page.inner_text("#verdict header")


def test_the_least_stable_document_shows_two_rankings_though_no_edit_was_kept(visit, report):
    page = visit(report, "#documents?explainer=good&order=stability")
    first = page.locator(".document").first
    assert first.get_attribute("data-row") == "12"
    first.locator("summary").click()
    assert "Explained twice with no edit, it scores 0.20" in first.locator(".attack").inner_text()
    assert "so the first can differ from what is underlined above" in first.inner_text()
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
        ("#documents?explainer=gone&order=constructor&x=%ZZ", "Showing 5 of 36 documents.", "#documents"),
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


def test_back_from_a_document_returns_to_the_same_place_and_focus(visit, report):
    page = visit(report)
    page.click("#more")
    page.click("#more")
    link = page.locator(".document h3 a").nth(12)
    link.focus()
    name, height = link.inner_text(), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    assert page.locator(".document").count() == 1
    page.go_back()
    page.wait_for_function("document.querySelectorAll('.document').length === 15")
    assert page.evaluate("[scrollY, document.activeElement.textContent]") == [height, name]


def test_the_printout_is_the_same_short_record_whatever_is_filtered(visit, report, tmp_path):
    def printed(page):
        page.pdf(path=tmp_path / "record.pdf", format="A4")
        done = subprocess.run(["pdftotext", tmp_path / "record.pdf", "-"], capture_output=True, text=True, check=True)
        return [" ".join(each.split()) for each in done.stdout.split("\f")[:-1]]

    page = visit(report)
    pages = printed(page)
    assert 3 <= len(pages) <= 6
    assert all(run_digest(report.parent) in each for each in pages)
    text = " ".join(pages)
    for words in (
        *LABELS.values(),
        *("Kept edits", "Edits that were set aside", "The rule, and its limits", "Never the code that it imports"),
        *("good, row 12: stability 0.20", "Stability: pass, on 33 documents", "leaves out", "Signature", "Reject"),
    ):
        assert words in text
    page.fill("#search", "witty")
    assert printed(page) == pages
    page.set_viewport_size({"width": 680, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 680


def test_a_documents_few_figures_add_up_and_are_rounded_once(visit, report, run):
    for row, score in ((1, "0.58"), (2, "0.696")):
        page, record = visit(report, f"#row-{row}?explainer=good"), next(filter(only("good", row), run.records))
        assert page.locator(".score b").last.text_content() == f"{score}▼"
        kept = len(record.attack.swaps)
        assert page.locator(".attack > p:not(.quiet)").all_inner_texts() == [
            f"The attack tried {record.attack.tried} edits, and kept {kept or 'none'}.",
            *[f"With the kept edits, stability is {score}."] * bool(kept),
            f"Explained twice with no edit, it scores {record.floor_rbo:.2f}, where 1 means no change.",
            "Set aside, since the model itself then relies on other words: filmmovie",
        ]


def test_untested_documents_come_last_and_an_empty_search_has_a_way_out(visit, report):
    page = visit(report, "#documents?order=best")
    assert set(rows(page)[-3:]) == UNTESTED
    page.fill("#search", "absent")
    assert rows(page) == []
    page.click("text=Clear the filters")
    assert (len(rows(page)), page.input_value("#search"), page.input_value("#order")) == (36, "", "best")


def test_the_order_is_that_of_the_explainer_in_view(visit, report, run):
    page, tested = visit(report, "#documents?order=stability"), [record for record in run.records if record.attack]
    by_score = sorted(tested, key=lambda record: record.scores.stability)
    firsts = list({record.row: record for record in by_score[::-1]}.values())
    firsts.sort(key=lambda record: record.scores.stability)
    assert rows(page)[:33] == [record.row for record in firsts]
    assert page.locator(".result:first-of-type h4").all_inner_texts()[:33] == [record.explainer for record in firsts]
    page.select_option("#explainer", label="shaky")
    assert rows(page)[:33] == [record.row for record in by_score if record.explainer == "shaky"]


def test_the_models_reasons_say_how_many_there_are_and_lead_to_the_rest_and_to_their_documents(visit, report, run):
    page = visit(report)
    own = [record for record in run.records if record.explainer == "shaky" and record.target == 1]
    tops = {}
    for record in own:
        by_size = sorted(record.explanation, key=lambda unit: -abs(unit.weight))
        tops[record.row] = list(dict.fromkeys(unit.text for unit in by_size))[:3]
    counts = Counter(word for words in tops.values() for word in words)
    page.click("text=Explaining “positive”")
    card = page.locator(".reasons[open] .card", has_text="shaky")
    assert f"8 of {len(counts)} words, from {len(own)} documents" in card.inner_text()
    assert f") {max(counts.values())} of " in card.locator("li small").first.inner_text()
    card.locator("summary").click()
    assert sorted(card.locator("a").all_inner_texts()) == sorted(counts)
    word = card.locator("a").last.inner_text()
    card.locator("a").last.click()
    assert sorted(rows(page)) == [row for row, words in tops.items() if word in words]
    assert word in page.inner_text("#word")
    assert "not the model’s reasons" in page.locator(".reasons[open] .card", has_text="wrong").inner_text()


def test_a_redacted_page_has_no_reasons_and_none_of_the_words(visit, report, tmp_path):
    copy_run(report.parent, tmp_path / "copy", Redactor())
    write_report(tmp_path / "copy")
    page = visit(tmp_path / "copy" / "report.html", "#row-12?explainer=good")
    assert page.locator("#reasons, .ranks, .edits, .panels .chart").count() == 0
    assert "The text is withheld." in page.inner_text(".document")
    assert not re.findall(f"{LONG}|witty|tedious|storyline|Review triage|Care team", page.content())


@pytest.mark.parametrize("width", [375, 761])
def test_a_narrow_screen_has_the_menu_in_reach_and_legible_labels_and_cuts_nothing_off(visit, report, width):
    page = visit(report)
    page.set_viewport_size({"width": width, "height": 740})
    assert page.evaluate("document.documentElement.scrollHeight") < 13000
    page.click("nav >> text=Sign")
    assert page.locator("nav").bounding_box()["y"] == 0
    assert page.locator("nav").bounding_box()["height"] <= page.locator("#sign").bounding_box()["y"]
    page.evaluate("location.hash = '#row-12'")
    open_all(page)
    beyond = """all => all.filter(each => {
        const box = each.getBoundingClientRect(), holder = each.parentElement.closest(".ranks, body");
        return box.width && (box.left < 0 || box.right > holder.getBoundingClientRect().right + 1) })"""
    assert page.locator("nav a, td, .badge, .ranks bdi, select").evaluate_all(beyond + ".map(e => e.outerHTML)") == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    sizes = (
        "all => all.map(each => parseFloat(getComputedStyle(each).fontSize) * each.ownerSVGElement.getScreenCTM().a)"
    )
    assert min(page.locator("svg text").evaluate_all(sizes)) >= 11
    assert LONG in page.locator(".ranks bdi").all_inner_texts()
    labels = page.locator("#spread td").evaluate_all("all => all.map(cell => cell.dataset.label)")
    assert labels[:8] == ["Documents", "Below what a pass needs", "Lowest", "Mean"] * 2


def test_the_focus_is_never_under_the_menu(visit, report):
    page = visit(report)
    page.focus("#print")
    seen = set()
    for _ in range(36):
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
    assert colour(".panels .chart .mif", "stroke") == colour(".chart text", "fill") == colour("body", "color")
