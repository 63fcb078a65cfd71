"""Runs one audit on one core and on two, and prints the wall time and the peak memory of all its processes.

    python benchmarks/workers.py [--cores 1,2] [--checkout DIR] -- --explainer lime --dataset imdb

It needs Linux and an otherwise idle machine, with the models cached. Memory is the proportional set size (PSS), which
counts a page that several processes share only once. `--checkout` runs another release's code.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

COSTS = ("passes", "tokens", "seconds")
# Reading the PSS of a large process takes time from the audit, so it is done seldom.
SAMPLE_SECONDS = 5


def run(arguments: Sequence[str], cores: Sequence[int], checkout: Path) -> dict[str, Any]:
    """The figures for each number of cores. `ratio` and `equal` compare the last number with the first."""
    with tempfile.TemporaryDirectory() as folder:
        runs = {count: _audit(arguments, count, checkout, Path(folder, str(count))) for count in cores}
    first, last = runs[cores[0]], runs[cores[-1]]
    results = [each.pop("results") for each in runs.values()]
    return {"cores": runs, "ratio": round(first["seconds"] / last["seconds"], 2), "equal": results[0] == results[-1]}


def _audit(arguments: Sequence[str], cores: int, checkout: Path, out: Path) -> dict[str, Any]:
    allowed = sorted(os.sched_getaffinity(0))
    if cores > len(allowed):
        raise SystemExit(f"This machine has only {len(allowed)} cores.")
    command = ["taskset", "--cpu-list", ",".join(map(str, allowed[:cores]))]
    command += [sys.executable, "-P", "-m", "auditkit", "audit", *arguments, "--out", str(out)]
    environment = os.environ | {"PYTHONPATH": str(checkout.absolute())}
    environment.pop("OMP_NUM_THREADS", None)
    start, peak, processor = time.perf_counter(), 0, dict[int, float]()
    with psutil.Popen(command, env=environment, stdout=sys.stderr) as parent:
        while parent.poll() is None:
            peak = max(peak, _sample(parent, processor))
            with suppress(psutil.TimeoutExpired):
                parent.wait(SAMPLE_SECONDS)
    seconds = time.perf_counter() - start
    if parent.returncode:
        raise subprocess.CalledProcessError(parent.returncode, command)
    records = map(json.loads, (out / "records.jsonl").read_text("utf-8").splitlines())
    results = [{key: value for key, value in record.items() if key not in COSTS} for record in records]
    return {
        "seconds": round(seconds, 1),
        "processor seconds": round(sum(processor.values()), 1),
        "peak gigabytes": round(peak / 1e9, 2),
        "records": len(results),
        "results": results,
    }


def _sample(parent: psutil.Process, processor: dict[int, float]) -> int:
    """The bytes that the audit's processes hold now. Notes the processor time of each in `processor`."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [parent, *parent.children(recursive=True)]:
            total += process.memory_full_info().pss
            times = process.cpu_times()
            processor[process.pid] = times.user + times.system
    return total


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cores", type=lambda text: [int(each) for each in text.split(",")], default=[1, 2])
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("arguments", nargs="+", help="those of `auditkit audit`, without --out")
    print(json.dumps(run(**vars(parser.parse_args())), indent=2))
