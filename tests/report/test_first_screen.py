"""The first screen, in a browser and in a terminal: the answer, its figure, an example and the next step."""

import re
from statistics import fmean

import pytest
from pages import call, old_run, stopped_early, with_pair
from synthetic_runs import (
    GOOD,
    RANDOM,
    Quality,
    changed,
    lost,
    make_run,
    save,
    with_attacks,
    with_info,
    with_records,
    with_scores,
)

from auditkit.records.copying import copy_run
from auditkit.records.redaction import Redactor
from auditkit.report import write_report

SHAKY = Quality(0.2, 0.45)
# What a reviewer could not work out, and what must then explain it.
TERMS = {
    "explainer": "An explainer shows people",
    "preset": "A preset is",
    "seed": "A seed is",
    "attack": "The attack is",
    "xaifooler": "xaifooler is",
    "ranking": "A ranking is",
    "agree": "Agreement with itself",
    "kept": "keeps the few",
    "settle": "Settled means",
    "samples": "Samples are",
    "model passes": "Model passes count",
    "budget": "A budget is",
    "@": "@ and a number",
}
BANNED = r"edits of form|attainable|candidate|own movement|SRG|RBO|ceiling"


def assert_plain(page):
    """On the first two screens, each hard word is explained, and no score is a percentage."""
    text = page.evaluate(
        """[...document.querySelectorAll("main > *")].filter(each => each.offsetTop < 1800 && each.id !== "documents")
        .filter(each => !["provenance", "method"].includes(each.id)).map(each => each.innerText).join(" ")"""
    )
    assert [term for term, meaning in TERMS.items() if term in text.lower() and meaning not in text] == []
    assert not re.findall(BANNED, text)
    assert not re.findall(r"\d%", " ".join(page.locator(".figure, .example").all_inner_texts()))


def test_a_pass_and_a_fail_fit_the_first_screen_with_all_that_a_reader_needs(visit):
    run = stopped_early({"occlusion": GOOD, "lime@100": SHAKY})
    page = visit(run)
    for selector in (".verdict >> nth=1", ".overview", ".terms"):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= 900
    good, shaky = page.locator(".verdict").all()
    assert page.locator(".verdict .badge").all_inner_texts() == ["✓ Pass", "✕ Fail"]
    scores = {r.row: r.scores.stability for r in run.records if r.explainer == "lime@100"}
    deciding = " ".join(shaky.locator(".deciding").inner_text().split())
    assert deciding.startswith(f"Stability {fmean(scores.values()):.2f} (")
    assert deciding.endswith("needs 0.70 How alike its top words stay under the most upsetting small edits.")
    assert shaky.locator(".command").inner_text().endswith("--explainer lime@400")
    assert "You can show these explanations" in good.locator(".next").inner_text()
    assert_plain(page)

    def example(card, name):
        row = int(card.locator(".example a").inner_text().removeprefix("row "))
        return next(record for record in run.records if (record.row, record.explainer) == (row, name))

    failed = example(shaky, "lime@100")
    assert failed.scores.stability <= fmean(scores.values()) < 0.7
    assert shaky.locator("ins").all_inner_texts()[1:] == [swap.substitute for swap in failed.attack.swaps]
    before, after = shaky.locator("dd").all_inner_texts()
    assert after != before == " · ".join(failed.attack.least_alike.before[:5])
    typical = example(good, "occlusion")
    others = sorted(record.scores.top_words for record in run.records if record.explainer == "occlusion")
    assert others[5] <= typical.scores.top_words <= others[-6]
    assert good.locator(".excerpt").inner_text() == typical.text
    zone, (passing, failing) = page.locator(".zone").bounding_box(), page.locator(".marker").all()
    assert zone["x"] < passing.bounding_box()["x"]
    assert passing.bounding_box()["y"] < zone["y"] + zone["height"] < failing.bounding_box()["y"]


@pytest.mark.parametrize(
    ("score", "evidence"),
    [("faithfulness", "the probability goes from"), ("top_words", "What moves the model"), ("stability", "Its top")],
)
def test_the_figure_that_is_marked_and_shown_is_the_one_that_caused_the_fail(visit, score, evidence):
    page = visit(with_scores(with_records(make_run(15, {"mine": GOOD}), with_pair), **{score: 0.2}))
    assert page.get_attribute(".deciding", "data-score") == score
    assert page.locator(".deciding").count() == 1
    assert "A document behind the fail" in page.inner_text(".example")
    assert evidence in page.inner_text(".example")
    assert page.inner_text(".verdict").count("0.20 (") == 1


def noticed(run):
    return with_info(run, notices=["A long notice about the data. " * 8] * 3)


def long_texts(quality):
    return with_records(make_run(15, {"lime@100": quality}, words=(90, 100)), with_pair)


RUNS = {
    "pass": (lambda: long_texts(GOOD), "You can show"),
    "unstable": (lambda: long_texts(SHAKY), "--explainer lime@400"),
    "neither": (lambda: noticed(with_attacks(long_texts(RANDOM), backed=1)), "more notes."),
    "too close": (lambda: stopped_early({"mine": Quality(0.2, 0.71, 0.1)}, 20), "too close to call"),
    "too few": (lambda: make_run(4, {"mine": GOOD}), "A pass needs 15 distinct documents"),
    "unattacked": (lambda: make_run(15, {"mine": GOOD}, settings={"attack": {"method": "none"}}), "--attack xaifooler"),
    "errors": (lambda: with_records(make_run(15, {"mine": GOOD}), lost, lambda r: r.row < 5), "out of memory"),
}


