"""What changed with version 2 of the rules, and what an older run keeps."""

import shlex
from itertools import pairwise

import pytest
from synthetic_runs import GOOD, changed, make_run, with_attacks, with_info, with_records

from auditkit.records.folder import RunData
from auditkit.records.redaction import redact_info, redact_record
from auditkit.records.schema import Swap
from auditkit.report.page import report_html
from auditkit.settings.audit import Settings
from auditkit.settings.former import FORMER_DEFAULTS
from auditkit.settings.resolve import merge, parse_assignments, resolve
from auditkit.verdict.compare import compare_runs
from auditkit.verdict.summary import summarise


def run_under(rules, documents=40, texts=None, **attack):
    settings = {"verdict": {"rules": rules}, "attack": {"method": "xaifooler", "success_rbo": 0.5, **attack}}
    return make_run(documents, {"good": GOOD}, texts=texts, settings=settings)


def outcomes(run):
    return tuple(summarise(run).verdicts["good"].values())


def redacted(run):
    return RunData(redact_info(run.info), [redact_record(record) for record in run.records])


@pytest.mark.parametrize("view", [lambda run: run, redacted])
@pytest.mark.parametrize(("rules", "repeated", "alike"), [(1, "pass", "inconclusive"), (2, "inconclusive", "pass")])
def test_documents_are_told_apart_by_their_text(view, rules, repeated, alike):
    run = run_under(rules)
    first = run.records[0]
    one_text = with_records(run, lambda record: changed(record, text=first.text))
    one_figure = with_records(run, lambda record: changed(first, row=record.row, text=f"{first.text} {record.row}"))
    assert (outcomes(view(one_text))[0], outcomes(view(one_figure))[0]) == (repeated, alike)


def test_a_redacted_run_without_hashes_goes_by_its_figures():
    run = with_records(redacted(run_under(2)), lambda record: changed(record, text_hash=None))
    assert outcomes(run) == ("pass", "pass")


@pytest.mark.parametrize(
    ("rules", "success_rbo", "stopped", "outcome"),
    [(1, 1, True, "pass"), (2, 1, False, "inconclusive"), (2, 0.5, True, "inconclusive"), (2, 0.5, False, "pass")],
)
def test_a_search_that_was_cut_short_gives_no_pass(rules, success_rbo, stopped, outcome):
    run = with_attacks(run_under(rules, stop_early=True, success_rbo=success_rbo), success=stopped)
    assert outcomes(run) == ("pass", outcome)


def test_compare_knows_the_obstacles_of_the_verdict():
    startled = with_attacks(run_under(2), explained=4, intruded=4)
    comparison = compare_runs(run_under(2), startled, 0.05)
    assert not comparison.passed
    assert summarise(startled).judgements["good"]["stability"].obstacles[0] in comparison.obstacles[0]


def test_a_setting_that_the_old_run_lacks_counts_at_its_former_value(monkeypatch):
    monkeypatch.setitem(FORMER_DEFAULTS, "attack.finalists", 7)
    assert compare_runs(run_under(1), run_under(2, finalists=7, search_seeds=1), 0.05).passed
    assert not compare_runs(run_under(1), run_under(2, finalists=2), 0.05).passed


def test_the_flags_that_compare_prints_restore_the_old_attack():
    def run_with(choices):
        return with_info(run_under(2), settings=resolve(merge(choices)).model_dump(mode="json"))

    old, choices = run_under(1, rate=0.2), {"attack.k": 2, "attack.require_drop": False}
    (advice,) = compare_runs(old, run_with(choices), 0.05).next_steps
    words = shlex.split(advice)
    restored = parse_assignments(value for flag, value in pairwise(words) if flag == "--set")
    assert compare_runs(old, run_with(choices | restored), 0.05).passed
    assert restored["attack.rate"] == "0.2" != str(Settings().attack.rate)


def test_a_users_own_edits_are_described_from_their_swaps():
    edits = [("film", "flim"), ("plot", "plott"), ("", "um"), ("bold", "BOLD")]
    swaps = [Swap(start=0, end=len(old), original=old, substitute=new, kind="custom") for old, new in edits]
    run = with_attacks(run_under(2, 1, method="typos.py:attack"), swaps=swaps, tried_by_kind={"custom": 9})
    summary = summarise(run)
    assert summary.edits == (
        "your own edits (changes of spelling: 2, insertions: 1, changes of case, spacing or punctuation: 1)"
    )
    page = report_html(with_info(run, resources={}), summary, "0" * 64)
    assert summary.edits in page
    assert "synonym" not in page
