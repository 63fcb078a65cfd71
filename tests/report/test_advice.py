"""Real runs with each cause of advice. The command that the terminal prints is run, and must help."""

import json
import shlex
from pathlib import Path
from typing import get_args

import pytest
from pages import call

from auditkit.verdict.advice import Cause

CODE = """
import zlib

import numpy as np


def weight(word):
    return (zlib.crc32(word.lower().encode()) % 1000 / 500 - 1) ** 5 * 2


def predict(texts):
    positive = 1 / (1 + np.exp([-sum(weight(word.strip(".,")) for word in text.split()) for text in texts]))
    return np.stack([1 - positive, positive], axis=1)


def constant(texts):
    return np.tile([0.3, 0.7], (len(texts), 1))


def exact(task):
    return np.array([weight(unit.text) for unit in task.units]) * (1 if task.target else -1)


def negated(task):
    return -exact(task)


def sizes(task):
    return np.abs(exact(task))


def lengths(task):
    return [(-1) ** zlib.crc32(unit.text.encode()) * len(unit.text) for unit in task.units]


def blurred(task):
    return exact(task) + [0.7 * weight(unit.text + "?") for unit in task.units]


def one_class(task):
    return exact(task) if task.target else np.zeros(len(task.units))


def invented(task):
    return ["no such phrase"]


def crashing(task):
    return exact(task) if len(task.text) % 2 else 1 / 0
"""
COMMON = (
    "--dataset demo --model mine.py:predict --set attack.encoder=none --set attack.language_model=none "
    "--set verdict.min_documents=10 --set faithfulness.ceiling_passes=8 --set attack.min_swaps=1"
)
EXACT = "--explainer mine.py:exact"

# By cause: the runs whose advice is a command.
COMMANDS = {
    "noise": ["audit --explainer lime@8 --limit 10 --attack inherency"],
    "explainer": [
        "audit --explainer mine.py:lengths --until-settled --attack none",
        "recommend --explainer mine.py:lengths",
    ],
    "too_close": ["audit --explainer mine.py:blurred --limit 10", "recommend --explainer mine.py:blurred --limit 10"],
    "unfinished": [f"{action} {EXACT} --limit 10 --set model.max_inputs=1500" for action in ("audit", "recommend")],
    "too_few_documents": [f"audit {EXACT} --limit 4 --until-settled"],
    "weak_attack": [
        f"audit {EXACT} --limit 10 --attack none",
        f"audit {EXACT} --limit 10 --set attack.edits=form",
        f"recommend {EXACT} --limit 10 --set attack.stop_early=true",
    ],
    "unresponsive_model": [f"audit {EXACT} --limit 10 --set explain.unit=sentence"],
}
# By cause: a run whose advice is about the user's own code or data, and what it says.
SENTENCES = {
    "wrong_class": ("--explainer mine.py:negated", "Check that a positive weight"),
    "unsigned": ("--explainer mine.py:sizes --set verdict.top_words=0.95", "signed=False"),
    "quotes": ("--explainer mine.py:invented", "Ask for short, exact quotes"),
    "lost_documents": ("--explainer mine.py:crashing", "ZeroDivisionError"),
    "unresponsive_model": (f"{EXACT} --model mine.py:constant", "Check that each text"),
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(CODE)


def run(command):
    """The terminal's text, the commands that it advises, and the run's summary."""
    result = call(*shlex.split(command))
    assert result.exit_code == 0, result.output
    lines = result.stdout.splitlines()
    advised = [line.removeprefix("  auditkit ") for line in lines if line.startswith("  auditkit ")]
    reports = [Path(line.removeprefix("Report: ")) for line in lines if line.startswith("Report: ")]
    summary = json.loads(reports[0].with_name("summary.json").read_text()) if reports else None
    return " ".join(result.stdout.split()), advised, summary


def start(arguments, out="first run"):
    action, _, own = arguments.partition(" ")
    return run(f"{action} {COMMON} {own} --out {shlex.quote(out)}")


def judgements(summary):
    return [each for tests in summary["judgements"].values() for each in tests.values()]


def causes(summary):
    return {each["cause"] for each in judgements(summary)}


def test_every_cause_is_tried():
    assert {*COMMANDS, *SENTENCES, "uncovered_classes", "regression", "incomparable"} == set(get_args(Cause))


@pytest.mark.parametrize(("cause", "arguments"), [(cause, each) for cause, own in COMMANDS.items() for each in own])
def test_the_advised_command_runs_and_helps(cause, arguments):
    _, (advised,), before = start(arguments)
    assert cause in causes(before)
    _, _, after = run(advised)
    if cause == "noise":
        assert after["explainers"]["lime@32"]["stability"]["mean"] > before["explainers"]["lime@8"]["stability"]["mean"]
    elif cause in ("too_close", "unfinished"):
        assert judgements(after)[0]["documents"] > judgements(before)[0]["documents"]
        assert not Path("reports").exists()
    else:
        assert after["passed"]


@pytest.mark.parametrize("cause", SENTENCES)
def test_advice_about_the_users_own_code_names_no_command(cause):
    arguments, expected = SENTENCES[cause]
    said, advised, summary = start(f"audit {arguments} --limit 12 --attack none")
    assert (judgements(summary)[0]["cause"], advised) == (cause, [])
    assert expected in said


def test_a_class_that_is_explained_badly_is_then_tested_alone():
    lenient = "--set verdict.faithfulness=0.2 --set verdict.top_words=0.2"
    _, (advised,), before = start(f"audit --explainer mine.py:one_class --limit 20 --attack none {lenient}")
    assert judgements(before)[0]["cause"] == "uncovered_classes"
    assert judgements(run(advised)[2])[0]["outcome"] == "fail"


def test_a_finished_recommendation_without_a_winner_is_not_told_to_finish():
    said, advised, summary = start(f"recommend {EXACT} --limit 10 --model mine.py:constant")
    assert summary["recommendation"]["finished"] and not summary["passed"]
    assert "Next: Check that each text" in said and advised == []


def test_the_advice_of_a_comparison_of_runs_that_stopped_early_runs_and_helps():
    for out, samples in {"old": 80, "new": 60}.items():
        start(f"audit --explainer lime --set lime.samples={samples} --limit 12 --until-settled --attack none", out)
    compared = json.loads(call("compare", "old", "new", "--format", "json").stdout)
    assert "too_close" in {change["cause"] for change in compared["changes"]}
    _, advised, _ = run("compare old new")
    assert len(advised) == 2
    for command in advised:
        run(command)
    again = call("compare", *sorted(Path("reports").iterdir()), "--format", "json")
    assert json.loads(again.stdout)["shared"] == 46 > compared["shared"]
