import csv
import json
import random
from collections import Counter

import pytest
from rich.console import Console
from toys import gate_for, tiny_checkpoint
from typer.testing import CliRunner

from auditkit.cli import app
from auditkit.data import open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.training.examples import load_examples
from auditkit.training.trainer import train

FILLER = ["the", "film", "story", "plot", "cast", "music", "was", "is", "very"]
CUES = {"praise": "great", "blame": "awful", "doubt": "slow"}
QUICK = {"epochs": 12, "learning_rate": 5e-3, "device": "cpu"}
QUIET = Console(quiet=True)


def cued_rows(count, cues=CUES, seed=0):
    """One word decides each text's label."""
    rng = random.Random(seed)
    labels = [list(cues)[at % len(cues)] for at in range(count)]
    return [(" ".join(rng.sample([*rng.sample(FILLER, 4), cues[label]], 5)), label) for label in labels]


def write(path, rows, header=("text", "label")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return str(path)


def examples_of(path, rows, **settings):
    return load_examples(DataSettings(dataset=write(path / "rows.csv", rows)), TrainSettings(**settings))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    # From the usual 0.02, one seed in five gets stuck with two classes merged.
    return str(tiny_checkpoint(tmp_path_factory.mktemp("base"), "bert", initializer_range=0.1))


def test_the_command_makes_a_model_that_an_audit_opens(base, tmp_path):
    data, out = write(tmp_path / "rows.csv", cued_rows(200)), tmp_path / "model"
    arguments = ["train", "--dataset", data, "--base", base, "--out", str(out), "--epochs", "25"]
    result = CliRunner().invoke(app, [*arguments, "--learning-rate", "3e-3", "--device", "cpu"])
    assert "Macro-F1 1.000, accuracy 1.000 over 3 classes" in result.output
    gate = gate_for(out)
    assert gate.model.classes == ["blame", "doubt", "praise"]
    assert gate.predict([f"the plot was {cue}" for cue in ("awful", "slow", "great")]).argmax(1).tolist() == [0, 1, 2]
    assert json.loads((out / "tokenizer.json").read_text())["truncation"] is None

    weights = (out / "model.safetensors").read_bytes()
    assert "already exists" in str(CliRunner().invoke(app, arguments).exception)
    assert (out / "model.safetensors").read_bytes() == weights


def test_f1_is_the_macro_mean_on_the_held_out_rows(base, tmp_path):
    # The model answers by the cue, so it is wrong on the last row: F1 is 6/7 for praise and 2/3 for blame.
    test = [*[("great", "praise")] * 3, ("awful", "blame"), ("great", "blame")]
    data = DataSettings(dataset=write(tmp_path / "a.csv", cued_rows(120, {"praise": "great", "blame": "awful"})))
    padded = [(f"the film was {cue} {at}", label) for at, (cue, label) in enumerate(test)]
    found = train(
        data, TrainSettings(base=base, test=write(tmp_path / "b.csv", padded), **QUICK), tmp_path / "model", QUIET
    )
    assert (found.macro_f1, found.accuracy) == pytest.approx(((6 / 7 + 2 / 3) / 2, 0.8))


@pytest.mark.parametrize("kind", ["distilbert", "roberta", "gpt2"])
def test_the_seed_decides_the_weights(kind, tmp_path):
    base = str(tiny_checkpoint(tmp_path / "base", kind))
    pairs = [(text, "the film " * 100, label) for text, label in cued_rows(15)]
    data = DataSettings(dataset=write(tmp_path / "rows.csv", pairs, ("premise", "hypothesis", "label")))
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(data, TrainSettings(base=base, epochs=1, max_tokens=16, seed=seed, device="cpu"), tmp_path / name, QUIET)
    a, b, c = ((tmp_path / name / "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_a_failed_training_leaves_nothing(tmp_path):
    data = DataSettings(dataset=write(tmp_path / "rows.csv", cued_rows(30)))
    with pytest.raises(InputError, match="Cannot load the base model"):
        train(data, TrainSettings(base=str(tmp_path)), tmp_path / "models" / "one", QUIET)
    assert not list((tmp_path / "models").iterdir())


def test_a_fifth_of_each_class_is_held_out_and_no_text_is_on_both_sides(tmp_path):
    rows = [(f"text {at}", "rare" if at < 10 else "common") for at in range(60)]
    _, seen, unseen = examples_of(tmp_path, rows * 2)
    assert not {row.text for row in seen} & {row.text for row in unseen}
    assert (Counter(row.label for row in unseen), len(seen)) == ({"common": 20, "rare": 4}, 96)


def test_a_named_data_set_has_its_own_splits_and_class_names(tmp_path):
    write(
        tmp_path / "imdb" / "train.csv", [("good<br />film", 1), ("bad", 0), ("leaked", 1), ("", 0), ("unlabelled", "")]
    )
    write(tmp_path / "imdb" / "test.csv", [("leaked", 1), ("dull", 0)])
    found, seen, unseen = load_examples(DataSettings(dataset="imdb", dir=tmp_path), TrainSettings())
    assert found.classes == ["negative", "positive"]
    assert {row.text: row.label for row in seen} == {"good film": "positive", "bad": "negative"}
    assert len(unseen) == 2
    assert [notice[:8] for notice in found.notices] == ["2 rows o", "1 traini"]


def test_no_audited_text_of_a_data_set_with_one_split_is_trained_on(tmp_path):
    # The last row repeats the first, which is held out.
    write(tmp_path / "hate" / "train.csv", [(f"text {at % 33}", at % 3) for at in range(34)])
    data = DataSettings(dataset="hate", dir=tmp_path)
    found, seen, _ = load_examples(data, TrainSettings())
    audited = {row.text for row in open_source(data).rows()}
    assert audited == {f"text {at}" for at in range(0, 33, 5)}
    assert audited.isdisjoint(row.text for row in seen)
    assert (found.train_rows, found.test_rows, found.classes[2]) == (26, 7, "neither")


def test_numbers_keep_their_order_and_a_limit_draws_from_the_whole_file(tmp_path):
    found, _, _ = examples_of(tmp_path, [(f"text {at}", at // 100) for at in range(1200)], limit=240)
    assert found.classes == [str(number) for number in range(12)]
    assert found.train_rows + found.test_rows == 240


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(f"text {at}", "same") for at in range(10)], "needs two classes"),
        ([(f"a long text {at}", f"id{at}") for at in range(10)], "10 different labels"),
        ([("one text", "a"), ("another text", "b")], "too small"),
    ],
)
def test_data_that_cannot_train_a_classifier(rows, message, tmp_path):
    with pytest.raises(InputError, match=message):
        examples_of(tmp_path, rows)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "No data to train on"),
        (["--dataset", "demo", "--epochs", "0"], "Bad --epochs 0"),
        (["--dataset", "demo", "--label-column", "none"], "needs labels"),
        (["--dataset", "demo", "--set", "lime.samples=5"], "only data.KEY"),
    ],
)
def test_bad_options(arguments, message, tmp_path):
    error = CliRunner().invoke(app, ["train", *arguments, "--out", str(tmp_path / "model")]).exception
    assert isinstance(error, InputError)
    assert message in str(error)
