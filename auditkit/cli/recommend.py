"""`auditkit recommend`."""

import time
from typing import Annotated

from typer import Option

from auditkit.cli import options
from auditkit.cli.audit import carry_out


def recommend(
    dataset: options.Dataset = None,
    split: options.Split = None,
    data_dir: options.DataDir = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    model: options.Model = None,
    explainer: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Names, FILE.py:NAME, or lime@500 for one budget. Default: those that apply."),
    ] = None,
    attack: Annotated[
        str | None, Option(metavar="NAME", help="xaifooler (the default), greedy or FILE.py:NAME.")
    ] = None,
    preset: options.Preset = None,
    limit: Annotated[int | None, Option(metavar="N", help="The most documents for each entrant. Default: 120.")] = None,
    seed: options.Seed = None,
    out: options.Out = None,
    title: options.Title = None,
    config: options.Config = None,
    assignments: options.Set = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    duration: options.Duration = None,
    redact: options.Redact = False,
    gate: Annotated[bool, Option("--gate", help="Exit with 3 unless an explainer is recommended.")] = False,
) -> None:
    """Find the cheapest explainer that is both faithful and stable."""
    started = time.monotonic()
    from auditkit.settings.resolve import gather, parse_assignments, resolve

    flags = {
        **{"data.dataset": dataset, "data.split": split, "data.dir": data_dir, "data.text_column": text_column},
        **{"data.label_column": label_column, "model.name": model, "explainers": options.joined(explainer)},
        **{"attack.method": attack, "preset": preset, "select.limit": limit, "seed": seed, "redact": redact or None},
        **{"run.workers": workers, "run.ray": ray, "run.time": duration, "report.title": title},
    }
    choices = gather(config, flags, parse_assignments(assignments or []))
    # A mistyped setting is refused before the slow imports.
    resolve({"verdict.until_settled": True, **choices})

    from auditkit.auditing.entrants import as_recommendation, with_entrants
    from auditkit.auditing.request import Objects
    from auditkit.running.resume import request_for
    from auditkit.running.runner import Runner

    request = as_recommendation(request_for(out, with_entrants(choices, Objects()), Objects()), choices)
    carry_out(lambda log: Runner(request, out, log, started), gate)
