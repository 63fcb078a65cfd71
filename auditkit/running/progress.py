"""How far a run is: a bar with the time remaining in a terminal, a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from auditkit import wording
from auditkit.report.terminal import plain
from auditkit.verdict.cases import case_of
from auditkit.verdict.recommendation import contest_of
from auditkit.verdict.scores import ScoredRun

if TYPE_CHECKING:
    from auditkit.records.folder import RunData
    from auditkit.running.jobs import JobQueue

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


@contextmanager
def show_run(queue: "JobQueue", console: Console | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each record.

    A run that may stop early has no known end. It shows the way to its next look, and the scores at each look.
    """
    with ExitStack() as stack:
        left = queue.records_due
        step = stack.enter_context(show_progress(left, console))

        def advance() -> None:
            nonlocal left, step
            step()
            left -= 1
            if not left and queue.records_due and console:
                stack.close()
                for line in _standings(queue.run):
                    console.print(plain(line), soft_wrap=True)
                left = queue.records_due
                step = stack.enter_context(show_progress(left, console))

        yield advance


def _standings(run: "RunData") -> Iterator[str]:
    """A line for each test that goes on, with its scores so far."""
    if run.info.recommend:
        contest = contest_of(run)
        cases = {name: contest.cases.get(name, []) for _, name in contest.work}
    else:
        scored = ScoredRun(run)
        cases = {name: [case_of(scored, name, test) for test in scored.tests] for name in run.info.explainers}
    for name, own in cases.items():
        for case in own:
            if not case.is_complete:
                figures = [f" {score.label} {wording.with_interval(each)};" for score, each in case.estimates.items()]
                yield f"{name}:{''.join(figures)} testing {case.test.name} on {len(case.rows):,} documents."
