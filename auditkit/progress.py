"""How far long work is: a bar with the time remaining in a terminal, a line now and then in a log."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

_LOG_SECONDS = 15


@contextmanager
def show_progress(total: int, console: Console | None, label: str) -> Iterator[Callable[..., None]]:
    """Gives the function to call after each of `total` steps. Its argument adds further steps to the total."""
    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "spent,", TimeRemainingColumn(), "left")
    # One step can take minutes, so the speed is that of the whole run.
    bar = Progress(*columns, console=console, speed_estimate_period=math.inf)
    task, logged = bar.add_task("", total=total), time.monotonic()
    bar.advance(task, 0)
    is_live = console and (console.is_terminal or console.is_jupyter)

    def advance(added: int = 0) -> None:
        nonlocal logged, total
        # `bar.update` would forget the speed.
        bar.tasks[0].total = total = total + added
        bar.advance(task)
        if console and not is_live and time.monotonic() - logged >= _LOG_SECONDS:
            done, left = bar.tasks[0].completed, timedelta(seconds=bar.tasks[0].time_remaining or 0)
            console.print(f"{label}: {done}/{total}, about {left} left", highlight=False)
            logged = time.monotonic()

    with bar if is_live and total else nullcontext():
        yield advance
