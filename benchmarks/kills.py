"""Kills an audit with SIGKILL at random moments, resumes it each time, and compares it with an unbroken run.

python benchmarks/kills.py [--kills 20] [--seed 0]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil

# While FLAKY is set it fails on some inputs, so that there are records to retry and a file to rewrite.
# It never fails on a whole document, since a resume that cannot check its finished documents is refused.
MODEL = """
import os, time, zlib
import numpy as np

DOCUMENTS = set(open("data.csv").read().splitlines())

def predict(texts):
    time.sleep(0.005)
    parts = set(texts) - DOCUMENTS
    if os.environ.get("FLAKY") and any(len(text) > 35 and zlib.crc32(text.encode()) % 50 == 0 for text in parts):
        raise ConnectionError("the server is down")
    scores = [sum(zlib.crc32(word.encode()) % 9 - 4 for word in text.split()) / 5 for text in texts]
    chance = 1 / (1 + np.exp(-np.array(scores)))
    return np.column_stack([1 - chance, chance])
"""
EXPLAINERS = ("occlusion", "random")
COSTS = ("passes", "tokens", "seconds")


def run(kills: int = 20, seed: int = 0) -> dict[str, Any]:
    """Every third run has workers, and every second a failing model. Each asks for two more documents."""
    generator, moments, tally = random.Random(seed), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _prepare(folder, 10 * kills + 10, generator)
        finished: set[bytes] = set()
        attempt = 0
        while moments.total() < kills:
            attempt += 1
            process = _start(folder, "killed", 2 * attempt, workers=attempt % 3 == 0, flaky=attempt % 2 == 0)
            killed, orphans = _kill(process, folder / "killed", 2 * attempt * len(EXPLAINERS), generator)
            lines = _finished(folder / "killed")
            tally.update(lost=len(finished - set(lines)), repeated=len(lines) - len(set(map(_key, lines))))
            tally.update(orphans=orphans)
            finished = set(lines)
            if killed:
                moments[_moment(folder / "killed", 2 * attempt * len(EXPLAINERS))] += 1
        for out in ("killed", "unbroken"):
            process = _start(folder, out, 2 * attempt, workers=False, flaky=False)
            if (log := process.communicate()[1]) and process.returncode:
                raise RuntimeError(log)
        tally.update(lost=len(finished - set(_finished(folder / "killed"))))
        results = _results(folder / "killed")
        equal = results == _results(folder / "unbroken")
    return {"kills": kills, "moments": dict(moments), "records": len(results), **tally, "equal": equal}


def _prepare(folder: Path, rows: int, generator: random.Random) -> None:
    words = ["good", "dull", "plot", "cast", "warm", "slow", "music", "story", "clever", "ending", "awful", "the"]
    texts = (" ".join(generator.sample(words, generator.randint(5, 9))) for _ in range(rows))
    (folder / "data.csv").write_text("\n".join(["text", *texts]) + "\n")
    (folder / "model.py").write_text(MODEL)


def _start(folder: Path, out: str, limit: int, workers: bool, flaky: bool) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "auditkit", "audit", "--dataset", "data.csv", "--model", "model.py:predict"]
    command += ["--explainer", ",".join(EXPLAINERS), "--attack", "none", "--limit", str(limit), "--out", out]
    return subprocess.Popen(
        command + ["--workers", "2"] * workers,
        cwd=folder,
        env=os.environ | {"FLAKY": "1" * flaky},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def _kill(process: subprocess.Popen[str], out: Path, total: int, generator: random.Random) -> tuple[bool, int]:
    """Whether the kill came in time, and how many workers outlived it.

    The moment is drawn by progress, not by the clock, which would mostly hit Python's imports.
    """
    assert process.stderr is not None
    process.stderr.readline()
    before = len(_lines(out))
    target = before + generator.randint(0, total - len(_finished(out)))
    while process.poll() is None and len(_lines(out)) < target:
        time.sleep(0.002)
    time.sleep(generator.uniform(0, 0.03))
    workers = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.kill()
    if process.wait() not in {0, -9}:
        raise RuntimeError(process.stderr.read())
    process.stderr.close()
    _, left = psutil.wait_procs(workers, timeout=10)
    return process.returncode == -9, sum(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in left)


def _moment(out: Path, total: int) -> str:
    info = out / "run.json"
    if not info.exists() or json.loads(info.read_text())["data"]["chosen"] * len(EXPLAINERS) < total:
        return "starting"
    return "finishing" if len(set(map(_key, _lines(out)))) == total else "auditing"


def _lines(out: Path) -> list[bytes]:
    """Without a torn last one."""
    path = out / "records.jsonl"
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def _finished(out: Path) -> list[bytes]:
    return [line for line in _lines(out) if json.loads(line)["status"] != "error"]


def _key(line: bytes) -> tuple[int, str]:
    record = json.loads(line)
    return record["row"], record["explainer"]


def _results(out: Path) -> list[dict[str, Any]]:
    return [{key: value for key, value in json.loads(line).items() if key not in COSTS} for line in _lines(out)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    figures = run(**vars(parser.parse_args()))
    print(json.dumps(figures, indent=2))
    sys.exit(not figures["equal"] or any(figures[fault] for fault in ("lost", "repeated", "orphans")))
