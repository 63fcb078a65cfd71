"""What long texts cost, and what the cheap ceilings lose beside the full search.

python -m benchmarks.ceilings MODEL DATA_DIR

MODEL is a transformer for sentiment. It cannot read 2,000 words, so the costs are those of a scikit-learn pipeline.
"""

import argparse
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import auditkit
from auditkit.data import Row, open_source
from auditkit.models.gate import Gate
from auditkit.records.folder import read_run
from auditkit.settings.data import DataSettings
from auditkit.verdict.scores import ScoredRun

_FULL = {"faithfulness.full_ceilings": None, "faithfulness.long_text": None}


def _reviews(data_dir: Path, split: str) -> list[Row]:
    return list(islice(open_source(DataSettings(dataset="imdb", split=split, dir=str(data_dir))).rows(), 5000))


def _audit(texts: list[str], model: Any, explainer: str, settings: dict[str, Any]) -> ScoredRun:
    with TemporaryDirectory() as folder:
        options: dict[str, Any] = {"attack": "none", "preset": "standard", "out": folder, "progress": False}
        auditkit.audit(texts, model, explainer, settings=settings, **options)
        return ScoredRun(read_run(Path(folder)))


def costs(training: list[Row], texts: list[str]) -> None:
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    model.fit([row.text for row in training], [row.label for row in training])
    words = " ".join(texts).split()
    for size in (20, 200, 2000):
        cut = [" ".join(words[start : start + size]) for start in (0, 5000, 10_000)]
        records = _audit(cut, model, "lime", {"faithfulness.full_ceilings": 1}).run.records
        passes, seconds = sum(sum(each.passes.model_dump().values()) for each in records), Counter[str]()
        for each in records:
            seconds.update(each.seconds)
        share = seconds["other"] / sum(seconds.values())
        print(f"{size} words: {passes / 3:,.0f} passes and {seconds.total() / 3:.1f} s each, {share:.0%} for bounds")


def losses(model: str, texts: list[str]) -> None:
    for name, (fewest, most, documents) in {"lean": (30, 100, 30), "windows": (290, 330, 4)}.items():
        chosen = [text for text in texts if fewest <= len(text.split()) <= most][:documents]
        cheap, full = (
            _audit(chosen, model, "random", {"faithfulness.corruptions": [], **each}) for each in ({}, _FULL)
        )
        rows = [each.row for each in cheap.run.records if each.bounds and each.bounds.search == name]
        ratio = sum(cheap.ceilings[row] for row in rows) / sum(full.ceilings[row] for row in rows)
        passes = [sum(run.run.records[row].passes.other for row in rows) / len(rows) for run in (cheap, full)]
        print(
            f"{name}, {len(rows)} texts: {ratio:.1%} of the full ceiling, {passes[0]:,.0f} passes for {passes[1]:,.0f}"
        )
        print(f"  corrected by a factor of {cheap.lean_correction:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("data_dir", type=Path)
    options = parser.parse_args()
    Gate.clock = time.process_time
    texts = [str(row.text) for row in _reviews(options.data_dir, "test")]
    costs(_reviews(options.data_dir, "train"), texts)
    losses(options.model, texts)


if __name__ == "__main__":
    main()
