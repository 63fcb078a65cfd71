"""What can happen to a model or a run folder between a stop and the resume."""

import json
from pathlib import Path

import numpy as np
import pytest
from functions import WEIGHTS, Linear

import auditkit
from auditkit import InputError
from auditkit.running.resume import beyond_noise

RECORDS = Path("run/records.jsonl")
LOADING = """
import json, pathlib
from functions import Linear
def predict(texts):
    return Linear(json.loads(pathlib.Path("weights.json").read_text()))(texts)
"""


@pytest.mark.parametrize("redact", [False, True])
def test_an_edit_to_what_the_model_loads_is_refused_though_the_probes_miss_it(bench, redact):
    Path("loading.py").write_text(LOADING)
    choices = {"model": "loading.py:predict", "settings": {"redact": redact}}
    Path("weights.json").write_text(json.dumps(WEIGHTS))
    bench.audit(limit=3, **choices)
    before = bench.files()
    Path("weights.json").write_text(json.dumps(WEIGHTS | {"dull": -1.1}))
    with pytest.raises(InputError, match=r"the model has changed, or something that it loads \(row 1 scored"):
        bench.audit(**choices)
    assert bench.files() == before
    Path("weights.json").write_text(json.dumps(WEIGHTS))
    assert len(bench.audit(**choices).records) == 12


def test_a_noisy_model_resumes_until_it_changes(bench):
    model, draws = Linear(), np.random.default_rng(0)

    def noisy(texts):
        return np.clip(model(texts)[:, 1] + draws.normal(0, 0.02, len(texts)), 0, 1)

    for limit in (2, 3, 4):
        bench.audit(model=noisy, limit=limit)
    model.weights = WEIGHTS | {"dull": 2}
    with pytest.raises(InputError, match="the model has changed"):
        bench.audit(model=noisy)


def test_another_device_may_round_differently(bench):
    bench.audit(model=(model := Linear()), limit=2)
    model.weights = WEIGHTS | {"dull": -1.17}
    with pytest.raises(InputError, match="the model has changed"):
        bench.audit(model=model)
    Path("run/run.json").write_text(Path("run/run.json").read_text().replace('"device": "cpu"', '"device": "cuda:0"'))
    assert len(bench.audit(model=model).records) == 12


@pytest.mark.parametrize("documents", [1, 5, 32])
def test_noise_alone_is_seldom_taken_for_a_change_and_a_shift_beyond_it_is(documents):
    trials = np.random.default_rng(0).normal(size=(300, 10, documents))
    assert not any(beyond_noise(each[0], each[1:], np.zeros(documents)) for each in trials)
    shift = 3 if documents == 32 else 25
    assert all(beyond_noise(each[0] + shift, each[1:], np.zeros(documents)) for each in trials)


@pytest.mark.parametrize("until_settled", [False, True])
@pytest.mark.parametrize("damage", [b"oops", b"\x00\xff" * 9, b'{"row": 1}'])
def test_a_damaged_line_is_named_kept_aside_and_redone(bench, damage, until_settled):
    bench.audit(limit=3, until_settled=until_settled)
    whole, lines = bench.results(), RECORDS.read_bytes().splitlines(keepends=True)
    RECORDS.write_bytes(b"".join([*lines[:2], damage + b"\n", *lines[3:]]))
    with pytest.raises(InputError, match=r"line 3 of records\.jsonl .* repeat the audit with --out"):
        auditkit.open_run("run")
    bench.audit(limit=3, until_settled=until_settled)
    assert bench.results() == whole
    assert set(lines) - set(RECORDS.read_bytes().splitlines(keepends=True)) <= {lines[2]}
    assert Path("run/damaged-lines.txt").read_bytes() == damage + b"\n"


@pytest.mark.parametrize(
    ("other", "first_line", "message"),
    [
        ({"seed": 1}, 0, "second result for row 0"),
        ({"explainer": "column:given"}, 0, "not among the run's explainers"),
        ({}, 4, "beyond the 2 that the run chose"),
    ],
)
def test_two_runs_joined_are_refused_by_every_reader(bench, other, first_line, message):
    bench.audit(limit=2)
    bench.audit("other", limit=3, **other)
    added = Path("other/records.jsonl").read_bytes().splitlines(keepends=True)[first_line:]
    RECORDS.write_bytes(b"".join([RECORDS.read_bytes(), *added]))
    before = bench.files()
    for read in (bench.audit, lambda: auditkit.open_run("run")):
        with pytest.raises(InputError, match=f"Line 5 .*{message}.*more than one run"):
            read()
    assert bench.files() == before


def test_a_sequential_runs_result_may_be_redone_with_other_axes_and_the_later_counts(bench):
    bench.audit(explainer="occlusion", limit=1, until_settled=True)
    (line,) = bench.lines()
    RECORDS.write_text(json.dumps(line | {"settled": ["stability"]}) + "\n" + json.dumps(line) + "\n")
    assert [record["settled"] for record in auditkit.open_run("run").records] == [[]]


def test_details_that_are_keyed_by_word_stay_out_of_a_redacted_run(bench):
    def telling(task):
        words = [unit.text for unit in task.units]
        by_form = {form: 0.5 for word in words for form in (word, f"weight_{word}", word[:-1].upper() + "y")}
        return auditkit.Explanation([1.0] * len(words), details=by_form | {"all": by_form, "surrogate_r2": 0.25})

    texts = ["zqalice saw a good zqdoctor", "the history of the score was dull"]
    run = bench.audit(dataset=texts, explainer=telling, settings={"redact": True})
    assert [record["details"] for record in run.records] == [{}, {}]
    assert b"zqalic" not in b"".join(bench.files().values()).lower()
