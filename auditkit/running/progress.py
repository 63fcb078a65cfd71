"""How far a run is: a bar with the time remaining in a terminal, a line now and then in a log.

A sequential run has no known end, so it shows each interval closing on its threshold.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from auditkit.report.closing import interval_lines, interval_table
from auditkit.verdict.axis import Case

_LOG_SECONDS, _LIVE_SECONDS = 15, 0.5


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


@contextmanager
def show_intervals(cases: Callable[[], Iterable[Case]], console: Console | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each record."""
    if console is None:
        yield lambda: None
        return
    is_live, shown = console.is_terminal or console.is_jupyter, time.monotonic()
    with Live(interval_table(cases()), console=console, transient=True) if is_live else nullcontext() as live:

        def advance() -> None:
            nonlocal shown
            if time.monotonic() - shown < (_LIVE_SECONDS if live else _LOG_SECONDS):
                return
            if live:
                live.update(interval_table(cases()))
            else:
                console.print(*interval_lines(cases()), sep="\n", soft_wrap=True)
            shown = time.monotonic()

        yield advance
