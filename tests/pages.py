"""What the tests of the report do with a page or a command, and the runs that they need."""

import shutil
from pathlib import Path

from synthetic_runs import changed, make_record, make_run, with_info
from typer.testing import CliRunner

from auditkit.cli import app
from auditkit.records.folder import RunData
from auditkit.records.schema import RankingPair, RecommendInfo
from auditkit.settings.resolve import resolve
from auditkit.verdict.recommendation import Standing

HOSTILE = 'a <!-- b "c" </script><img src=x onerror=alert(1)> {{7*7}} &amp; </title></svg>'


def call(*arguments):
    """Runs an auditkit command in a terminal of 80 columns."""
    words = [str(argument) for argument in arguments]
    return CliRunner().invoke(app, words, catch_exceptions=False, env={"COLUMNS": "80"})


def rows(page):
    page.evaluate("while (!more.hidden) more.click()")
    return page.locator(".document").evaluate_all("cards => cards.map(card => +card.dataset.row)")


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    page.wait_for_function("document.querySelectorAll('.panels').length === list.querySelectorAll('details').length")


def cells(page, table):
    """The texts of a table's body, row by row."""
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim().replace(/\\s+/g, ' ')))"
    return page.locator(f"{table} tbody tr").evaluate_all(script)


def old_run(name, folder):
    return shutil.copytree(Path(__file__).parent / "fixtures" / name, folder)


def with_pair(record):
    """The record with the two rankings that a real attack stores."""
    attack = record.attack
    pair = RankingPair(before=attack.ranking_before, after=attack.ranking_after, rbo=attack.fresh_rbo)
    return changed(record, attack=changed(attack, least_alike=pair))


def stopped_early(explainers, documents=60, *, recommends=False, seed=0):
    """The run that the verdict's own loop makes: a record lacks each test that was settled before it."""
    run = make_run(documents, explainers, seed=seed)
    texts = {record.row: record.text for record in run.records}
    choices = {"verdict.until_settled": True, "model.name": "model.py:predict"}
    run = with_info(run, settings=resolve(choices).model_dump(mode="json"), explainer_settings=[{}] * len(explainers))
    if recommends:
        command = "auditkit recommend --dataset reviews.csv --model model.py:predict"
        run = with_info(run, recommend=RecommendInfo(pairs=False), command=command)
    records = {}
    while work := Standing(RunData(run.info, list(records.values()))).work:
        for (row, name), settled in work.items():
            record = with_pair(make_record(row, texts[row], name, explainers[name], seed))
            records[row, name] = _without(changed(record, cost=10 * len(name)), settled)
    return RunData(run.info, list(records.values()))


def _without(record, tests):
    if "stability" in tests:
        record = changed(record, attack=None, floor_rbo=None, scores=changed(record.scores, stability=None))
    if "faithfulness" in tests:
        unmeasured = dict.fromkeys(("bounds", "untied_srg", "ceiling", "top_words"))
        scores = changed(record.scores, faithfulness=None, top_words=None)
        record = changed(record, **unmeasured, faithfulness={}, scores=scores)
    return changed(record, settled=list(tests))
