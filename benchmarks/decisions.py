"""What `--preset standard --until-settled` costs and decides, beside a run of 50 documents and the first release.

    python -m benchmarks.decisions MODEL DATA_DIR OUT RELEASED_CHECKOUT

Finished runs in OUT are only read, so the same command continues after an interruption.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.commands import Audit, audit

DOCUMENTS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "data_dir", "out", "released"):
        parser.add_argument(name, type=str if name == "model" else Path)
    parser.add_argument("--datasets", default="imdb,amazon,sst2")
    parser.add_argument("--explainers", default="lime,shap,evodropx")
    parser.add_argument(
        "--released-limit", type=int, default=DOCUMENTS, help="Audit so few with the release, and scale by length."
    )
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    print(
        "| Data | Explainer | Faithfulness | Stability | Tokens | Released | Times fewer |"
        + "\n|---"
        + "|---" * 6
        + "|"
    )
    for dataset in options.datasets.split(","):
        shared = ["--preset", "standard", "--dataset", dataset, "--data-dir", options.data_dir.absolute()]
        shared += ["--model", options.model, "--explainer", options.explainers]
        settled = audit(options.out / f"{dataset}-settled", [*shared, "--until-settled"])
        # The further seeds and corruptions would only refine these verdicts' figures, at twice the cost.
        lean = ["--set", "attack.fresh_seeds=1", "--set", "faithfulness.corruptions=mask"]
        fixed = audit(options.out / f"{dataset}-fixed", [*shared, *lean])
        limit = ["--limit", options.released_limit]
        released = audit(options.out / f"{dataset}-released", [*shared, *limit], options.released)
        for name in options.explainers.split(","):
            ours = settled.spent("tokens", name)
            theirs = released.spent("tokens", name).total() * _length(fixed) / _length(released)
            totals += ours + Counter(released=theirs)
            verdicts = (_verdict(settled, fixed, name, axis) for axis in ("faithfulness", "stability"))
            costs = f"{ours.total() / 1e6:.1f} M | {theirs / 1e6:.1f} M | {theirs / ours.total():.1f}"
            print(f"| {dataset} | {name} | {' | '.join(verdicts)} | {costs} |", flush=True)
    released_tokens = totals.pop("released")
    print(f"In all, {released_tokens / totals.total():.1f} times fewer tokens. Ours by purpose:")
    print(", ".join(f"{purpose} {tokens / totals.total():.0%}" for purpose, tokens in totals.most_common()))


def _length(run: Audit) -> int:
    return sum({record["row"]: record["length_in_tokens"] or 0 for record in run.records}.values())


def _verdict(settled: Audit, fixed: Audit, name: str, axis: str) -> str:
    ours, expected = settled.summary["judgements"][name][axis], fixed.summary["verdicts"][name][axis]
    differs = "" if ours["outcome"] == expected else f" (**{expected}** on {DOCUMENTS})"
    return f"{ours['outcome']} after {ours['stop']['documents']}{differs}"


if __name__ == "__main__":
    main()
