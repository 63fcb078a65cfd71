"""A word-counting classifier that logs its inputs, and misbehaves on the documents that `script/` names."""

import os
import re
import signal
import time
from pathlib import Path

import numpy as np

SCRIPT = Path(os.environ.get("SCRIPTED_FOLDER") or Path(__file__).with_name("script"))
WEIGHTS = {"good": 2, "great": 3, "warm": 1, "funny": 1, "clever": 1, "bad": -2, "awful": -3, "dull": -1, "weak": -1}


def log(name, *lines):
    with (SCRIPT / f"{name}.log").open("a") as file:
        file.write("".join(f"{line}\n" for line in lines))


def misbehave(order):
    fault = order.read_text()
    if fault.endswith(" once"):
        order.unlink()
    log("faults", os.getpid())
    match fault.removesuffix(" once"):
        case "raise":
            raise ConnectionError("the server is down")
        case "nan":
            return np.nan
        case "exit":
            raise SystemExit(3)
        case "interrupt":
            raise KeyboardInterrupt
        case "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        case "fork and kill":
            # The child has a copy of every pipe by which the worker's death could be noticed.
            if os.fork() == 0:
                log("loads", os.getpid())
                time.sleep(600)
            os.kill(os.getpid(), signal.SIGKILL)
        case "spin":
            # C code that holds the interpreter's lock and looks at no signal.
            sum(range(10**15))
        case "wait":
            while order.exists():
                try:
                    time.sleep(0.02)
                except Exception:
                    continue
    return 0


def predict(texts):
    log("inputs", *map(repr, texts))
    orders = [SCRIPT / word for word in set(re.findall(r"doc\d+", " ".join(texts)))]
    shift = sum(misbehave(order) for order in orders if order.exists())
    chance = 1 / (1 + np.exp(-np.array([sum(WEIGHTS.get(word, 0) for word in text.split()) + shift for text in texts])))
    return np.column_stack([1 - chance, chance])


log("loads", os.getpid())
