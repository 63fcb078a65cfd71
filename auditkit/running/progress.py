"""How far a run is: a bar with the time remaining in a terminal, a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

_LOG_SECONDS = 15


@contextmanager
def show_progress(
    total: int, console: Console | None, done: int = 0, label: str = "Auditing"
) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each record. `done` of the `total` are an earlier run's."""
    if console is None or done == total:
        yield lambda: None
    elif console.is_terminal or console.is_jupyter:
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "spent,", TimeRemainingColumn(), "left")
        # One record can take minutes, so the speed is that of the whole run.
        with Progress(TextColumn(label), *columns, console=console, speed_estimate_period=float("inf")) as bar:
            task = bar.add_task("", total=total, completed=done)
            bar.advance(task, 0)
            yield lambda: bar.advance(task)
    else:
        start = shown = time.monotonic()
        made = 0

        def advance() -> None:
            nonlocal made, shown
            made += 1
            if (now := time.monotonic()) - shown >= _LOG_SECONDS:
                left = timedelta(seconds=round((now - start) / made * (total - done - made)))
                console.print(f"{label}: {done + made}/{total}, about {left} left", highlight=False)
                shown = now

        yield advance
