import csv
import io

import pytest
from pages import with_pair
from synthetic_runs import GOOD, changed, make_run, with_records

from auditkit.metrics.intervals import Estimate
from auditkit.report.frame import records_frame
from auditkit.report.tables import export, markdown_text, summary_table
from auditkit.verdict.summary import Summary

COLUMNS = ("explainer", "stability", "mif")
HOSTILE = [{"explainer": "a|b_c & 5% <i>\n\\input{x}", "stability": Estimate(mean=0.5, low=0.25, high=0.75, n=3)}]


def read(table):
    return list(csv.DictReader(io.StringIO(table)))


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_name_stays_text_in_a_spreadsheet_and_a_negative_number_a_number(name):
    (row,) = read(export([{"explainer": name, "mif": -0.5}], "csv"))
    assert row["explainer"].startswith("'")
    assert row["mif"] == "-0.5"


def test_markdown_and_latex_show_names_literally():
    assert (
        export(HOSTILE, "markdown", COLUMNS).splitlines()[2]
        == r"| a\|b_c \& 5% \<i\> \\input{x} | 0.500 (0.250 to 0.750) |  |"
    )
    assert export(HOSTILE, "latex", COLUMNS).splitlines()[4] == (
        r"a\textbar{}b\_c \& 5\% \textless{}i\textgreater{} \textbackslash{}input\{x\} & 0.500 (0.250 to 0.750) &  \\"
    )


def test_an_underscore_is_escaped_wherever_it_could_begin_or_end_emphasis():
    assert markdown_text("_a_ __b__ n_samples c__d (_e_)") == r"\_a\_ \_\_b\_\_ n_samples c\_\_d (\_e\_)"


def test_the_csv_holds_the_summarys_figures_in_full():
    summary = Summary(make_run(12, {"a": GOOD, "b": GOOD}))
    row, own = read(summary_table(summary, "all", "csv"))[1], summary.explainers["b"]
    assert (row["explainer"], row["documents"], row["stability_verdict"]) == ("b", "12", "inconclusive")
    assert float(row["stability_low"]) == own["stability"].low
    assert float(row["srg"]) == own["corruptions"]["mask"]["srg"].mean
    assert float(row["floor_rbo_high"]) == own["attack"]["floor_rbo"].high
    assert [name for name, cell in row.items() if not cell] == ["auprc", "f1", "iou", "model_share"]
    sizes = {"verdicts": 2, "faithfulness": 4, "stability": 2, "differences": 3, "slices": 2 * len(summary.slices)}
    assert {name: len(read(summary_table(summary, name, "csv"))) for name in sizes} == sizes


def test_the_frame_is_flat_and_its_top_words_are_the_largest_weights_of_either_sign():
    def opposed(record):
        *others, last = record.explanation
        return changed(with_pair(record), explanation=[*others, changed(last, weight=-9.0)], top_words=None)

    run = with_records(make_run(3, {"a": GOOD}), opposed)
    frame = records_frame(run)
    assert [words.split()[0] for words in frame["top_words"]] == [each.explanation[-1].text for each in run.records]
    assert not any(isinstance(cell, list | dict) for cell in frame.to_numpy().flat)
