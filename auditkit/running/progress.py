"""How far a run is: a bar with the time remaining in a terminal, a line now and then in a log."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from auditkit import wording
from auditkit.records.folder import RunData
from auditkit.report.terminal import plain
from auditkit.verdict.cases import case_of
from auditkit.verdict.recommendation import Contest
from auditkit.verdict.scores import ScoredRun

_LOG_SECONDS = 15


@contextmanager
def show_progress(total: int, console: Console | None, label: str = "Auditing") -> Iterator[Callable[..., None]]:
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


def print_standings(run: RunData, console: Console) -> None:
    """Prints a line for each test that goes on, with its scores so far."""
    if run.info.recommend:
        contest = Contest(run)
        cases = {name: contest.cases.get(name, []) for _, name in contest.work}
    else:
        scored = ScoredRun(run)
        cases = {name: [case_of(scored, name, test) for test in scored.tests] for name in run.info.explainers}
    for name, own in cases.items():
        for case in own:
            if not case.is_complete:
                figures = [f" {score.label} {wording.with_interval(each)};" for score, each in case.estimates.items()]
                line = f"{name}:{''.join(figures)} testing {case.test.name} on {len(case.rows):,} documents."
                console.print(plain(line), soft_wrap=True)
