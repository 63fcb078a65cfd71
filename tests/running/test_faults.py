import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.auditing.plan import make_plan
from auditkit.auditing.request import Objects, make_request
from auditkit.auditing.timeout import time_limit
from auditkit.cli import app
from auditkit.records.schema import Record
from auditkit.running import jobs
from auditkit.settings.resolve import resolve

# A limit on a file's size makes a write fail part-way, as a full disk does.
CRAMPED = """
import resource
from auditkit.cli import main
import auditkit.running.writer as writer
append = writer.RunWriter.append
def cramped(self, record):
    if record.row == 2:
        limit = (self.folder / "records.jsonl").stat().st_size + 100
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    return append(self, record)
writer.RunWriter.append = cramped
main()
"""


def test_each_fault_costs_one_document_and_is_retried(bench, unbroken):
    bench.script(doc0="raise", doc1="nan", doc3="wait", doc4="exit")
    bench.audit(settings={"run.timeout": "1s"})
    assert bench.errors() == {
        0: "ConnectionError: the server is down",
        1: "ValueError: The model returned NaN or infinity; expected one row of class probabilities per text.",
        3: "TimeoutError: The model gave no answer within 1 s (run.timeout).",
        4: "RuntimeError: The model called sys.exit(3).",
    }
    assert [line for line in bench.results() if line["row"] in {2, 5}] == unbroken[4:6] + unbroken[10:]
    bench.script()
    bench.audit()
    assert bench.results() == unbroken
    assert bench.passes() == len(bench.log("inputs"))


def test_failures_in_a_row_stop_the_run_but_never_block_the_rest(bench):
    bench.script(doc0="raise", doc2="raise", doc3="raise")
    arguments = bench.arguments("--set", "run.max_failures=2")
    stopped = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert stopped.exit_code == 1
    assert "2 failed documents in a row" in stopped.stderr
    assert "row 3: ConnectionError: the server is down" in stopped.stderr
    assert {line["row"] for line in bench.lines()} == {0, 1, 2, 3}
    assert Path("run/report.html").is_file()
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    assert [line["row"] for line in bench.lines()] == sorted([*range(6)] * 2)
    assert set(bench.errors()) == {0, 2, 3}


def test_one_broken_explainer_does_not_stop_the_others(bench):
    run = bench.audit(explainer={"broken": lambda task: 1 / 0, "random": "random"}, settings={"run.max_failures": 2})
    assert [record["status"] for record in run.records] == ["error", "ok"] * 6


def test_an_explainer_may_call_the_model_from_a_thread_of_its_own(bench):
    def threaded(task):
        with ThreadPoolExecutor() as pool:
            pool.submit(task.predict, [task.text + " more"]).result()
        return list(range(len(task.units)))

    assert [record["status"] for record in bench.audit(explainer=threaded, limit=1).records] == ["ok"]


def test_a_full_disk_is_one_message_and_the_run_resumes(bench, unbroken):
    cramped = bench.start(program=("-c", CRAMPED))
    _, log = cramped.communicate()
    assert cramped.returncode == 1
    assert log.count("Error: Cannot write to run: File too large.") == 1
    assert "Traceback" not in log
    assert bench.results() == unbroken[:4]
    bench.audit()
    assert bench.results() == unbroken


def test_a_failure_while_choosing_documents_is_named_and_leaves_no_folder(bench):
    bench.script(doc1="raise")
    with pytest.raises(InputError, match=r"chosen by its predictions \(ConnectionError"):
        bench.audit(settings={"select.classes": "1"})
    assert not Path("run").exists()


def test_the_callers_own_alarm_survives():
    def handler(*_):
        pass

    previous = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 10_000)
        with time_limit(5):
            assert signal.getitimer(signal.ITIMER_REAL)[0] <= 5
        assert signal.getitimer(signal.ITIMER_REAL)[0] > 5
        assert signal.getsignal(signal.SIGALRM) is handler
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize(("given", "seconds"), [("10m", 600), ("1h30m", 5400), ("0.5s", 0.5), ("90", 90), (2, 2)])
def test_durations(given, seconds):
    assert resolve({"run": {"time": given}}).run.time == seconds


@pytest.mark.parametrize("given", ["soon", "10x", "-1m", "0s", "m", "nan", "1h30"])
def test_bad_durations(given):
    with pytest.raises(InputError, match=r"run\.time"):
        resolve({"run": {"time": given}})


def test_a_document_that_would_overrun_is_not_started(bench, monkeypatch):
    choices = {"data.dataset": "data.csv", "model.name": "scripted.py:predict", "attack.method": "none"}
    plan = make_plan(make_request(choices | {"explainers": "random"}, Objects()))
    now = 0.0
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: now))
    left = jobs.JobQueue(plan, plan.info, {}, deadline=100)
    for job in iter(left.take, None):
        now += 30
        left.receive(Record(row=job.row.index, explainer="random", status="ok", text="a", seconds={"explain": 30}))
    assert (now, len(left)) == (90, 3)
