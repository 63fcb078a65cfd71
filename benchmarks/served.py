"""Times an audit through a local server with latency, with one request at a time and with the default concurrency.

python benchmarks/served.py [--explainer lime] [--attack xaifooler] [--preset quick] [--limit 8] [--flaky]

The model counts words and the attack loads no network, so most of the time is spent waiting for the server.
"""

import argparse
import json
import runpy
import tempfile
import time
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import auditkit

SERVERS, FUNCTIONS = (
    runpy.run_path(str(Path(__file__).parents[1] / "tests" / name)) for name in ("servers.py", "functions.py")
)
LATENCY_SECONDS = 0.05


def run(flaky: bool, **choices: Any) -> dict[str, Any]:
    # In process first, which also gets the imports out of the way.
    here, figures = _audit(FUNCTIONS["Linear"](), {}, choices), dict[str, Any]()
    for name, settings in {"one at a time": {"model.concurrency": 1}, "default": {}}.items():
        ours, theirs = Pipe()
        Process(target=_serve, args=(theirs, flaky), daemon=True).start()
        served = _audit(ours.recv(), settings, choices)
        ours.send("done")
        figures[name] = {"same records": served.pop("records") == here["records"], "requests": ours.recv(), **served}
    return figures | {"ratio": round(figures["one at a time"]["seconds"] / figures["default"]["seconds"], 1)}


def _serve(connection: Connection, flaky: bool) -> None:
    """Sends its URL, and once it is told to end, the number of requests."""
    answer = SERVERS["classifier"](FUNCTIONS["Linear"]())
    answer = SERVERS["delayed"](SERVERS["flaky"](answer) if flaky else answer, LATENCY_SECONDS)
    with SERVERS["Server"](answer) as server:
        connection.send(server.url)
        connection.recv()
        connection.send(len(server.requests))


def _audit(model: Any, settings: dict[str, Any], choices: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        start, processor, settings = time.perf_counter(), time.process_time(), FUNCTIONS["NO_NETWORKS"] | settings
        done = auditkit.audit("demo", model, out=folder, settings=settings, progress=False, **choices)
        seconds = round(time.perf_counter() - start, 1)
        return {
            "seconds": seconds,
            "processor seconds": round(time.process_time() - processor, 1),
            "records": [record | {"seconds": None, "passes": None} for record in done.records],
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--explainer", default="lime")
    parser.add_argument("--attack", default="xaifooler")
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--limit", type=int, default=8)
    parser.add_argument("--flaky", action="store_true", help="refuse one request in five, and drop some connections")
    print(json.dumps(run(**vars(parser.parse_args())), indent=2))
