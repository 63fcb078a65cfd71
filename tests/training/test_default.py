"""The default classifier of a named data set, with a toy in place of the pretrained BERT."""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from rich.console import Console
from toys import tiny_checkpoint

import auditkit
from auditkit.data.named import DATASETS
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings
from auditkit.settings.training import TrainSettings
from auditkit.training import default
from auditkit.training.default import RECIPES, default_classifier

NOUNS = ["film", "story", "plot", "cast", "music"]


def write(path, verb):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [(f"the {noun} {verb} {cue}", label) for noun in NOUNS for label, cue in enumerate(["awful", "great"])]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


@pytest.fixture
def imdb(tmp_path, monkeypatch):
    base = tiny_checkpoint(tmp_path / "base", "bert", initializer_range=0.1)
    recipe = TrainSettings(base=str(base), epochs=30, learning_rate=5e-3, dropout=False, device="cpu")
    monkeypatch.setitem(RECIPES, "imdb", recipe)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    write(tmp_path / "imdb" / "train.csv", "was")
    write(tmp_path / "imdb" / "test.csv", "is")
    return DataSettings(dataset="imdb", dir=tmp_path)


def test_runs_that_start_together_train_once_and_later_ones_not_at_all(imdb, monkeypatch, capsys):
    monkeypatch.setattr("auditkit.progress._LOG_SECONDS", 0)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: default_classifier(imdb).prepare(Console()), range(2))
    lines = capsys.readouterr().out.splitlines()
    assert first == second and "accuracy is 100.0%" in first
    assert sum(line.startswith("Training a small BERT") for line in lines) == 1
    assert re.match(r"Training: (\d+)/\1,", lines[-1])
    monkeypatch.setattr(default, "train", None)
    assert (
        default_classifier(imdb.model_copy(update={"split": "train", "label_column": "none"})).prepare(Console())
        == first
    )


def test_an_audit_without_a_model_names_it_with_its_accuracy_and_resumes(imdb, tmp_path, capsys):
    for explainers in (["occlusion"], ["occlusion", "random"]):
        settings = {"data.dir": imdb.dir}
        run = auditkit.audit("imdb", None, explainers, attack="none", limit=2, out=tmp_path / "run", settings=settings)
        info = json.loads((run.folder / "run.json").read_text())
        assert info["model"]["name"] == "a small BERT fine-tuned on imdb"
        assert "100.0% on 10 texts" in " ".join(info["notices"])
        assert re.search(r"--model distilbert\S+ \(about \d+ \w+ on this machine", capsys.readouterr().err)
        assert [record["prediction"] == record["label"] for record in run.records] == [True] * 2 * len(explainers)


def test_other_data_or_another_recipe_is_another_model(imdb, tmp_path, monkeypatch):
    folders = {default_classifier(imdb).folder}
    write(tmp_path / "imdb" / "train.csv", "was very")
    folders.add(default_classifier(imdb).folder)
    monkeypatch.setitem(RECIPES, "imdb", RECIPES["imdb"].model_copy(update={"epochs": 1}))
    folders.add(default_classifier(imdb).folder)
    assert len(folders) == 3
    assert default_classifier(imdb, "own/model") is None


def test_an_interrupted_training_leaves_no_model(imdb, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("transformers.PreTrainedTokenizerBase.save_pretrained", interrupt)
        default_classifier(imdb).prepare(Console())
    assert [path.suffix for path in (tmp_path / "cache").glob("auditkit/classifiers/imdb/*")] in ([], [".lock"])
    assert "accuracy is 100.0%" in default_classifier(imdb).prepare(Console())


def test_a_copy_without_a_training_split_is_refused_with_the_ways_out(imdb, tmp_path):
    write(tmp_path / "amazon" / "test.csv", "is")
    with pytest.raises(InputError, match=r"train\.csv, which is missing.*--dataset fancyzhx.*--model distilbert"):
        default_classifier(DataSettings(dataset="amazon", dir=tmp_path))


def test_every_published_set_has_a_recipe_and_other_data_has_none():
    assert set(RECIPES) == set(DATASETS) - {"demo"}
    assert [default_classifier(DataSettings(dataset=name)) for name in ("demo", "imdb.csv", None)] == [None] * 3
