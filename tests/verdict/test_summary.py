import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from synthetic_runs import GOOD, changed, lost, make_run, untested, with_records

from auditkit.records.folder import RunData
from auditkit.records.schema import Swap
from auditkit.report.frame import records_frame
from auditkit.report.tables import summary_table
from auditkit.verdict.recommendation import Entrant, Recommendation
from auditkit.verdict.rule import JudgedScore
from auditkit.verdict.summary import Summary, as_json


@pytest.fixture(scope="module")
def run():
    return make_run()


@pytest.fixture(scope="module")
def summary(run):
    return Summary(run)


def test_the_figures_follow_from_the_records(run, summary):
    records = [record for record in run.records if record.explainer == "middling"]
    own = summary.explainers["middling"]
    srg = fmean(record.faithfulness["mask"].srg for record in records)
    assert own["corruptions"]["mask"]["srg"].mean == pytest.approx(srg)
    assert own["corruptions"]["delete"]["srg"].mean == pytest.approx(0.8 * srg)
    assert own["faithfulness"].mean == pytest.approx(
        fmean(each.untied_srg / each.ceiling for each in records), abs=1e-4
    )
    assert own["stability"].mean == pytest.approx(fmean(record.attack.fresh_rbo for record in records), abs=1e-4)
    assert own["attack"]["sim"] == pytest.approx(0.96), "unchanged texts must not flatter the similarity"
    assert own["passes"]["explain"] == 40 * 500
    gap = np.subtract(own["corruptions"]["mask"]["lif_curve"], own["corruptions"]["mask"]["mif_curve"])
    assert np.trapezoid(gap, dx=0.05) == pytest.approx(srg, abs=0.005)


def test_the_order_of_the_records_changes_nothing(run, summary):
    shuffled = RunData(run.info, random.Random(1).sample(run.records, len(run.records)))
    assert as_json(Summary(shuffled)) == as_json(summary)


def test_every_field_is_documented(summary):
    whole = as_json(summary)
    own = whole["explainers"]["good"]
    parts = [whole, whole["differences"][0], whole["slices"][0], whole["judgements"]["good"]["stability"]]
    parts += [own, own["counts"], own["corruptions"]["mask"], own["attack"], own["attack"]["kinds"]["synonyms"]]
    parts += [Recommendation.model_fields, Entrant.model_fields, JudgedScore.model_fields, own["stability"]]
    page = (Path(__file__).parents[2] / "docs" / "runs.md").read_text(encoding="utf-8")
    assert [name for part in parts for name in part if f"`{name}`" not in page] == []


def test_differences_name_the_better_explainer_and_call_twins_equal(run, summary):
    assert [(one["first"], one["second"], one["better"]) for one in summary.differences] == 3 * [
        ("good", "middling", "good"),
        ("good", "noise", "good"),
        ("middling", "noise", "middling"),
    ]
    twins = [changed(record, explainer=name) for record in run.records[::3] for name in "ab"]
    differences = Summary(RunData(changed(run.info, explainers=["a", "b"]), twins)).differences
    assert [(one["difference"].mean, one["better"]) for one in differences] == 3 * [(0, None)]


def test_more_comparisons_widen_each_interval(run, summary):
    two = RunData(
        changed(run.info, explainers=["good", "middling"]), [r for r in run.records if r.explainer != "noise"]
    )
    alone, among = Summary(two).differences[0]["difference"], summary.differences[0]["difference"]
    assert among.low < alone.low < alone.high < among.high


def test_each_dimension_divides_the_documents(run, summary):
    for dimension in ("class", "correctness", "length", "group"):
        assert sum(part["documents"] for part in summary.slices if part["dimension"] == dimension) == 40
    wrong = next(part for part in summary.slices if part["name"] == "misclassified")
    expected = [record.attack.fresh_rbo for record in run.records[::3] if record.label != record.prediction]
    assert wrong["explainers"]["good"]["stability"].mean == pytest.approx(fmean(expected), abs=1e-4)


def test_a_column_of_many_values_pools_the_rarest():
    run = with_records(make_run(20, {"good": GOOD}), lambda record: changed(record, group=f"id {record.row}"))
    groups = [(part["name"], part["documents"]) for part in Summary(run).slices if part["dimension"] == "group"]
    assert groups[-2:] == [("id 10", 1), ("(9 others)", 9)]


def test_documents_of_one_unit_say_nothing_about_faithfulness():
    own = Summary(make_run(words=(1, 1))).explainers["good"]
    assert own["faithfulness"] is None
    assert own["corruptions"]["mask"]["srg"].mean == 0


def test_a_regression_model_has_no_classes_and_no_flips():
    summary = Summary(make_run(explainers={"good": GOOD}, regression=True))
    assert summary.passed
    assert summary.explainers["good"]["corruptions"]["mask"]["cfc"] is None
    assert {part["dimension"] for part in summary.slices} == {"length", "group"}


def test_a_notice_tells_of_an_unfinished_run():
    run = make_run(3)
    assert Summary(RunData(run.info, run.records[:4])).notices == ["The run is unfinished."]


def test_the_frame_has_one_flat_row_a_record():
    run = with_records(with_records(make_run(3), lost, lambda r: r.row == 1), untested, lambda r: r.row == 2)
    frame = records_frame(run)
    first = run.records[0]
    assert list(frame["status"]) == ["ok"] * 3 + ["error"] * 3 + ["ok"] * 3
    assert frame.loc[0, "srg"] == frame.loc[0, "srg_mask"] == first.faithfulness["mask"].srg
    assert frame.loc[0, "stability"] == first.scores.stability
    assert frame.loc[0, "prediction"] == run.info.model.classes[first.prediction]
    assert frame["stability"].isna().sum() == 3
    assert not any(isinstance(cell, list | dict) for cell in frame.to_numpy().flat)
    assert records_frame(RunData(run.info, []))["faithfulness"].empty


def test_figures_split_by_kind_of_edit():
    def kinds(record):
        kind = "typos" if record.row < 2 else "form"
        swap = Swap(start=0, end=0, original="", substitute="a", kind=kind)
        fields = {"swaps": [swap] * (1 + record.row), "tried_by_kind": {kind: 4, "synonyms": 1}}
        fields |= {"fresh_rbo": record.row / 4, "model_share": [0.2, 0.6, None][record.row], "backed": record.row}
        return changed(record, attack=changed(record.attack, **fields))

    summary = Summary(with_records(make_run(3, {"good": GOOD}), kinds))
    attack = summary.explainers["good"]["attack"]
    assert (attack["model_share"], attack["backed_rate"]) == pytest.approx((0.4, 2 / 3))
    rows = [line.split(",")[1:6] for line in summary_table(summary, "edits", "csv").splitlines()[1:]]
    assert rows == [["synonyms", "3", "0", "0", ""], ["form", "4", "3", "1", "0.5"], ["typos", "8", "3", "2", "0.125"]]
    assert summary.edits == "synonyms, other ways of writing and typos"
