import json
import signal
from pathlib import Path

import pytest

import auditkit
from auditkit import InputError

# Dies at the moment when a file's finished draft would take its place.
DYING = """
import os, pathlib, signal
from auditkit.cli import main
replace = pathlib.Path.replace
pathlib.Path.replace = lambda a, b: os.kill(os.getpid(), signal.SIGKILL) if b.name == {!r} else replace(a, b)
main()
"""


def test_a_gap_is_filled_once_and_a_torn_line_is_redone(bench, unbroken):
    bench.audit(limit=4)
    path = Path("run/records.jsonl")
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:2], *lines[4:7], lines[7][:40]]))
    Path("script/inputs.log").unlink()
    bench.audit(limit=4)
    assert bench.results() == unbroken[:8]
    assert set(lines[:2] + lines[4:7]) < set(path.read_bytes().splitlines(keepends=True))
    whole = [text[1:5] for text in bench.log("inputs") if text[1:-1] in {line["text"] for line in unbroken}]
    # The finished ones are only predicted, to check that the model is the same.
    assert whole == ["doc0", "doc2", "doc3", "doc1", "doc3"]


def test_a_last_record_without_its_newline_is_kept(bench, unbroken):
    bench.audit(limit=1)
    before = Path("run/records.jsonl").read_bytes()
    Path("run/records.jsonl").write_bytes(before[:-1])
    bench.audit(limit=2)
    assert Path("run/records.jsonl").read_bytes().startswith(before)
    assert bench.results() == unbroken[:4]


def test_a_larger_limit_and_one_more_explainer_equal_one_run(bench):
    shuffled = {"settings": {"select.shuffle": True}}
    bench.audit(explainer="random", limit=2, **shuffled)
    grown = bench.audit(explainer="occlusion,random,column:given", limit=4, **shuffled)
    assert bench.passes() == len(bench.log("inputs"))
    whole = bench.audit("whole", "occlusion,random,column:given", limit=4, **shuffled)
    assert bench.results() == bench.results("whole")
    assert grown.summary["judgements"] == whole.summary["judgements"]
    infos = [
        json.loads((run.folder / "run.json").read_text()) | {"created": None, "extensions": None}
        for run in (grown, whole)
    ]
    assert infos[0] == infos[1]


def test_a_finished_run_is_neither_changed_nor_shrunk(bench):
    bench.audit(limit=3)
    before = bench.files()
    bench.audit(limit=3, workers=2, time="1h", settings={"run.timeout": 5})
    with pytest.raises(InputError, match=r"1 document that this run would drop\. Give --limit 3"):
        bench.audit(limit=2)
    with pytest.raises(InputError, match="results for random, which this run would drop"):
        bench.audit(explainer="occlusion", limit=3)
    assert bench.files() == before


def test_other_settings_weights_data_or_code_are_refused_by_name(bench):
    Path("own.py").write_text("def explain(task):\n    return list(range(len(task.units)))\n")
    bench.audit(explainer="own.py:explain", limit=1)
    before = bench.files()
    with pytest.raises(InputError, match=r"seed was 0 and is now 1; lime\.samples was 5000 and is now 77"):
        bench.audit(explainer="own.py:explain", seed=1, settings={"lime.samples": 77})
    edits = {
        "scripted.py": ('"good": 2', '"good": 5', "the model has other weights"),
        "data.csv": ("boring", "tiring", "the data has other rows"),
        "own.py": ("list(", "sorted(", r"the file of the explainer own\.py:explain has changed"),
    }
    for name, (old, new, message) in edits.items():
        original = Path(name).read_text()
        Path(name).write_text(original.replace(old, new))
        with pytest.raises(InputError, match=message):
            bench.audit(explainer="own.py:explain")
        Path(name).write_text(original)
    assert bench.files() == before


def test_moved_data_and_another_numpy_resume_and_the_version_is_noted(bench, unbroken):
    bench.audit(limit=1)
    info = json.loads(Path("run/run.json").read_text())
    info["versions"]["numpy"] = "0.1"
    Path("run/run.json").write_text(json.dumps(info))
    Path("data.csv").rename("moved.csv")
    run = bench.audit(dataset="moved.csv", limit=2, settings={"model.batch_size": 3})
    assert bench.results() == unbroken[:4]
    assert any('numpy was "0.1"' in notice for notice in run.summary["notices"])


