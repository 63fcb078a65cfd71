"""What an audit of LIME on long reviews costs, and how hard its attack bites.

    python -m benchmarks.long_reviews audit MODEL DATA_DIR OUT/default
    python -m benchmarks.long_reviews audit MODEL DATA_DIR OUT/greedy --attack greedy
    python -m benchmarks.long_reviews judge MODEL DATA_DIR OUT/default OUT/greedy

MODEL is a folder, a hub id, or `tfidf` for a scikit-learn pipeline. `audit` uses only the public interface, so this
file also measures another checkout that comes first on PYTHONPATH. `judge` explains each run's edited reviews again,
all with the same two seeds and the same ranking, and prints the edits for reading.
"""

import argparse
import json
import os
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import auditkit


def model_of(arguments: argparse.Namespace) -> Any:
    if arguments.model != "tfidf":
        return arguments.model
    train = pd.read_csv(arguments.data_dir / "imdb/train.csv.gz").sample(5000, random_state=0)
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10, max_iter=300)).fit(train.text, train.label)


def processor_seconds() -> float:
    """Of this process and of the workers that have ended."""
    return sum(os.times()[:4])


def audit(arguments: argparse.Namespace) -> None:
    """Writes OUT/figures.json: the processor time of the audit, and each review's costs and edits."""
    texts = pd.read_csv(arguments.data_dir / f"imdb/{arguments.split}.csv.gz").text
    reviews = list(texts[texts.str.split().str.len().between(150, 250)].sample(frac=1, random_state=0))
    model, [out] = model_of(arguments), arguments.out
    settings = {"lime.samples": arguments.samples, "attack.fresh_seeds": 1, "run.workers": 1}
    start = processor_seconds()
    run = auditkit.audit(
        reviews[: arguments.limit], model, "lime", attack=arguments.attack, settings=settings, out=out, progress=False
    )
    keys = ("text", "passes", "tokens", "seconds", "attack")
    records = [{key: record[key] for key in keys} for record in sorted(run.records, key=lambda record: record["row"])]
    figures = {"processor seconds": round(processor_seconds() - start), "records": records}
    (out / "figures.json").write_text(json.dumps(figures))
    means = {key: pd.DataFrame([each[key] for each in records]).mean().round(1).to_dict() for key in keys[1:4]}
    print(json.dumps({"processor seconds": figures["processor seconds"], "for each review": means}))


def judge(arguments: argparse.Namespace) -> None:
    from auditkit.attack.perturb.edit import Edit
    from auditkit.attack.perturb.variant import Variant
    from auditkit.attack.rankings import Ranker
    from auditkit.explainers.answers import explain
    from auditkit.explainers.registry import make_explainer
    from auditkit.metrics.similarity import rbo
    from auditkit.models.gate import Gate
    from auditkit.models.loading import load_model
    from auditkit.settings.resolve import merge, resolve

    model = model_of(arguments)
    settings = resolve(merge({"lime.samples": arguments.samples}, {"model": model} if isinstance(model, str) else {}))
    gate = Gate(load_model(settings.model, None if isinstance(model, str) else model))
    lime, ranker = make_explainer("lime", settings), Ranker()
    runs = {str(out): json.loads((out / "figures.json").read_text())["records"] for out in arguments.out}
    scores: dict[str, list[float]] = {name: [] for name in runs}
    for records in zip(*runs.values(), strict=False):
        task = auditkit.Task.pose(auditkit.Document.of(records[0]["text"]), gate)
        original = Variant.unedited(task.document)
        before = ranker.rank(original, explain(lime, task.seeded(1)))
        for name, record in zip(runs, records, strict=True):
            edits = [Edit(**swap) for swap in (record["attack"] or {}).get("swaps", ())]
            copy = original.with_all(edits)
            assert copy is not None
            after = ranker.rank(copy, explain(lime, task.on(copy.document).seeded(2)))
            scores[name].append(rbo(ranker.comparable(copy, before, 5), ranker.comparable(copy, after, 5), 0.75))
            print(name, f"{scores[name][-1]:.3f}", [f"{edit.original}>{edit.substitute}" for edit in edits])
    print(json.dumps({"fresh RBO": {name: round(fmean(own), 3) for name, own in scores.items()}}))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.long_reviews", description=__doc__)
    parser.add_argument("step", choices=("audit", "judge"))
    parser.add_argument("model")
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("out", type=Path, nargs="+")
    parser.add_argument("--attack", default="xaifooler")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, default=10)
    parser.add_argument("--samples", type=int, default=5000)
    arguments = parser.parse_args()
    (audit if arguments.step == "audit" else judge)(arguments)


if __name__ == "__main__":
    main()
