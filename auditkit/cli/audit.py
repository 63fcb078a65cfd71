"""`auditkit audit` and `auditkit recommend`."""

from dataclasses import dataclass
from time import monotonic
from typing import Annotated

import typer
from typer import Option

from auditkit.cli import options
from auditkit.errors import RunStopped


@dataclass
class _RunCommand(options.DocumentsCommand):
    attack: Annotated[
        str | None, Option(metavar="NAME", help="xaifooler (the default), greedy, random, l2, lom, inherency or none.")
    ] = None
    title: Annotated[str | None, Option(metavar="TEXT", help="The report's title.")] = None
    workers: Annotated[int | None, Option(metavar="N", help="Work in N processes. A long audit uses all cores.")] = None
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run workers on a Ray cluster that you trust.")] = None
    time: Annotated[str | None, Option(metavar="10m", help="Do what fits into this time.")] = None
    redact: Annotated[bool | None, Option("--redact", help="Keep the documents' words out of the run folder.")] = None
    gate: options.Gate = False

    def _carry_out(self, *, recommends: bool = False, estimate: bool = False) -> None:
        """Makes the run, prints its summary, and exits with the status that it earned. `estimate` only forecasts it."""
        started = monotonic()
        from auditkit.auditing.request import Objects
        from auditkit.running.resume import request_for

        # A mistake is refused before the slow imports.
        request = request_for(self.out, options.choices(vars(self)), Objects(), recommends=recommends)
        if estimate:
            from auditkit.running.forecast import estimate_lines

            options.say("Loading the model.", err=True)
            for line in estimate_lines(request):
                options.say(line)
            return

        from rich.console import Console

        from auditkit.report.terminal import print_summary
        from auditkit.running.runner import Runner

        try:
            folder, summary = Runner(request, self.out, Console(stderr=True), started).run()
        except (KeyboardInterrupt, RunStopped) as error:
            cause, status = (f"Error: {error}", 1) if isinstance(error, RunStopped) else ("Interrupted.", 130)
            for line in (cause, *getattr(error, "__notes__", ())):
                options.say(line, err=True)
            raise typer.Exit(status) from None
        print_summary(folder, summary)
        options.say(f"Report: {folder.absolute() / 'report.html'}")
        if summary.audited_nothing:
            options.say("Error: no document could be audited. The reasons are above.", err=True)
            raise typer.Exit(1)
        if self.gate and not summary.passed:
            raise typer.Exit(3)


@dataclass
class Audit(_RunCommand):
    """Test explainers for faithfulness and stability, and write a report."""

    until_settled: Annotated[
        bool | None,
        Option("--until-settled", help="Stop each test once its outcome is settled. --limit is then the cap."),
    ] = None
    estimate: Annotated[bool, Option("--estimate", help="Print the expected passes and time, and stop.")] = False

    def __post_init__(self) -> None:
        self._carry_out(estimate=self.estimate)


@dataclass
class Recommend(_RunCommand):
    """Find the cheapest explainer that is both faithful and stable."""

    explainer: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Names, FILE.py:NAME, or lime@500 for one budget. Default: those that apply."),
    ] = None
    attack: Annotated[str | None, Option(metavar="NAME", help="xaifooler (default), greedy or FILE.py:NAME.")] = None
    limit: Annotated[int | None, Option(metavar="N", help="The most documents for each entrant. Default: 120.")] = None
    gate: Annotated[bool, Option("--gate", help="Exit with 3 unless an explainer is recommended.")] = False

    def __post_init__(self) -> None:
        self._carry_out(recommends=True)
