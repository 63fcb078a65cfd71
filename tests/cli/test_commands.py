import json
import logging
import re
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from auditkit.cli import main

MODEL = "import sys\nsys.path.insert(0, {tests!r})\nfrom functions import Linear\npredict = Linear()\n"
AUDIT = "audit --model model.py:predict --attack none"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command in this process: its exit status and what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AUDITKIT_DATA", raising=False)
    Path("model.py").write_text(MODEL.format(tests=str(Path(__file__).parents[1])))
    Path("rows.csv").write_text("text,label\na good story,1\nan awful film,0\n")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["auditkit", *shlex.split(line)])
        with pytest.raises(SystemExit) as raised, warnings.catch_warnings():
            main()
        logging.disable(logging.NOTSET)
        return raised.value.code or 0, *capsys.readouterr()

    return run


def test_an_audit_prints_its_table_and_its_report(run):
    status, out, _ = run(f"{AUDIT} --dataset rows.csv --explainer occlusion --explainer random")
    assert status == 0
    assert "occlusion" in out and "Too little was tested" in out
    report = Path(re.search("Report: (.*)", out)[1])
    assert report.is_file()
    assert report.parents[1] == Path("reports").absolute()


def test_the_recorded_command_repeats_the_run_without_its_configuration(run):
    Path("audit.toml").write_text('seed = 3\nexplainers = ["lime"]\n[lime]\nsamples = 20\n')
    assert run(f"{AUDIT} --dataset rows.csv --config audit.toml --out first")[0] == 0
    Path("audit.toml").unlink()
    first = json.loads(Path("first/run.json").read_text())
    assert run(first["command"].removeprefix("auditkit") + " --out second")[0] == 0
    assert json.loads(Path("second/run.json").read_text())["settings"] == first["settings"]
    assert (first["settings"]["seed"], first["settings"]["lime"]["samples"]) == (3, 20)


def test_an_inconclusive_gate_exits_with_3(run):
    assert run(f"{AUDIT} --dataset rows.csv --explainer occlusion --gate")[0] == 3


def test_a_run_without_one_audited_document_exits_with_1(run):
    Path("broken.py").write_text("def explain(task):\n    raise RuntimeError('out of order')")
    status, out, err = run(f"{AUDIT} --dataset rows.csv --explainer broken.py:explain")
    assert status == 1
    assert "out of order" in out + err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit", "--dataset"),
        ("audit --dataset imbd", "Did you mean 'imdb'"),
        ("audit --dataset demo --explainer lim", "Did you mean 'lime'"),
        ("audit --dataset demo --explainer lime,lime", "named twice"),
        ("audit --dataset demo --attack fooler", "Did you mean 'xaifooler'"),
        ("audit --dataset demo --limit 0", "select.limit"),
        ("audit --dataset demo --model ./none", "does not exist"),
        ("audit --dataset demo --config none.toml", "none.toml"),
        ("audit --dataset demo --config rows.csv", "not valid TOML"),
        ("audit --dataset rows.csv", "--model"),
        (f"{AUDIT} --dataset none.csv", "none.csv"),
        (f"{AUDIT} --dataset rows.csv --text-column body", "body"),
        (f"{AUDIT} --dataset rows.csv --out .", "--out"),
        (f"{AUDIT} --dataset rows.csv --set explain.target=maybe", "Unknown class 'maybe'"),
        (f"{AUDIT} --dataset rows.csv --set explain.unit=token", "Hugging Face"),
        ("explain ' '", "empty"),
        ("explain good --out rows.csv", "already exists"),
    ],
)
def test_bad_input_gets_one_plain_message_and_exit_2(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("Error: ")
    assert message in err.splitlines()[-1]
    assert not Path("reports").exists()


def test_explain_in_each_format(run):
    line = "explain 'a [red]good[/red] <b>story' --model model.py:predict --explainer occlusion"
    assert "a [red]good[/red] <b>story" in run(line)[1]
    assert json.loads(run(f"{line} --format json")[1])["records"][0]["explanation"][0]["text"] == "good"
    assert run(f"{line} --out page.html")[0] == 0
    assert "<b>story" not in Path("page.html").read_text()


def test_the_estimate_is_close_and_writes_nothing(run):
    line = f"{AUDIT} --dataset demo --limit 3 --explainer lime,evodropx"
    status, out, _ = run(f"{line} --estimate --out run")
    assert status == 0
    assert not Path("run").exists()
    run(f"{line} --out run")
    spent = sum(sum(json.loads(each)["passes"].values()) for each in Path("run/records.jsonl").read_text().splitlines())
    assert 0.5 < int(re.search(r"passes: about ([\d,]+)", out)[1].replace(",", "")) / spent < 2


def test_list(run):
    assert all(name in run("list")[1] for name in ("evodropx", "xaifooler", "imdb", "standard"))
    assert "lime.samples" in run("list settings")[1]


@pytest.mark.parametrize(
    "line", ["--help", "audit --help", "list", "audit --dataset demo --set lime.sample=1", "explain a --set sede=1"]
)
def test_help_and_mistakes_import_nothing_heavy(line):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "auditkit", *line.split()], capture_output=True, text=True
    )
    imported = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "textattack", "sklearn", "pandas", "scipy"}
