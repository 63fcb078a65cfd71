"""`auditkit audit`."""

import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from auditkit.cli import options

if TYPE_CHECKING:
    from rich.console import Console

    from auditkit.auditing.request import Request
    from auditkit.running.runner import Runner

_PURPOSES = {
    "other": "find the best that an explainer could do",
    "explain": "explain the documents",
    "faithfulness": "test faithfulness",
    "attack": "search for harmful edits",
    "verify": "check those edits under new seeds",
}


def audit(
    dataset: options.Dataset = None,
    split: options.Split = None,
    data_dir: options.DataDir = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    model: options.Model = None,
    explainer: options.Explainer = None,
    attack: Annotated[
        str | None, Option(metavar="NAME", help="xaifooler (the default), greedy, random, l2, lom, inherency or none.")
    ] = None,
    preset: options.Preset = None,
    limit: options.Limit = None,
    until_settled: Annotated[
        bool, Option("--until-settled", help="Stop each test once its outcome is settled. --limit is then the cap.")
    ] = False,
    seed: options.Seed = None,
    out: options.Out = None,
    title: options.Title = None,
    config: options.Config = None,
    assignments: options.Set = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    duration: options.Duration = None,
    redact: options.Redact = False,
    estimate: Annotated[bool, Option("--estimate", help="Print the expected passes and time, and stop.")] = False,
    gate: Annotated[bool, Option("--gate", help="Exit with 3 unless every explainer passes both tests.")] = False,
) -> None:
    """Test explainers for faithfulness and stability, and write a report."""
    started = time.monotonic()
    from auditkit.auditing.request import Objects
    from auditkit.running.resume import request_for
    from auditkit.settings.resolve import gather, parse_assignments

    flags = {
        **{"data.dataset": dataset, "data.split": split, "data.dir": data_dir, "data.text_column": text_column},
        **{"data.label_column": label_column, "model.name": model, "explainers": options.joined(explainer)},
        **{"attack.method": attack, "preset": preset, "select.limit": limit, "seed": seed, "redact": redact or None},
        **{"run.workers": workers, "run.ray": ray, "run.time": duration, "report.title": title},
        "verdict.until_settled": until_settled or None,
    }
    request = request_for(out, gather(config, flags, parse_assignments(assignments or [])), Objects())
    if estimate:
        _print_estimate(request)
    else:
        from auditkit.running.runner import Runner

        carry_out(lambda log: Runner(request, out, log, started), gate)


def carry_out(make_runner: Callable[["Console"], "Runner"], gate: bool) -> None:
    from rich.console import Console

    from auditkit.errors import RunStopped
    from auditkit.report.terminal import plain, print_summary

    log, console = Console(stderr=True), Console()
    runner = make_runner(log)
    # A scheduler's SIGTERM is a Ctrl-C.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        summary = runner.run()
    except (KeyboardInterrupt, RunStopped) as error:
        stopped = isinstance(error, RunStopped)
        log.print(plain(f"Error: {error}" if stopped else "Interrupted."), soft_wrap=True)
        if runner.folder:
            kept = f"What was finished is kept. To continue, repeat the command with --out {runner.folder}"
            log.print(plain(kept), soft_wrap=True)
            _print_report(runner.folder, log)
        raise typer.Exit(1 if stopped else 130) from None
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert runner.folder is not None
    print_summary(runner.folder, summary, console)
    _print_report(runner.folder, console)
    if summary.audited_nothing:
        log.print("Error: no document could be audited. The reasons are above.", highlight=False)
        raise typer.Exit(1)
    if gate and not summary.passed:
        raise typer.Exit(3)


def _print_report(folder: Path | None, console: "Console") -> None:
    from auditkit.report.terminal import plain

    if folder and (report := folder / "report.html").is_file():
        console.print(plain(f"Report: {report.absolute()}"), soft_wrap=True)


def _print_estimate(request: "Request") -> None:
    from auditkit.auditing.plan import make_plan
    from auditkit.running.forecast import Forecast, duration
    from auditkit.running.runner import out_of_reach
    from auditkit.wording import count, printable

    typer.echo("Loading the model.", err=True)
    plan = make_plan(request, evenly=False)
    forecast, sent = Forecast(plan), plan.auditor.gate.caller
    for purpose, passes in forecast.expected.passes.items():
        typer.echo(f"{passes:>12,} model passes to {_PURPOSES[purpose]}")
    typer.echo(f"This estimate made {count(sent.calls, 'call')} of the model, with {count(sent.inputs, 'input')}.")
    for sentence in [*out_of_reach(plan.info), *forecast.remarks()]:
        typer.echo(printable(sentence))
    total, documents = sum(forecast.expected.passes.values()), count(forecast.expected.documents, "document")
    typer.echo(f"Expected passes: about {total:,}. Expected time: {duration(forecast.on_the_clock)}, for {documents}.")
