"""Audits honest explainers, or planted cheats, on several kinds of model, and prints one row for each.

    python -m benchmarks.verdicts honest OUT --data-dir DIR --small-model FOLDER
    python -m benchmarks.verdicts cheats OUT --data-dir DIR --small-model FOLDER

The models are trained on the training splits, and audited on others. The same command continues in OUT.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import auditkit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import zoo

_TEXTS = {"sentences": ("sst2", "validation"), "reviews": ("imdb", "test")}


def read(data_dir: Path, dataset: str, split: str) -> pd.DataFrame:
    return pd.read_csv(next((data_dir / dataset).glob(f"{split}.csv*")))


def one_in_ten(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with so few of class 0 that they are about a tenth."""
    return rows[(rows.label == 1) | (rows.index % 9 == 0)]


def logistic(rows: pd.DataFrame) -> Any:
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=500)).fit(rows.text, rows.label)


def cells(data_dir: Path, small_model: str) -> Iterator[tuple[str, Any, list[str]]]:
    """Each cell's name, its model, and the texts to draw from."""
    for kind, (dataset, split) in _TEXTS.items():
        train, test = read(data_dir, dataset, "train"), read(data_dir, dataset, split)
        bayes = make_pipeline(CountVectorizer(), MultinomialNB()).fit(train.text, train.label)
        yield f"logistic-{kind}", logistic(train), list(test.text)
        yield f"bayes-{kind}", bayes, list(test.text)
        yield f"imbalanced-{kind}", logistic(one_in_ten(train)), list(one_in_ten(test).text)
        yield f"network-{kind}", small_model, list(test.text)
    yield "24-classes", logistic(read(data_dir, "s2d", "train")), list(read(data_dir, "s2d", "test").text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("field", choices=("honest", "cheats"))
    parser.add_argument("out", type=Path)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--small-model", required=True, help="A two-layer sentiment classifier.")
    parser.add_argument("--only", default="", help="Only the cells with this in their name.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    is_honest = options.field == "honest"
    explainers = ["occlusion", "shap", "lime"] if is_honest else [*zoo.HONEST, *zoo.GROSS, *zoo.MILD]
    for name, model, texts in cells(options.data_dir, options.small_model):
        if options.only not in name:
            continue
        run = auditkit.audit(
            texts,
            model,
            explainers,
            attack=None if is_honest else "none",
            limit=60,
            until_settled=True,
            seed=options.seed,
            out=options.out / name,
            settings={"lime.samples": 5000, "shap.passes": 500},
            progress=False,
        )
        for explainer, tests in run.summary["judgements"].items():
            outcomes = [f"{each['outcome']} after {each['documents']}" for each in tests.values() if each["scores"]]
            means = [f"{score['estimate']['mean']:.2f}" for each in tests.values() for score in each["scores"].values()]
            print(name, explainer, *means, *outcomes, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
