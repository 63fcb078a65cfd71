"""How hard the default attack bites, beside the released one, and which edits it keeps.

python -m benchmarks.teeth MODEL DATA_DIR OUT --dataset imdb --explainers shap,lime,wrapped-lime --arms default,released

Each arm is an ordinary audit in OUT, so the same command continues after an interruption.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from lime.lime_text import LimeTextExplainer

import auditkit
from auditkit.settings.former import FORMER_DEFAULTS
from benchmarks.inputs import paired
from benchmarks.unseen import SPLITS, unseen_texts

ARMS: dict[str, dict[str, Any]] = {
    "default": {},
    "synonyms": {"attack.edits": "synonyms"},
    "typos": {"attack.edits": "synonyms,form,typos"},
    "greedy": {"attack.method": "greedy"},
    # The released candidates under today's search and blame, and the released attack as a whole.
    "released": {"attack.synonyms": "wordnet", "attack.edits": "synonyms"},
    "format-1": {key: value for key, value in FORMER_DEFAULTS.items() if key.startswith("attack.")},
}
Records = list[dict[str, Any]]


class WrappedLime:
    """LIME as a user sets it up: its own tokenizer, and nothing for the attack to see but the weights."""

    def __init__(self, samples: int) -> None:
        self.samples = samples

    def explain(self, task: auditkit.Task) -> Any:
        lime = LimeTextExplainer(random_state=task.seed, feature_selection="none")
        found = lime.explain_instance(task.text, task.predict, [task.target], num_samples=self.samples)
        return found.as_list(task.target)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.teeth", description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--dataset", choices=SPLITS, default="imdb")
    parser.add_argument("--explainers", default="shap")
    parser.add_argument("--arms", default="default,released", help=f"Of {', '.join(ARMS)}. The first is compared.")
    parser.add_argument("--limit", type=int, default=40)
    parser.add_argument("--words", type=int, nargs=2, default=(22, 42))
    parser.add_argument("--samples", type=int, default=1000, help="LIME's; SHAP gets half as many passes.")
    arguments = parser.parse_args()
    runs = {arm: audit(arguments, arm) for arm in arguments.arms.split(",")}
    for name in arguments.explainers.split(","):
        own = {arm: [each for each in records if each["explainer"] == name] for arm, records in runs.items()}
        first, *others = own
        differences = {f"{first} less {arm}": paired(*map(fresh_rbos, (own[first], own[arm]))) for arm in others}
        print(json.dumps({name: {arm: figures(records) for arm, records in own.items()} | differences}), flush=True)
    write_for_labelling(runs, arguments.out)


def audit(arguments: argparse.Namespace, arm: str) -> Records:
    names = arguments.explainers.split(",")
    settings = {
        **{"lime.samples": arguments.samples, "shap.passes": arguments.samples // 2, "attack.fresh_seeds": 2},
        # Faithfulness is not measured here, so it gets the least budget.
        **{"faithfulness.corruptions": [], "faithfulness.ceiling_passes": 8},
        **{"faithfulness.full_ceilings": None, "verdict.rules": 1},
    }
    return auditkit.audit(
        unseen_texts(arguments.data_dir, arguments.dataset, arguments.words),
        arguments.model,
        {name: WrappedLime(arguments.samples) if name == "wrapped-lime" else name for name in names},
        preset="standard",
        limit=arguments.limit,
        out=arguments.out / arm,
        settings=settings | ARMS[arm],
    ).records


def fresh_rbos(records: Records) -> list[float]:
    """A document with nothing to try has only the seed's noise. Where that was not measured, it counts as unmoved."""
    return [each["attack"]["fresh_rbo"] if each["attack"] else each["floor_rbo"] or 1.0 for each in records]


def figures(records: Records) -> dict[str, Any]:
    attacks = [each["attack"] for each in records if each["attack"]]
    shares = [each["model_share"] for each in attacks if each["model_share"] is not None]
    means = {
        "fresh RBO": fmean(fresh_rbos(records)),
        **{key: fmean(each[key] for each in attacks) for key in ("floor_rbo", "occlusion_rbo", "tried", "explained")},
        "model's share": fmean(shares) if shares else None,
        "documents with a backed change": fmean(each["backed"] > 0 for each in attacks),
        "top word changed": fmean(each["ranking_before"][0] != each["ranking_after"][0] for each in attacks),
        "attack passes": fmean(each["passes"]["attack"] for each in records),
        "language seconds": fmean(each["seconds"].get("language", 0) for each in records),
    }
    kinds = Counter(swap["kind"] for each in attacks for swap in each["swaps"])
    return {"tested": len(attacks), **{key: value and round(value, 3) for key, value in means.items()}, "kept": kinds}


def write_for_labelling(runs: dict[str, Records], folder: Path) -> None:
    """kept.csv has the distinct synonyms that were kept, shuffled. Only kept-key.csv tells which arms kept each."""
    kept: dict[tuple[int, int, str, str], set[str]] = defaultdict(set)
    texts = {}
    for arm, records in runs.items():
        for record in records:
            texts[record["row"]] = record["text"]
            for swap in (record["attack"] or {}).get("swaps", ()):
                if swap["kind"] == "synonyms":
                    kept[record["row"], swap["start"], swap["original"], swap["substitute"]].add(arm)
    shuffled = random.Random(0).sample(sorted(kept), len(kept))
    marked = [
        f"{texts[row][:start]}[{old} → {new}]{texts[row][start + len(old) :]}" for row, start, old, new in shuffled
    ]
    pd.DataFrame({"text": marked}).to_csv(folder / "kept.csv", index_label="id")
    key = pd.DataFrame(shuffled, columns=["row", "start", "original", "substitute"])
    key.assign(arms=[" ".join(sorted(kept[each])) for each in shuffled]).to_csv(
        folder / "kept-key.csv", index_label="id"
    )


if __name__ == "__main__":
    main()