@pytest.mark.parametrize("library", ["lime", "shap", "auditkit"])
def test_an_upgrade_that_may_change_explanations_is_refused_and_names_both_versions(bench, library):
    bench.audit(limit=1)
    info = json.loads(Path("run/run.json").read_text())
    now, info["versions"][library] = info["versions"][library], "0.0.7"
    Path("run/run.json").write_text(json.dumps(info))
    before = bench.files()
    with pytest.raises(InputError, match=f"{library} .*0.0.7.*{now}"):
        bench.audit(limit=2)
    assert bench.files() == before


@pytest.mark.parametrize("name", ["notes.txt", "records.jsonl", "run.json", "report.html"])
def test_a_folder_that_is_no_run_is_left_alone(bench, name):
    Path("run").mkdir()
    Path("run", name).write_text("{}")
    with pytest.raises(InputError, match=r"neither a run nor an empty folder|Cannot read run\.json"):
        bench.audit()
    assert bench.files() == {name: b"{}"}


def test_a_redacted_run_resumes_with_its_groups_and_without_words(bench):
    settings = {"redact": True, "data.group_column": "shop"}
    bench.audit(explainer="random,column:given", limit=2, settings=settings)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="needs the same key"):
        patch.setenv("AUDITKIT_REDACTION_KEY", "the key of somebody else")
        bench.audit(explainer="random,column:given", limit=4, settings=settings)
    with pytest.raises(InputError, match="add --redact"):
        bench.audit(explainer="random,column:given", settings=settings | {"redact": False})
    bench.audit(explainer="random,column:given", limit=4, settings=settings)
    assert [line["row"] for line in bench.lines()] == [0, 0, 1, 1, 2, 2, 3, 3]
    assert [line["row"] for line in bench.lines() if line["group"] == bench.lines()[0]["group"]] == [0, 0, 2, 2]
    assert not any(word in content for content in bench.files().values() for word in (b"doc2", b"data.csv", b":given"))


def test_kills_while_files_are_replaced_lose_nothing(bench, unbroken):
    assert bench.start(program=("-c", DYING.format("run.json"))).wait() == -signal.SIGKILL
    bench.script(doc1="raise")
    bench.audit()
    bench.script()
    assert bench.start(program=("-c", DYING.format("records.jsonl"))).wait() == -signal.SIGKILL
    assert len(bench.lines()) == 14
    assert [record["status"] for record in auditkit.open_run("run").records] == ["ok"] * 12
    bench.audit()
    assert bench.results() == unbroken
    assert set(bench.files()) == {"run.json", "records.jsonl", "summary.json", "summary.csv", "report.html"}


def test_a_second_writer_is_refused_and_sigterm_leaves_a_report(bench, unbroken):
    bench.script(doc2="wait")
    first = bench.start()
    bench.wait_for(lambda: bench.log("faults"))
    with pytest.raises(InputError, match="Another audit is writing"):
        bench.audit()
    first.terminate()
    _, log = first.communicate()
    assert first.returncode == 130
    assert "Traceback" not in log
    assert "report.html" in log
    assert "after 2 of 6 planned documents" in Path("run/summary.json").read_text()
    bench.script()
    bench.audit()
    assert bench.results() == unbroken


def test_ctrl_c_in_python_leaves_a_report_and_frees_the_folder(bench, unbroken):
    bench.script(doc1="interrupt once")
    with pytest.raises(KeyboardInterrupt, match="repeat the audit with --out run"):
        bench.audit(limit=2)
    assert "after 1 of 2 planned documents" in Path("run/report.html").read_text()
    bench.audit(limit=2)
    assert bench.results() == unbroken[:4]


def test_each_run_that_is_out_of_time_still_adds_a_whole_document(bench, unbroken):
    for documents in (1, 2):
        bench.audit(time=1e-6)
        assert bench.results() == unbroken[: 2 * documents]
    assert bench.audit(limit=2).summary["explainers"]["random"]["counts"]["missing"] == 0
    bench.audit(time="1h30m")
    assert bench.results() == unbroken
