"""`auditkit samples` on a user's explainer."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.cli import app
from auditkit.studies.agreement import read_study

EXPLAINERS = """
from dataclasses import dataclass

import numpy as np


def function(task, draws=5, seed=None):
    # Each unit's true weight is its position, and a draw sees it through heavy noise.
    generator = np.random.default_rng(task.seed if seed is None else seed)
    return generator.normal(np.arange(len(task.units)), 8.0, (draws, len(task.units))).mean(axis=0)


class Constructor:
    def __init__(self, draws):
        self.kept = draws

    def explain(self, task):
        return function(task, self.kept)


class Method:
    def explain(self, task, draws=5):
        return function(task, draws)


class Attribute:
    draws = 5

    def explain(self, task):
        return function(task, self.draws)


@dataclass(frozen=True)
class Frozen(Attribute):
    draws: int = 5


def fixed_seed(task, draws=5):
    return function(task, draws, seed=0)


def unused(task, draws=5):
    return function(task, 3000)


instance, frozen = Attribute(), Frozen()
"""


@pytest.fixture
def study(workshop):
    Path("own.py").write_text(EXPLAINERS)

    def study(name, *arguments):
        given = ["--dataset", "texts.csv", "--model", "mine.py:model", "--counts", "2,3000", "--reference", "3000"]
        command = ["samples", *given, "--explainer", name, "--out", "out", *arguments]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return study


@pytest.mark.parametrize("name", ["function", "Constructor", "Method", "Attribute", "instance", "frozen"])
def test_the_named_argument_sets_the_samples(study, name):
    assert "use draws=3000" in study(f"own.py:{name}", "--argument", "draws")
    curve = read_study(Path("out")).curve("between_seeds")
    assert curve[2].mean < 0.8 < 0.95 < curve[3000].mean


@pytest.mark.parametrize(("name", "cause"), [("fixed_seed", "ignores task.seed"), ("unused", "changes no weight")])
def test_agreement_for_the_wrong_reason_gets_no_count(study, name, cause):
    said = study(f"own.py:{name}", "--argument", "draws")
    assert cause in said and "samples give" not in said


def test_an_edited_explainer_does_not_continue_a_study(study):
    study("own.py:function", "--argument", "draws", "--limit", "1")
    Path("own.py").write_text(EXPLAINERS.replace("8.0", "4.0"))
    with pytest.raises(InputError, match="has changed"):
        study("own.py:function", "--argument", "draws")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["own.py:function"], "--argument n_samples"),
        (["own.py:Method", "--argument", "drawz"], "no argument or attribute 'drawz'"),
        (["own.py:Constructor", "--argument", "drawz"], "cannot be made with drawz=2.*'draws'"),
        (["lime", "--argument", "draws"], "Drop --argument"),
        (["lime,eli5"], "one explainer"),
    ],
)
def test_a_wrong_argument_is_refused_before_anything_is_written(study, arguments, message):
    with pytest.raises(InputError, match=message):
        study(*arguments)
    assert not Path("out").exists()
