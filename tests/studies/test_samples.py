import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.cli import app
from auditkit.metrics.intervals import Estimate
from auditkit.studies.agreement import read_study
from auditkit.studies.findings import advice


def study(*arguments, out="out"):
    given = ["--dataset", "texts.csv", "--model", "mine.py:model", "--counts", "300,4", "--reference", "300"]
    return CliRunner().invoke(app, ["samples", *given, "--out", out, *arguments], catch_exceptions=False)


def curve(*means, width=0.02):
    return {
        1000 * at: Estimate(mean=mean, low=mean - width, high=mean + width, n=30) for at, mean in enumerate(means, 1)
    }


def test_more_samples_agree_better_and_a_partial_study_continues(workshop):
    assert "300 samples give a mean RBO of 0.9 between seeds" in study().stdout
    whole = read_study(Path("out"))
    for kind in ("between_seeds", "with_reference"):
        assert whole.curve(kind)[4].mean < 0.8 < 0.95 < whole.curve(kind)[300].mean
    assert Path("out/samples.png").read_bytes().startswith(b"\x89PNG")

    study("--limit", "2", out="parts")
    study(out="parts")
    assert sorted(read_study(Path("parts")).agreements, key=lambda each: each.row) == whole.agreements
    with pytest.raises(InputError, match="other settings"):
        study("--seed", "1")
    with pytest.raises(InputError, match="holds 4 documents already"):
        study("--limit", "2")


def test_a_study_without_a_document_fails_and_says_why(workshop):
    Path("texts.csv").write_text("text\ngreat\n")
    result = study()
    assert result.exit_code == 1
    assert "fewer than two words" in result.stdout


def test_a_high_confidence_is_not_rounded_to_certainty(workshop):
    assert "with 99.9% intervals" in study("--limit", "1", "--set", "verdict.confidence=0.999").stdout


def test_table_one_leaves_out_the_reference_count(workshop):
    Path("own.toml").write_text("""
    recipe = "Table 1"
    samples = { counts = [4, 8, 16, 300], reference = 300 }
    sizes.small.cases.one.settings = { data.dataset = "texts.csv", model.name = "mine.py:model" }
    """)
    result = CliRunner().invoke(app, ["reproduce", "own.toml", "--out", "out"], catch_exceptions=False)
    found = read_study(Path("out/one/lime"))
    means = sorted(found.curve("with_reference")[n].mean for n in (4, 8, 16))
    assert [each.mean for each in found.table_one().values()] == pytest.approx([sum(means) / 3, means[1], means[0]])
    assert f"| lime | 4 | {sum(means) / 3:.2f} (" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--explainer", "shap"], "lime or eli5"), (["--agreement", "2"], "--agreement"), (["--counts", "a"], "--counts")],
)
def test_bad_options(workshop, arguments, message):
    with pytest.raises(InputError, match=message):
        study(*arguments)


@pytest.mark.parametrize(
    ("means", "words"),
    [
        ((0.8, 0.89, 0.91, 0.93), "^3,000 samples .* allow 2,000 to 4,000. To be safe, use --set lime.samples=4000"),
        # A count that reached it by luck is no answer while a larger one falls short.
        ((0.93, 0.85, 0.93), "^3,000 samples give .* allow 1,000 to 3,000.*=3000"),
        ((0.95, 0.96), "^1,000 samples .* fewer were not tried. To be safe.*=1000"),
        ((0.8, 0.91), "^2,000 samples .* from 2,000 to more than 2,000"),
        ((0.8, 0.89), "^No tried count .* do not rule out 2,000"),
        ((0.7, 0.8), "^No tried count .* gives 0.800. Try larger"),
    ],
)
def test_the_count_that_is_needed(means, words):
    assert re.search(words, advice(curve(*means), 0.9))


def test_one_document_gives_no_safe_count():
    said = advice({1000: Estimate(mean=1, low=None, high=None, n=1)}, 0.9)
    assert re.search("^1,000 samples .* from 1,000 to more than 1,000", said)


def test_the_model_is_given_its_other_columns(workshop):
    Path("texts.csv").write_text("text,bias\ngreat warm plot slow cast,0.1\n")
    with Path("mine.py").open("a") as file:
        file.write("\n\ndef tabular(table):\n    assert len(table['bias'])\n    return model(list(table['text']))\n")
    assert study("--model", "mine.py:tabular", "--set", "data.context_columns=bias").exit_code == 0
