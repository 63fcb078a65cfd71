"""Runs an audit as a user does, in a process of its own, and says what it cost.

    python -m benchmarks.commands OUT [--checkout DIR] -- --explainer lime --dataset imdb

`--checkout` runs another release's code, such as a `git worktree` of e23d9c3.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parents[1]


class Audit(NamedTuple):
    records: list[dict[str, Any]]
    summary: dict[str, Any]
    # Processor time on one thread, start-up included. Other jobs change it far less than they change the wall time.
    seconds: float
    gigabytes: float

    def spent(self, cost: str, explainer: str | None = None) -> Counter[str]:
        """`passes`, `tokens` or `seconds`, by purpose."""
        return sum((Counter(each[cost]) for each in self.records if explainer in {None, each["explainer"]}), Counter())


def audit(out: Path, arguments: Sequence[object], checkout: Path = HERE) -> Audit:
    """A finished run in `out` is only read."""
    cost = out.with_name(f"{out.name}.json")
    if not cost.exists():
        command = [sys.executable, "-m", "auditkit", "audit", *map(str, arguments), "--out", str(out.absolute())]
        environment = os.environ | {"PYTHONPATH": str(checkout.absolute()), "OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(command, cwd=checkout, env=environment, stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"The audit in {out} failed.")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        cost.write_text(json.dumps([usage.ru_utime + usage.ru_stime, peak / 1e9]))
    records = [json.loads(line) for line in (out / "records.jsonl").read_text("utf-8").splitlines()]
    return Audit(records, json.loads((out / "summary.json").read_text("utf-8")), *json.loads(cost.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--checkout", type=Path, default=HERE)
    parser.add_argument("arguments", nargs="+")
    options = parser.parse_intermixed_args()
    run = audit(options.out, options.arguments, options.checkout)
    costs = {cost: {"all": (spent := run.spent(cost)).total(), **spent} for cost in ("passes", "tokens", "seconds")}
    print(json.dumps({"processor seconds": run.seconds, "gigabytes": run.gigabytes, **costs}, indent=1))


if __name__ == "__main__":
    main()
