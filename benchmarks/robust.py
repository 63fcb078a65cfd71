"""evodropx-robust beside lime, shap and evodropx at equal passes: faithfulness, stability and cost.

python -m benchmarks.robust MODEL DATA_DIR OUT --dataset sst2 --split validation --words 10 13 --passes 200

These are ordinary audits in OUT, so the same command continues after an interruption.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

import auditkit
from benchmarks.inputs import paired

OURS, BASELINES = "evodropx-robust", ("lime", "shap", "evodropx")
OPTIMISED = ("mask", "zero", "delete")
# Each document's figures, by column.
Figures = dict[str, list[float]]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.robust", description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data_dir")
    parser.add_argument("out", type=Path)
    parser.add_argument("--dataset", default="sst2")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--limit", type=int, default=30)
    parser.add_argument("--words", type=int, nargs=2, default=(10, 13))
    parser.add_argument("--passes", type=int, default=200)
    parser.add_argument("--unattacked", default="", help="Explainers whose stability is not measured, to save time.")
    arguments = parser.parse_args()
    unattacked = [name for name in arguments.unattacked.split(",") if name]
    records = audit(arguments, [name for name in (*BASELINES, OURS) if name not in unattacked], "xaifooler")
    records += audit(arguments, unattacked, "none")
    lost = {each["row"] for each in records if each["status"] != "ok"}
    kept = sorted((each for each in records if each["row"] not in lost), key=lambda each: each["row"])
    report({name: figures([each for each in kept if each["explainer"] == name]) for name in (*BASELINES, OURS)})


def audit(arguments: argparse.Namespace, names: list[str], attack: str) -> list[dict[str, Any]]:
    if not names:
        return []
    settings = {
        **dict(zip(("select.min_words", "select.max_words"), arguments.words, strict=True)),
        **dict.fromkeys(("lime.samples", "shap.passes", "evodropx.passes"), arguments.passes),
        "faithfulness.corruptions": [*OPTIMISED, "replace"],
        # SRG is compared as it is, so the search for its ceiling gets the least budget.
        "faithfulness.ceiling_passes": 8,
        # As in a default audit, which spends its passes on documents.
        "attack.fresh_seeds": 1,
    }
    choices = {"limit": arguments.limit, "split": arguments.split, "data_dir": arguments.data_dir}
    return auditkit.audit(
        arguments.dataset,
        arguments.model,
        names,
        attack=attack,
        out=arguments.out / attack,
        settings=settings,
        **choices,
    ).records


def figures(records: list[dict[str, Any]]) -> Figures:
    srgs = {each: [record["faithfulness"][each]["srg"] for record in records] for each in (*OPTIMISED, "replace")}
    # A document with no edit to try has only the seed's noise.
    rbos = [each["attack"]["fresh_rbo"] if each["attack"] else each["floor_rbo"] for each in records]
    return {
        **{each: srgs[each] for each in OPTIMISED},
        "mean": [fmean(own) for own in zip(*(srgs[each] for each in OPTIMISED), strict=True)],
        "replace": srgs["replace"],
        "fresh RBO": [each for each in rbos if each is not None],
        "passes": [each["cost"] for each in records],
    }


def report(results: dict[str, Figures]) -> None:
    print(f"{len(results[OURS]['mean'])} documents\n\n| Explainer | {' | '.join(results[OURS])} |")
    for name, own in results.items():
        cells = (f"{fmean(each):.{0 if key == 'passes' else 3}f}" if each else "–" for key, each in own.items())
        print(f"| `{name}` | {' | '.join(cells)} |")
    for column in ("mean", "replace", "fresh RBO"):
        for name in BASELINES:
            if results[name][column] and results[OURS][column]:
                print(f"{column}, less {name}: {paired(results[OURS][column], results[name][column])}")


if __name__ == "__main__":
    main()
