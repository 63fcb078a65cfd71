"""The verdict on explainers whose right verdicts are known. Each part prints its figures as JSON.

    python benchmarks/zoo.py cheats [--seeds 20] [--attacked 5]
    python benchmarks/zoo.py noise
    python benchmarks/zoo.py real --data-dir DIR --model FOLDER [--keep RUN]

`cheats` audits the tests' zoo on short and long texts, with a new model and new texts for each seed. `noise` follows
the advice on LIME's samples. `real` audits built-in explainers on IMDB.
"""

import argparse
import json
import runpy
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import auditkit
from auditkit.records.folder import read_run
from auditkit.verdict import causes
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case
from auditkit.verdict.judgement import outcome_of
from auditkit.verdict.scores import ScoredRun

ZOO = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "zoo.py"))
# The rules' defaults were tuned on the seeds below this one.
FIRST_SEED = 20


def cheats(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    """Outcomes by axis, length and explainer. Attacks are costly, so they get fewer documents and need no more."""
    outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(FIRST_SEED, FIRST_SEED + options.seeds):
        for axis in options.axes:
            documents = options.attacked if axis == "stability" else 30
            for length, words in ZOO["LENGTHS"].items():
                world, place = ZOO["World"](seed, words, documents), folder / f"{seed}-{axis}-{length}"
                run = ZOO["audit_the_zoo"](world, place, axis, {"verdict.min_documents": documents})
                written = json.loads((run.folder / "summary.json").read_text("utf-8"))["verdicts"]
                first_rules = ScoredRun(read_run(run.folder), rules=1)
                for name, verdict in written.items():
                    own = outcomes[f"{axis} {length} {name}"]
                    own[verdict[axis]] += 1
                    if axis == "faithfulness":
                        own["pass under rules 1"] += outcome_of(Case(first_rules, name, AXES[axis])) == "pass"
    return dict(outcomes)


def noise(_: argparse.Namespace, folder: Path) -> dict[str, Any]:
    """LIME's agreement with itself, before and after the samples that the advice names."""

    def audited(words: int, samples: object) -> Case:
        world, place = ZOO["World"](1, words, 12), folder / f"{words}-{samples}"
        run = world.audit(place, ["lime"], attack="inherency", settings={"lime.samples": samples})
        return Case(ScoredRun(read_run(run.folder)), "lime", AXES["stability"])

    figures = {}
    for words, samples in ((25, 10), (25, 25), (50, 40), (50, 80), (80, 100), (80, 200)):
        before = audited(words, samples)
        advice = causes.noise(before)
        advised = advice and advice.settings["lime.samples"]
        after = audited(words, advised) if advised else before
        estimates = [case.estimate and case.estimate.model_dump() for case in (before, after)]
        figures[f"{words} words, {samples} samples"] = {"advised": advised, "before and after": estimates}
    return figures


def real(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    run = auditkit.audit(
        "imdb",
        options.model,
        ["lime", "shap", "occlusion", "random"],
        attack="none",
        preset="standard",
        limit=36,
        data_dir=options.data_dir,
        settings={"faithfulness.corruptions": "mask"},
        out=folder,
    )
    judged = {name: judgements["faithfulness"] for name, judgements in run.summary["judgements"].items()}
    return {
        name: [
            own["outcome"],
            own["finding"],
            {key: round(r["estimate"]["mean"], 2) for key, r in own["rules"].items()},
        ]
        for name, own in judged.items()
    }


def main() -> None:
    parts = {part.__name__: part for part in (cheats, noise, real)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--axes", nargs="+", choices=AXES, default=list(AXES))
    parser.add_argument("--attacked", type=int, default=5, help="The documents of each stability audit.")
    parser.add_argument("--data-dir", type=Path, help="With imdb.")
    parser.add_argument("--model", help="A sentiment classifier.")
    parser.add_argument("--keep", type=Path, help="A folder for the runs. The same command continues.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for key, figures in parts[options.part](options, options.keep or Path(folder)).items():
            print(json.dumps({key: figures}, ensure_ascii=False))


if __name__ == "__main__":
    main()
