"""What an audit does when the user names no number of workers."""

import sys
from pathlib import Path
from types import SimpleNamespace

import joblib
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from auditkit.auditing.plan import make_plan
from auditkit.auditing.request import Objects, make_request
from auditkit.running import capacity

HOUR = 3600


def save_pipeline(**options):
    pipeline = make_pipeline(CountVectorizer(**options), LogisticRegression())
    joblib.dump(pipeline.fit(["good warm funny", "dull bad awful"], [1, 0]), "model.joblib")


@pytest.fixture
def machine(bench, monkeypatch):
    """Four cores and 64 GB, in which this process takes 0.5 GB."""
    made = SimpleNamespace(cores=4, available=64e9, limit=sys.maxsize)
    process = SimpleNamespace(memory_info=lambda: SimpleNamespace(rss=0.5e9))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(capacity, "cpu_count", lambda: made.cores)
    monkeypatch.setattr(capacity, "memory_limit", lambda: made.limit)
    monkeypatch.setattr(capacity, "psutil", SimpleNamespace(Process=lambda: process, virtual_memory=lambda: made))
    save_pipeline()
    return made


def plan(choices=(), **objects):
    base = {"data.dataset": "data.csv", "model.name": "model.joblib", "model.device": "cpu", "attack.method": "none"}
    return make_plan(make_request(base | {"explainers": "lime@500"} | dict(choices), Objects(**objects)))


def documents_at_once(made, seconds):
    return capacity.worker_count(made, seconds, len(made.selection.rows))[0]


@pytest.mark.parametrize(
    ("hardware", "choices", "seconds", "count", "reason"),
    [
        ({}, {}, HOUR, 4, "cores"),
        ({}, {}, 20, 1, "short"),
        ({}, {"run.time": "20s"}, HOUR, 1, "short"),
        ({}, {"run.threads": 2}, HOUR, 2, "cores"),
        ({"cores": 32}, {}, HOUR, 6, "documents"),
        ({"available": 3e9}, {}, HOUR, 3, "memory"),
        ({"limit": 3e9}, {}, HOUR, 2, "memory"),
        ({"limit": 1e9}, {}, HOUR, 1, "memory"),
        ({"limit": 5e9}, {"attack.method": "xaifooler"}, HOUR, 2, "memory"),
        ({}, {"model.name": "scripted.py:predict"}, HOUR, 1, "your own code"),
        ({}, {"model.max_inputs": 10**6}, HOUR, 1, "model.max_inputs"),
    ],
)
def test_the_default_number_of_workers(machine, hardware, choices, seconds, count, reason):
    vars(machine).update(hardware)
    assert reason in capacity.worker_count(plan(choices), seconds, 6)[1]
    assert documents_at_once(plan(choices), seconds) == count


def test_python_objects_are_not_copied_and_a_named_number_is_kept(machine):
    assert documents_at_once(plan(model=joblib.load("model.joblib")), HOUR) == 1
    assert documents_at_once(plan({"explainers": "own"}, explainers={"own": lambda task: []}), HOUR) == 1
    assert [documents_at_once(plan({"run.workers": count}), 1) for count in (1, 5)] == [1, 5]


def test_the_attacks_networks_are_not_multiplied_on_a_gpu(machine, monkeypatch):
    made = plan({"attack.method": "xaifooler"})
    monkeypatch.setattr("auditkit.acceleration.choose_device", lambda _: SimpleNamespace(type="cuda"))
    assert capacity.worker_count(made, HOUR, 6) == (1, "several processes share a GPU only if you ask with --workers")


@pytest.mark.parametrize(
    ("listing", "files", "expected"),
    [
        ("0::/", {"memory.max": "max"}, sys.maxsize),
        ("0::/", {"memory.max": "700"}, 700),
        ("0::/slurm/job:1/step", {"slurm/job:1/memory.max": "500", "slurm/job:1/step/memory.max": "max"}, 500),
        # Docker with the first version shows the host's path, and mounts the container's group at the top.
        ("5:cpu:/docker/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "300"}, 300),
        ("5:cpu:/other\n4:memory:/own", {"memory/other/memory.limit_in_bytes": "300"}, sys.maxsize),
        (None, {}, sys.maxsize),
    ],
)
def test_the_memory_limit_of_a_container_or_a_scheduler(tmp_path, listing, files, expected):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": listing} if listing else {}).items():
        Path(tmp_path, name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, name).write_text(text + "\n")
    assert capacity.memory_limit(tmp_path) == expected


@pytest.mark.parametrize("needs_the_script", [False, True])
def test_a_long_audit_says_what_it_chose_and_keeps_its_records(machine, bench, monkeypatch, capsys, needs_the_script):
    def words(text):
        return text.split()

    if needs_the_script:
        words.__module__, words.__qualname__ = "__main__", "words"
        monkeypatch.setattr(sys.modules["__main__"], "words", words, raising=False)
        save_pipeline(analyzer=words)
    machine.cores, choices = 2, {"model": "model.joblib", "settings": {"model.device": "cpu"}, "progress": True}
    bench.audit("short", **choices)
    assert "in one process, since the audit is short" in capsys.readouterr().err
    monkeypatch.setattr(capacity, "_WORTH_WORKERS_SECONDS", 0)
    bench.audit(**choices)
    said = capsys.readouterr().err
    assert "with 2 workers, since there are no more cores" in said
    assert ("in one process after all" in said) == needs_the_script
    assert len(bench.results()) == 12 and bench.results() == bench.results("short")
