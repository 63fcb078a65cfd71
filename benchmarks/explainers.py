"""Compares lime, shap, evodropx and evodropx-robust at equal passes, on IMDB reviews and the default classifier.

    python -m benchmarks.explainers OUT

This is an ordinary audit in OUT, so the same command continues after an interruption.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

import auditkit
from benchmarks.inputs import paired

NAMES = ("lime", "shap", "evodropx", "evodropx-robust")
CORRUPTIONS = ("mask", "zero", "replace")
# Each document's figures, by column.
Figures = dict[str, list[float]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data-dir")
    parser.add_argument("--split", help="Use train for tuning.")
    parser.add_argument("--limit", type=int, default=12)
    parser.add_argument("--passes", type=int, default=1000)
    parser.add_argument("--attack")
    options = vars(parser.parse_args())
    settings = dict.fromkeys(("lime.samples", "shap.passes", "evodropx.passes"), options.pop("passes"))
    # The others rank every word, so LIME's ten would put it at a disadvantage.
    settings |= {"lime.num_features": None, "faithfulness.corruptions": CORRUPTIONS}
    records = auditkit.audit("imdb", explainer=NAMES, settings=settings, **options).records
    lost = {each["row"] for each in records if each["status"] != "ok"}
    kept = [each for each in records if each["row"] not in lost]
    report({name: figures([each for each in kept if each["explainer"] == name]) for name in NAMES})


def figures(records: list[dict[str, Any]]) -> Figures:
    columns = {f"SRG, {each}": [record["faithfulness"][each]["srg"] for record in records] for each in CORRUPTIONS}
    for score in ("faithfulness", "top_words", "stability"):
        columns[score] = [record["scores"][score] for record in records if record["scores"][score] is not None]
    return columns | {"passes": [record["cost"] for record in records]}


def report(results: dict[str, Figures]) -> None:
    lime = results["lime"]
    print(f"{len(lime['passes'])} documents\n\n| Explainer | {' | '.join(lime)} |")
    for name, own in results.items():
        cells = (f"{fmean(each):.{0 if key == 'passes' else 2}f}" if each else "–" for key, each in own.items())
        print(f"| `{name}` | {' | '.join(cells)} |")
    for name in NAMES[1:]:
        print(f"SRG under replace, {name} less lime: {paired(results[name]['SRG, replace'], lime['SRG, replace'])}")


if __name__ == "__main__":
    main()
