import io
import json
import subprocess
import sys

import pytest
from pages import call
from rich.console import Console
from synthetic_runs import (
    GOOD,
    RANDOM,
    changed,
    lost,
    make_record,
    make_run,
    save,
    with_info,
    with_records,
    with_scores,
)

from auditkit.errors import InputError
from auditkit.report.explanation import print_explanation

ESCAPES = "[bold]x[/] \x1b[2J \x9b \u202e :smile:"
SHOWN = r"[bold]x[/] \x1b[2J \x9b \u202e :smile:"


def printed(show, *arguments, **options):
    console = Console(file=io.StringIO(), width=80, **{"color_system": None, "no_color": False, **options})
    show(*arguments, console)
    return console.file.getvalue()


@pytest.fixture
def good(tmp_path):
    return save(make_run(30, {"lime": GOOD}), tmp_path / "good")


@pytest.fixture
def bad(tmp_path):
    return save(make_run(30, {"lime": RANDOM}), tmp_path / "bad")


def test_report_writes_the_three_files_and_the_same_bytes_again(good):
    assert str(good / "report.html") in call("report", good).stdout
    first = {path.name: path.read_bytes() for path in good.iterdir()}
    assert set(first) == {"run.json", "records.jsonl", "summary.json", "summary.csv", "report.html"}
    assert json.loads(first["summary.json"])["verdicts"] == {"lime": {"faithfulness": "pass", "stability": "pass"}}
    call("report", good)
    assert {path.name: path.read_bytes() for path in good.iterdir()} == first


def test_only_a_gate_turns_a_verdict_into_an_exit_status(good, bad, tmp_path):
    few = save(make_run(3, {"lime": GOOD}), tmp_path / "few")
    assert [call("report", run, "--gate").exit_code for run in (good, bad, few)] == [0, 3, 3]
    assert [call("compare", good, run, "--gate").exit_code for run in (good, bad, few)] == [0, 3, 3]
    assert call("report", bad).exit_code == call("compare", good, bad).exit_code == 0


def test_a_format_prints_that_alone_and_writes_nothing(good, bad):
    assert call("report", good, "--format", "csv", "--table", "slices").stdout.startswith("dimension,slice,")
    assert call("report", good, "--format", "latex").stdout.endswith("\\end{tabular}\n")
    assert json.loads(call("report", good, "--format", "json").stdout)["passed"] is True
    assert call("compare", good, bad, "--format", "markdown").stdout.count("| fail |") == 3
    assert json.loads(call("compare", good, bad, "--format", "json").stdout)["shared"] == 30
    assert not (good / "report.html").exists()


def test_redact_writes_a_copy_and_never_overwrites(good):
    call("report", good, "--redact")
    assert "Redacted" in (good.with_name("good-redacted") / "report.html").read_text("utf-8")
    assert {path.name for path in good.iterdir()} == {"run.json", "records.jsonl"}
    for arguments in (["--redact"], ["--redact", "--out", good]):
        with pytest.raises(InputError, match="already exists"):
            call("report", good, *arguments)


def test_bad_input_is_named(good, tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        call("report", tmp_path / "absent")
    with pytest.raises(InputError, match="--table needs --format"):
        call("report", good, "--table", "slices")
    with pytest.raises(InputError, match="tolerance"):
        call("compare", good, good, "--tolerance", "nan")
    (good / "report.html").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        call("report", good)
    assert not list(good.glob(".*"))


def test_a_report_loads_no_model_library(good):
    code = "import sys, pathlib, auditkit.report as r; r.write_report(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, good], capture_output=True, text=True, check=True)
    assert not {"torch", "transformers", "textattack", "pandas"} & set(done.stdout.split())


def test_the_terminal_summary_fits_and_shows_hostile_names_literally(tmp_path):
    run = make_run(12, {ESCAPES: RANDOM, "x" * 120: GOOD})
    run = with_records(run, lambda record: lost(record, reason=ESCAPES), lambda record: record.row == 0)
    out = call("report", save(with_info(run, model=changed(run.info.model, name=ESCAPES)), tmp_path)).stdout
    assert f"Model {SHOWN}, on reviews.csv" in out
    assert f"1 failed: {SHOWN}" in out
    assert not set("\x1b\x9b\u202e") & set(out)
    assert all(len(line) <= 80 for line in out.splitlines() if not line.startswith(("  auditkit ", "Report: ")))


def test_an_explanation_names_the_class_and_its_words_with_or_without_colour():
    model, record = make_run(1).info.model, make_record(0, f"a gripping but hollow film {ESCAPES}")
    name = model.classes[record.target]
    out = printed(print_explanation, [record, lost(record, "skipped", "too odd")], model)
    assert f"The model predicts “{name}”, with probability {record.probability:.3f}." in out
    assert f"a gripping but hollow film {SHOWN}" in out
    assert f"For {name}:  +{record.explanation[0].weight:.3g} {record.explanation[0].text}" in out
    assert "skipped: too odd" in out
    coloured = printed(print_explanation, [record], model, color_system="truecolor", force_terminal=True)
    assert "48;2;98;164;222" in coloured or "48;2;240;154;66" in coloured
    assert "\x1b[2J" not in coloured


def test_a_counterfactuals_top_words_are_against_its_class():
    model, record = make_run(1).info.model, make_record(0, "a gripping but hollow film")
    negated = changed(record.faithfulness["mask"], mif_curve=[-0.1, -0.6, -0.7])
    record = changed(record, prediction=0, target=1, probability=0.1, faithfulness={"mask": negated})
    out = printed(print_explanation, [record], model)
    assert "The model predicts “negative”. This explains “positive”" in out
    assert f"Against positive:  +{record.explanation[0].weight:.3g} {record.explanation[0].text}" in out


def test_an_explanation_is_in_plain_words_and_tells_how_to_name_numbered_classes():
    model, record = make_run(1).info.model, make_record(0, "a gripping but rather hollow film")
    curve = record.faithfulness["mask"].mif_curve
    out = printed(print_explanation, [record], changed(model, classes=["0", "1"]))
    assert f"Without its highest 2 words, the probability goes from {curve[0]:.2f} to {curve[2]:.2f}." in out
    assert "--set model.classes=A,B" in " ".join(out.split())
    assert "SRG" not in out and "sample" not in out
    assert "model.classes" not in printed(print_explanation, [record], model)
    units = [changed(unit, weight=0.0) for unit in record.explanation]
    out = printed(print_explanation, [changed(record, claim="order", explanation=units, top_words=None)], model)
    assert f"First (it shows only an order):  {units[0].text}  {units[1].text}  " in out


def test_the_terminals_example_keeps_all_five_top_words(tmp_path):
    words = ["extraordinarily", "uncharacteristic", "misunderstanding", "incomprehensible", "disproportionately"]
    run = make_run(explainers={"lime": GOOD}, texts=[" ".join(words[n:] + words[:n]) for n in range(5)])
    out = call("report", save(with_scores(run, top_words=0.0), tmp_path)).stdout
    shown, strongest = out.partition("Its top words:")[2].split("What moves the model:")
    assert all(word in shown and word in strongest for word in words)
    assert "[...]" not in out
