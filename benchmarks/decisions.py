"""What `--preset standard --until-settled` costs and decides, beside a run of 50 documents and the first release.

    python -m benchmarks.decisions MODEL DATA_DIR OUT RELEASED_CHECKOUT

Finished runs in OUT are only read, so the same command continues after an interruption.
"""

import argparse
import json
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import auditkit
from auditkit.records.schema import SPARED
from benchmarks.commands import Audit, audit

DOCUMENTS = 50
AXES = ("faithfulness", "stability")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "data_dir", "out", "released"):
        parser.add_argument(name, type=str if name == "model" else Path)
    parser.add_argument("--datasets", default="imdb,amazon,sst2")
    parser.add_argument("--explainers", default="lime,shap,evodropx")
    parser.add_argument(
        "--released-limit", type=int, default=DOCUMENTS, help="Audit so few with the release, and scale by length."
    )
    parser.add_argument("--references", nargs="*", choices=AXES, default=AXES, help="Check these on 50 documents.")
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    print("| Data | Explainer | Faithfulness | Stability | Tokens | Released | Times fewer |\n" + "|---" * 7 + "|")
    for dataset in options.datasets.split(","):
        shared = ["--preset", "standard", "--dataset", dataset, "--data-dir", options.data_dir.absolute()]
        shared += ["--model", options.model, "--explainer", options.explainers]
        settled = audit(options.out / f"{dataset}-settled", [*shared, "--until-settled"])
        limit = ["--limit", options.released_limit]
        released = audit(options.out / f"{dataset}-released", [*shared, *limit], options.released)
        fixed = {axis: _fixed_run(options, dataset, axis, settled) for axis in options.references}
        lengths = _lengths(released)
        scale = 1 if len(lengths) == DOCUMENTS else DOCUMENTS * fmean(_lengths(settled)) / sum(lengths)
        for name in options.explainers.split(","):
            ours, theirs = settled.spent("tokens", name), scale * released.spent("tokens", name).total()
            totals += ours + Counter(released=theirs)
            verdicts = (_verdict(settled, fixed.get(axis), name, axis) for axis in AXES)
            costs = f"{ours.total() / 1e6:.1f} M | {theirs / 1e6:.1f} M | {theirs / ours.total():.1f}"
            print(f"| {dataset} | {name} | {' | '.join(verdicts)} | {costs} |", flush=True)
    released_tokens = totals.pop("released")
    print(f"In all, {released_tokens / totals.total():.1f} times fewer tokens. Ours by purpose:")
    print(", ".join(f"{purpose} {tokens / totals.total():.0%}" for purpose, tokens in totals.most_common()))


def _fixed_run(options: argparse.Namespace, dataset: str, axis: str, settled: Audit) -> auditkit.Run:
    """The first 50 documents of the same draw. A document's attack is the same in any run, so it is not made again."""
    # Further seeds and corruptions would only refine these verdicts' figures, at twice the cost.
    lean = {"attack.fresh_seeds": 1, "faithfulness.corruptions": "mask", "select.shuffle": True}
    attack, out = "xaifooler" if axis == "stability" else "none", options.out / f"{dataset}-{axis}"
    choices: dict[str, Any] = {"preset": "standard", "data_dir": options.data_dir, "attack": attack, "out": out}
    run = partial(auditkit.audit, dataset, options.model, options.explainers.split(","), **choices)
    if axis == "stability" and not out.exists():
        begun = {(each["row"], each["explainer"]) for each in run(settings=lean | {"run.time": 1e-3}).records}
        rows = list(dict.fromkeys(each["row"] for each in settled.records))[:DOCUMENTS]
        attacked = (each for each in settled.records if each["row"] in rows and not {axis, SPARED} & {*each["settled"]})
        with (out / "records.jsonl").open("a", encoding="utf-8") as file:
            file.writelines(
                f"{json.dumps(each)}\n" for each in attacked if (each["row"], each["explainer"]) not in begun
            )
    return run(settings=lean)


def _lengths(run: Audit) -> list[int]:
    return list({record["row"]: record["length_in_tokens"] or 0 for record in run.records}.values())


def _verdict(settled: Audit, fixed: auditkit.Run | None, name: str, axis: str) -> str:
    ours = settled.summary["judgements"][name][axis]
    outcome = ours["stop"]["reason"] if ours["outcome"] == "inconclusive" else ours["outcome"]
    reference = "" if fixed is None else f" ({fixed.verdicts[name][axis]} on {DOCUMENTS})"
    return f"{outcome} after {ours['stop']['documents']}{reference}"


if __name__ == "__main__":
    main()
