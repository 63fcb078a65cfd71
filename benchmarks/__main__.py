"""Runs the benchmarks, and prints each one's figures as JSON. Seconds are processor time on one thread."""

import argparse
import json
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

ROWS = {
    "forward": "forward:run",
    "eli5": "eli5_overhead:run",
    "evolution": "searches:against_the_paper",
    "beam": "searches:against_beam_search",
    "long": "scaling:long_reviews",
    "many": "scaling:many_documents",
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"Of {', '.join(ROWS)}. Default: all.")
    parser.add_argument("--data-dir", type=Path, required=True, help="With imdb, sst2 and the neighbours file.")
    parser.add_argument("--small-model", required=True, help="A two-layer sentiment classifier.")
    parser.add_argument("--confirm", action="store_true", help="Three short texts, DistilBERT and small budgets.")
    parser.add_argument("--tune", action="store_true", help="Documents from the training splits.")
    parser.add_argument("--keep", type=Path, help="A folder for each document's result. The same command continues.")
    parser.add_argument("--limit", type=int, help="Only the first so many documents of each row.")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown row {unknown.pop()!r}")
    # Before torch and the tokenizers start their threads.
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    from benchmarks.inputs import Inputs

    inputs = Inputs(
        arguments.data_dir, arguments.small_model, arguments.confirm, arguments.tune, arguments.keep, arguments.limit
    )
    for row in arguments.rows or ROWS:
        module, _, name = ROWS[row].partition(":")
        run: Callable[..., Any] = getattr(import_module(f"benchmarks.{module}"), name)
        print(json.dumps({row: run() if row == "eli5" else run(inputs)}, indent=2), flush=True)


if __name__ == "__main__":
    main()
