"""Every count, ceiling and mean that is shown, against the same computed from `records.jsonl` alone."""

import csv
import io
import json
import re
from statistics import fmean

import pytest
from pages import call, cells, stopped_early
from synthetic_runs import GOOD, Quality, changed, lost, save, with_attacks, with_records

from auditkit.records.schema import Swap
from auditkit.report import write_report

BARS = {"faithfulness": 0.5, "top_words": 0.6, "stability": 0.7}
# One is settled late on stability, and the other on faithfulness.
EXPLAINERS = {"wobbly": Quality(0.2, 0.75, 0.12), "blurred": Quality(1.5, 0.95, 0.02)}


def lines_of(folder, name):
    records = map(json.loads, (folder / "records.jsonl").read_text().splitlines())
    return [record for record in records if record["explainer"] == name]


def values(records, score):
    return [record["scores"][score] for record in records if record["scores"][score] is not None]


def table(folder, name):
    return list(csv.DictReader(io.StringIO(call("report", folder, "--format", "csv", "--table", name).stdout)))


def assert_rounded(text, value):
    """The first figure in the text is the value, to the digits that it has."""
    figure = re.search(r"−?\d+\.(\d+)", text)
    assert float(figure[0].replace("−", "-")) == pytest.approx(value, abs=0.501 * 10 ** -len(figure[1])), text


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    run = stopped_early(EXPLAINERS)
    run = with_records(run, lost, lambda record: (record.explainer, record.row) == ("wobbly", 3))
    aside = [Swap(start=0, end=1, original="=x", substitute="y", kind="typos")]
    run = with_attacks(run, lambda record: record.attack and record.row % 2, backed=9, backed_swaps=aside)
    write_report(folder := save(run, tmp_path_factory.mktemp("early")))
    return folder


@pytest.fixture(scope="module")
def recommendation(tmp_path_factory):
    entrants = {"bad": Quality(9, 0.75, 0.1), "wobbly": Quality(0.2, 0.78, 0.1), "costly-one": GOOD}
    write_report(folder := save(stopped_early(entrants, recommends=True), tmp_path_factory.mktemp("recommended")))
    return folder


def check_page(page, folder, names):
    spread, attack = cells(page, "#spread"), cells(page, "#edits > table")
    for place, name in enumerate(names):
        records, card = lines_of(folder, name), page.locator(".verdict").nth(place)
        own = {score: values(records, score) for score in BARS}
        faithful, stable = len(own["faithfulness"]), len(own["stability"])
        assert faithful != stable
        assert card.locator(".test > small").all_inner_texts() == [f"On {n} documents." for n in (faithful, stable)]
        assert re.findall(r"\d+", page.locator(".counts").nth(place).inner_text()) == [str(faithful), str(stable)]
        for at, (score, each) in enumerate(own.items()):
            assert_rounded(card.locator(f"[data-score={score}] b").inner_text(), fmean(each))
            _, documents, below, lowest, mean = spread[3 * place + at]
            assert (int(documents), int(below)) == (len(each), sum(value < BARS[score] for value in each))
            assert_rounded(lowest, min(each))
            assert_rounded(mean, fmean(each))
        measured = [record for record in records if record["ceiling"] is not None]
        srg, ceiling, documents = page.locator("#curves .quiet").nth(place).text_content().split(", ")
        assert_rounded(srg, fmean(record["untied_srg"] for record in measured))
        assert_rounded(ceiling, fmean(record["ceiling"] for record in measured))
        assert documents == f"on {faithful} documents"
        attacks = [record["attack"] for record in records if record["attack"]]
        tried, kept = sum(each["tried"] for each in attacks), sum(len(each["swaps"]) for each in attacks)
        assert attack[place][1:4] == [f"{stable} of {stable}", f"{tried:,}", f"{kept:,}"]
        assert_rounded(attack[place][4], fmean(own["stability"]))
        assert_rounded(attack[place][5], fmean(each["floor_rbo"] for each in attacks))
        positive = [record for record in records if record["prediction"] == 1]
        part = next(row for row in cells(page, f"#slices table:nth-of-type({place + 1})") if "positive" in row[0])
        for cell, score in zip(part[1:], BARS, strict=True):
            assert cell.endswith(f" {len(values(positive, score))} documents")
            assert_rounded(cell, fmean(values(positive, score)))


