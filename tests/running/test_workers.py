import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from auditkit import InputError
from auditkit.running import capacity, execution, local
from auditkit.settings.resolve import resolve

UNGUARDED = """
import auditkit
from tqdm import tqdm
print("the script runs")
weights = {"good": 0.3, "dull": -0.2}
model = lambda texts: [0.5 + sum(weights.get(word, 0) for word in text.split()) for text in tqdm(texts, disable=True)]
explainers = {"length": lambda task: [len(unit.text) for unit in task.units], "random": "random"}
for out, workers in (("serial", None), ("run", 1)):
    auditkit.audit(["good film", "a dull one"], model, explainers, attack="none", out=out, workers=workers)
"""


def test_workers_equal_a_serial_run_and_count_every_pass(bench, unbroken):
    bench.audit(workers=2)
    assert bench.results() == unbroken
    assert len(bench.log("loads")) == len(set(bench.log("loads"))) == 3
    assert bench.passes() == len(bench.log("inputs"))
    assert not bench.alive()
    assert "workers" not in Path("run/run.json").read_text()


def test_a_stuck_or_crashing_model_costs_its_document_and_one_death_costs_nothing(bench, unbroken):
    bench.script(doc0="spin", doc1="kill", doc2="fork and kill once")
    bench.audit(explainer="occlusion", workers=2, settings={"run.timeout": 1})
    assert bench.errors() == {
        0: "TimeoutError: The model gave no answer within 1 s (run.timeout).",
        1: "WorkerDied: The worker's process ended with signal 9. Was it short of memory?",
    }
    assert bench.results()[2:] == unbroken[4::2]
    bench.wait_for(lambda: not bench.alive())
    bench.script()
    bench.audit()
    assert bench.results() == unbroken


def test_killing_the_parent_leaves_no_lock_and_no_worker_even_one_stuck_in_c(bench, unbroken):
    bench.script(doc2="spin")
    parent = bench.start("--workers", "1")
    bench.wait_for(lambda: bench.log("faults"))
    assert len(bench.alive()) == 2
    parent.kill()
    bench.wait_for(lambda: not bench.alive())
    bench.script()
    bench.audit()
    assert bench.results() == unbroken


def test_ctrl_c_ends_the_workers_and_leaves_a_report(bench, unbroken):
    bench.script(doc1="wait")

    def interrupt():
        bench.wait_for(lambda: bench.log("faults"))
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        bench.audit(workers=1)
    signal.signal(signal.SIGINT, previous)
    assert not bench.alive()
    assert bench.results() == unbroken[:2]
    assert Path("run/report.html").is_file()


def test_lambdas_travel_from_a_script_without_a_main_guard(bench):
    Path("unguarded.py").write_text(UNGUARDED)
    done = subprocess.run([sys.executable, "unguarded.py"], capture_output=True, text=True, check=True)
    assert "Warning" not in done.stderr and "Traceback" not in done.stderr
    assert done.stdout == "the script runs\n"
    assert [line["status"] for line in bench.lines()] == ["ok"] * 4
    assert bench.results() == bench.results("serial")


def test_an_object_that_cannot_travel_is_named(bench):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent to a worker .*lock"):
        bench.audit(explainer=lambda task: lock, workers=1)
    assert not Path("run").exists()


def test_a_worker_with_other_weights_is_refused_before_anything_is_written(bench):
    Path("drifting.py").write_text(
        f"import os\nchance = 0.3 if os.getpid() == {os.getpid()} else 0.4\n"
        "predict = lambda texts: [[1 - chance, chance]] * len(texts)\n"
    )
    with pytest.raises(InputError, match="It got another model"):
        bench.audit(model="drifting.py:predict", workers=1)
    assert not Path("run").exists()


def test_a_model_that_ends_its_worker_while_loading_stops_the_run(bench):
    Path("dying.py").write_text(
        f"import os\nos.getpid() == {os.getpid()} or os._exit(7)\npredict = lambda texts: [0.5] * len(texts)\n"
    )
    with pytest.raises(RuntimeError, match=r"died 3 times before it had loaded the model.*exit status 7"):
        bench.audit(model="dying.py:predict", workers=1)


def test_workers_on_windows_are_refused_at_once(bench, monkeypatch):
    monkeypatch.setattr(execution, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(InputError, match="WSL"):
        bench.audit(workers=2)


def test_cores_and_gpus_are_divided(monkeypatch):
    monkeypatch.setattr(capacity, "cpu_count", lambda: 16)
    monkeypatch.setattr(local, "ProcessWorker", lambda variables, _: variables)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")

    def shares(count, **model):
        settings = resolve({"model": model})
        workers = [start() for start in local.processes(settings, count, model.get("device", "cuda:0"), 0)]
        return [(int(each["OMP_NUM_THREADS"]), each.get("CUDA_VISIBLE_DEVICES")) for each in workers]

    assert shares(3) == [(5, "4"), (5, "6"), (5, "4")]
    assert shares(2, device="cuda:1") == [(8, None), (8, None)]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert shares(2) == [(1, "4"), (1, "6")]