@pytest.mark.parametrize("kind", RUNS)
def test_the_terminal_says_the_same_in_twenty_lines_of_eighty_columns(visit, tmp_path, kind):
    make, expected = RUNS[kind]
    lines = call("report", save(make(), tmp_path / "r")).stdout.splitlines()
    assert sum(max(1, -(-len(line) // 80)) for line in lines) <= 20
    assert all(len(line) <= 80 for line in lines if not line.startswith(("  auditkit ", "Report: ")))
    said, page = " ".join(" ".join(lines).split()), visit(tmp_path / "r" / "report.html")
    assert expected in said
    assert page.inner_text("h1") in said
    assert f"Example, {page.inner_text('.example a')} " in said
    assert any(
        figure in said
        for figure in page.locator(
            ".deciding b" if page.locator(".deciding").count() else ".figure b"
        ).all_inner_texts()
    )
    assert any(meaning in said for meaning in page.locator(".figure > small").all_inner_texts())
    assert "Next: " in said
    for command in page.locator(".next .command").all_inner_texts():
        assert any(line.startswith(f"  {command}") for line in lines)
    assert_plain(page)


def test_a_recommendation_opens_with_its_winner_and_its_links_arrive(visit, tmp_path):
    folder = save(stopped_early({"lime@50": SHAKY, "occlusion": GOOD, "costly-one": GOOD}, recommends=True), tmp_path)
    said = call("report", folder).stdout
    assert re.search(r"lime@50 .* failed *\nocclusion .* recommended *\ncostly-one .* not needed", said)
    page = visit(folder / "report.html")
    assert page.inner_text(".verdict h2").startswith("occlusion ✓ Pass")
    assert page.locator(".overview .label").all_text_contents() == ["lime@50 fails", "occlusion passes"]
    assert 'explainer="occlusion"' in page.inner_text("#production") and 'explainer="occlusion"' in said
    assert_plain(page)
    row = page.inner_text(".example a")
    page.click(".example a")
    assert page.inner_text(".document h3").lower() == row


def test_a_redacted_recommendation_says_what_to_fill_in(visit, tmp_path):
    copy_run(save(stopped_early({"occlusion": GOOD}, recommends=True), tmp_path / "run"), tmp_path / "copy", Redactor())
    write_report(tmp_path / "copy")
    code = visit(tmp_path / "copy" / "report.html").inner_text("#production code")
    assert "def explain(text, model):" in code and "pass the names that it withholds" in code
    assert "withheld-" not in code


@pytest.mark.parametrize("claim", ["signs", "sizes", "order"])
def test_top_words_are_the_largest_weights_of_either_sign_or_what_is_claimed(visit, claim):
    run = make_run(explainers={"mine": GOOD}, texts=["plot dull witty film bold"])
    weights = {"signs": [0.3, 0.2, 0.1, 0.0, -0.9], "sizes": [0.9, 0.3, 0.2, 0.1, 0.0], "order": [0.0] * 5}[claim]
    units = [changed(unit, weight=weight) for unit, weight in zip(run.records[0].explanation, weights, strict=True)]
    run = with_records(run, lambda record: changed(record, explanation=units, claim=claim, top_words=None))
    expected = [units[at].text for at in ((4, 0, 1) if claim == "signs" else (0, 1, 2))]
    page = visit(run)
    assert set(page.locator(".document .top").all_inner_texts()) == set(expected)
    assert set(page.locator(".example u").all_inner_texts()) == set(expected)
    assert page.locator(".words a").all_text_contents() == expected
    assert page.locator(".words small").first.text_content() == ("(−) 1 of 1" if claim == "signs" else "1 of 1")
    told = {"signs": "", "sizes": "shows only how much each matters", "order": "shows only an order"}[claim]
    assert "".join(page.locator(".who > small").all_inner_texts()) == told
    red, _, blue = map(int, re.findall(r"\d+", page.evaluate(
        "getComputedStyle(document.querySelector('.text .w4, .text .w-4')).backgroundColor"
    )))  # fmt: skip
    assert (abs(red - blue) > 50) == (claim == "signs")


@pytest.mark.parametrize("kind", ["run-v1", "run-v2", "run-v2-recommendation", "no verdict", "redacted"])
def test_every_page_and_export_is_tidy_for_an_old_or_a_redacted_run(visit, tmp_path, kind):
    folder = tmp_path / "old"
    if kind == "redacted":
        copy_run(save(stopped_early({"good": GOOD, "shaky": SHAKY}), tmp_path / "run"), folder, Redactor())
    else:
        old_run(kind if kind.startswith("run") else "run-v2", folder)
    if kind == "no verdict":
        (folder / "summary.json").unlink()
    tables = ("verdicts", "faithfulness", "stability", "differences", "slices", "edits", "each-edit", "rules", "all")
    outputs = [call("report", folder, "--format", "markdown", "--table", table).stdout for table in tables]
    outputs += [call("report", folder, "--summary").stdout, call("report", folder).stdout]
    for file in folder.glob("*.html"):
        page = visit(file)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        outputs.append(page.inner_text("main"))
        assert page.locator(".next").count() == page.locator(".verdict").count() > 0
        assert page.locator(".next .command").count() == 0
        assert page.locator("tbody:empty, ul:empty, .excerpt:empty, .text:empty").count() == 0
    assert not re.findall(r"\b(None|nan|NaN|undefined|inf)\b", " ".join(outputs))
    expected = {"no verdict": "has no verdict", "redacted": "Its text is withheld."}.get(kind, "Another release")
    assert expected in outputs[-1]
