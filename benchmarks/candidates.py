"""How many synonyms the default attack may try, beside the released one.

python -m benchmarks.candidates DATA_DIR --dataset s2d --limit 30 --words 5 42
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import auditkit
from benchmarks.inputs import Figures
from benchmarks.unseen import SPLITS, unseen_texts

SOURCES = {"default": "contextual", "released": "wordnet"}


def measure(texts: Sequence[str], classes: Sequence[str] | None) -> Figures:
    """`places` are the words with at least one candidate."""
    figures: Figures = {"texts": len(texts)}
    for name, source in SOURCES.items():
        settings = {"attack.synonyms": source, "attack.edits": "synonyms", "model.classes": classes}
        found = [auditkit.edits(text, settings) for text in texts]
        figures[name] = {
            "candidates": sum(map(len, found)),
            "places": sum(len({edit.start for edit in edits}) for edits in found),
        }
    return figures | {"ratio": round(figures["default"]["candidates"] / figures["released"]["candidates"], 2)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.candidates", description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--dataset", choices=SPLITS, default="imdb")
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--words", type=int, nargs=2, default=(22, 42))
    parser.add_argument("--classes-of", metavar="MODEL", help="A model whose class names must be left alone.")
    arguments = parser.parse_args()
    classes = None
    if arguments.classes_of:
        from transformers import AutoConfig

        classes = list(AutoConfig.from_pretrained(arguments.classes_of).id2label.values())
    texts = unseen_texts(arguments.data_dir, arguments.dataset, arguments.words)[: arguments.limit]
    print(json.dumps({arguments.dataset: measure(texts, classes)}))


if __name__ == "__main__":
    main()