def check_scores(row, records):
    for score in BARS:
        own = values(records, score)
        assert int(row[f"{score}_documents"]) == len(own)
        assert float(row[score]) == pytest.approx(fmean(own)) if own else row[score] == ""


def test_the_page_of_a_run_that_stopped_early(visit, audit):
    check_page(visit(audit / "report.html"), audit, EXPLAINERS)


def test_the_exports_of_a_run_that_stopped_early(audit):
    said = " ".join(call("report", audit).stdout.split()) + call("report", audit, "--summary").stdout
    tables = (table(audit, name) for name in ("all", "verdicts", "stability"))
    for name, everything, verdicts, stability in zip(EXPLAINERS, *tables, strict=True):
        records = lines_of(audit, name)
        check_scores(everything, records)
        check_scores(verdicts, records)
        measured = [record for record in records if record["ceiling"] is not None]
        for column in ("ceiling", "untied_srg"):
            assert float(everything[column]) == pytest.approx(fmean(record[column] for record in measured))
        assert int(everything["errors"]) == sum(record["status"] == "error" for record in records)
        assert int(stability["stability_documents"]) == len(values(records, "stability"))
        curves = next(row for row in table(audit, "faithfulness") if row["explainer"] == name)
        assert int(curves["documents"]) == len(measured)
        assert float(curves["srg"]) == pytest.approx(fmean(each["faithfulness"]["mask"]["srg"] for each in measured))
        for score in BARS:
            own = values(records, score)
            label = score.replace("_", " ").capitalize()
            stated = re.findall(rf"{label} (\S+) \([^)]*\) on {len(own)} documents", said)
            assert sum(abs(float(figure) - fmean(own)) < 0.0051 for figure in stated) == 2


def test_a_recommendation(visit, recommendation):
    shown = cells(visit(recommendation / "report.html"), "#entrants")
    exported = list(csv.DictReader(io.StringIO((recommendation / "summary.csv").read_text())))
    assert [row["status"] for row in exported] == ["failed", "recommended", "beaten"]
    assert exported == table(recommendation, "all")
    for (name, cost, *scores, _), row in zip(shown, exported, strict=True):
        records = lines_of(recommendation, name)
        assert int(cost) == float(row["passes"]) == records[0]["cost"]
        check_scores(row, records)
        for cell, score in zip(scores, BARS, strict=True):
            if own := values(records, score):
                assert cell.endswith(f" {len(own)} documents")
                assert_rounded(cell, fmean(own))
            else:
                assert cell == "–"
    check_page(visit(recommendation / "evidence.html"), recommendation, ["wobbly"])


def test_the_edits_are_listed_with_those_set_aside_and_exported_one_a_row(visit, audit):
    expected = {"kept": [], "set aside": []}
    for name in EXPLAINERS:
        for record in lines_of(audit, name):
            for fate, field in (("kept", "swaps"), ("set aside", "backed_swaps")):
                swaps = (record["attack"] or {}).get(field, [])
                expected[fate] += [(name, record["row"], swap["substitute"], swap["kind"]) for swap in swaps]
    page, exported = visit(audit / "report.html"), table(audit, "each-edit")
    for fate, edits in expected.items():
        rows = [row for row in exported if row["fate"] == fate]
        assert sorted((row["explainer"], int(row["row"]), row["substitute"], row["kind"]) for row in rows) == sorted(
            edits
        )
        section = page.locator(f"#{fate.replace(' ', '-')}")
        assert section.locator("h3 small").inner_text() == f"5 of {len(edits)}"
        assert section.locator("ins").all_text_contents() == [row["substitute"] for row in rows[:100]]
    assert {row["original"] for row in exported if row["fate"] == "set aside"} == {"'=x"}
    assert "attack.keep_words" in page.inner_text("#edits")
    page.click(".notice:has-text('an edit was set aside') a")
    assert 0 <= page.locator("#set-aside").bounding_box()["y"] < 100
    _, *advised = page.inner_text("#edits .command").replace("RUN", str(audit)).split()
    assert call(*advised).stdout.count("\n") == 1 + len(exported)


def test_the_ceiling_is_never_beaten_by_the_luck_of_ties(visit):
    def lucky(record):
        return changed(record, faithfulness={"mask": changed(record.faithfulness["mask"], srg=record.ceiling + 0.1)})

    page = visit(with_records(stopped_early({"good": GOOD}), lucky))
    srg, ceiling = map(float, re.findall(r"\d\.\d+", page.text_content("#curves .quiet")))
    assert srg <= ceiling
