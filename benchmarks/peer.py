"""Faithfulness alone, here and in ferret: the same texts, model and LIME samples, with one way of removing words.

    python benchmarks/peer.py auditkit MODEL DATA_DIR
    FERRET_PYTHON benchmarks/peer.py ferret MODEL DATA_DIR

ferret-xai 0.4.2 pins old libraries, so it needs an environment of its own.
"""

import argparse
import csv
import time
from pathlib import Path
from tempfile import TemporaryDirectory

TEXTS, SAMPLES = 20, 1000


def with_auditkit(name: str, texts: list[str]) -> None:
    import auditkit

    settings = {"lime.samples": SAMPLES, "faithfulness.corruptions": "mask", "run.threads": 1}
    with TemporaryDirectory() as folder:
        auditkit.audit(texts, name, "lime", attack="none", preset="standard", settings=settings, out=folder)


def with_ferret(name: str, texts: list[str]) -> None:
    import ferret
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    lime = ferret.LIMEExplainer(model, tokenizer)
    measures = (ferret.AOPC_Comprehensiveness_Evaluation, ferret.AOPC_Sufficiency_Evaluation, ferret.TauLOO_Evaluation)
    bench = ferret.Benchmark(model, tokenizer, [lime], [measure(model, tokenizer) for measure in measures])
    for text in texts:
        target = int(model(**tokenizer(text, return_tensors="pt")).logits.argmax())
        explanation = lime(text, target, call_args={"num_samples": SAMPLES})
        bench.evaluate_explanation(explanation, target, show_progress=False)


def main() -> None:
    tools = {"auditkit": with_auditkit, "ferret": with_ferret}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tool", choices=tools)
    parser.add_argument("model")
    parser.add_argument("data_dir", type=Path)
    options = parser.parse_args()
    with (options.data_dir / "sst2" / "validation.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["text"].strip() for row in csv.DictReader(file)]
    tools[options.tool](options.model, texts[:TEXTS])
    first = time.process_time()
    tools[options.tool](options.model, texts[:TEXTS])
    print(f"{first:.1f} processor seconds with start-up, and {time.process_time() - first:.1f} for a second run")


if __name__ == "__main__":
    main()
