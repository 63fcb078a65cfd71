import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import auditkit

TEXTS = [
    "good film with a warm cast",
    "the plot was dull and slow",
    "great music but a weak ending",
    "bad acting in a cold story",
    "a funny and clever movie",
    "awful story and boring cast",
]
COSTS = ("passes", "tokens", "seconds")


class Bench:
    """A working directory with `scripted.py` and its data. Row N is the only one with the word `docN`."""

    def __init__(self, folder):
        self.folder = folder
        self.children = []
        shutil.copy(Path(__file__).with_name("scripted.py"), folder)
        (folder / "script").mkdir()
        rows = [
            f'doc{row} {text},{"ab"[row % 2]},"{list(range(len(text.split()) + 1))}"' for row, text in enumerate(TEXTS)
        ]
        (folder / "data.csv").write_text("\n".join(["text,shop,given", *rows]) + "\n")

    def audit(self, out="run", explainer="occlusion,random", **choices):
        defaults = {"dataset": "data.csv", "model": "scripted.py:predict", "attack": "none", "progress": False}
        if not choices.get("until_settled"):
            # A limit then takes the first rows, and the model is asked nothing to choose them.
            choices["settings"] = {"select.shuffle": False} | choices.get("settings", {})
        return auditkit.audit(explainer=explainer, out=out, **defaults | choices)

    def arguments(self, *extra):
        fixed = "audit --dataset data.csv --model scripted.py:predict --explainer occlusion,random --attack none"
        order = [] if "--until-settled" in extra else ["--set", "select.shuffle=false"]
        return [*fixed.split(), *order, "--out", "run", *extra]

    def start(self, *extra, program=("-m", "auditkit")):
        command = [sys.executable, *program, *self.arguments(*extra)]
        self.children.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return self.children[-1]

    def script(self, **faults):
        """What the model does with each document from now on, as in `doc1="raise"`."""
        for old in (self.folder / "script").glob("doc*"):
            old.unlink()
        for word, fault in faults.items():
            (self.folder / "script" / word).write_text(fault)

    def log(self, name):
        path = self.folder / "script" / f"{name}.log"
        return path.read_text().splitlines() if path.exists() else []

    def lines(self, out="run"):
        return [json.loads(line) for line in (self.folder / out / "records.jsonl").read_text().splitlines()]

    def results(self, out="run"):
        return [{key: value for key, value in line.items() if key not in COSTS} for line in self.lines(out)]

    def errors(self, out="run"):
        return {line["row"]: line["reason"] for line in self.lines(out) if line["status"] == "error"}

    def passes(self, out="run"):
        return sum(sum(line["passes"].values()) for line in self.lines(out))

    def files(self, out="run"):
        return {path.name: path.read_bytes() for path in (self.folder / out).iterdir()}

    def wait_for(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    def alive(self):
        """The other processes that loaded the model and still run."""
        running = []
        for pid in {int(line) for line in self.log("loads")} - {psutil.Process().pid}:
            try:
                running += [pid] if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE else []
            except psutil.NoSuchProcess:
                continue
        return running


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    made = Bench(tmp_path)
    yield made
    for child in made.children:
        child.kill()
        child.communicate()


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    """The results of a serial run that nothing disturbs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("unbroken"))
        patch.setattr(sys, "path", [*sys.path])
        made = Bench(folder)
        made.audit()
        assert [line["status"] for line in made.lines()] == ["ok"] * 12
        return made.results()
