"""The passes of one 2,000-word audit by words and by sentences: `python -m benchmarks.sentences DATA_DIR`.

The document is IMDB test reviews end to end. The model is TF-IDF with logistic regression, which reads all of it.
The audit by sentences is run; the one by words is only estimated, as `--estimate` does.
"""

import argparse
import json
import time
from itertools import accumulate, islice
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import auditkit
from auditkit.auditing.plan import make_plan
from auditkit.auditing.request import Objects, make_request
from auditkit.data import Row, open_source
from auditkit.running.forecast import Forecast
from auditkit.settings.data import DataSettings
from auditkit.settings.resolve import merge

WORDS, TRAINING_ROWS = 2000, 2000


def reviews(data_dir: Path, split: str, count: int) -> list[Row]:
    return list(islice(open_source(DataSettings(dataset="imdb", split=split, dir=str(data_dir))).rows(), count))


def main(data_dir: Path, explainer: str, out: Path | None) -> None:
    training = reviews(data_dir, "train", TRAINING_ROWS)
    classifier = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    model = classifier.fit([row.text for row in training], [row.label for row in training]).predict_proba
    texts = accumulate((row.text for row in reviews(data_dir, "test", 100)), lambda a, b: f"{a}\n\n{b}")
    text = " ".join(next(each for each in texts if each.count(" ") >= WORDS).split(" ")[:WORDS])
    settings = {"preset": "standard", "explain.unit": "sentence"}
    start = time.process_time()
    for record in auditkit.audit([text], model, explainer, settings=settings, out=out, progress=False).records:
        attack = {key: (record["attack"] or {}).get(key) for key in ("tried", "fresh_rbo", "floor_rbo")}
        figures = {"units": len(record["explanation"]), **record["passes"], **attack, "seconds": record["seconds"]}
        print(json.dumps({record["explainer"]: figures}), flush=True)
    print(json.dumps({"seconds, with loading": round(time.process_time() - start)}), flush=True)
    for unit in ("sentence", "word"):
        choices = merge(settings, {"explain.unit": unit, "explainers": [explainer]})
        plan = make_plan(make_request(choices, Objects([text], model)))
        passes = dict(Forecast(plan).expected.passes)
        print(json.dumps({f"estimate by {unit}": passes | {"all": sum(passes.values())}}), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="With imdb's train and test splits.")
    parser.add_argument("--explainer", default="lime")
    parser.add_argument("--out", type=Path, help="The run folder.")
    main(**vars(parser.parse_args()))
