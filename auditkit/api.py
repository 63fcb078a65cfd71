"""Audits from Python."""

import os
import time as clock
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from auditkit.auditing.request import split_given
from auditkit.records.folder import RunData, read_run
from auditkit.report import notebook_html
from auditkit.running.resume import request_for
from auditkit.running.runner import Runner
from auditkit.settings.resolve import gather
from auditkit.verdict.summary import Summary, as_json

if TYPE_CHECKING:
    import pandas as pd

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Run:
    """A run folder. In a notebook it shows as its report."""

    folder: Path
    """Its path."""

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """One row per document and explainer."""
        from auditkit.report.frame import records_frame

        return records_frame(self._data)

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The lines of `records.jsonl`."""
        return [record.model_dump() for record in self._data.records]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """`summary.json`."""
        return as_json(Summary(self._data))

    @property
    def verdicts(self) -> dict[str, dict[str, str]]:
        """Each explainer's verdicts on `faithfulness` and `stability`."""
        return self.summary["verdicts"]

    @property
    def passed(self) -> bool:
        """Whether every explainer passed both tests."""
        return self.summary["passed"]

    @property
    def recommendation(self) -> dict[str, Any] | None:
        """What `recommend` found: the `explainer`, its `settings`, `passes` and `python`. None for an audit."""
        return self.summary.get("recommendation")

    @property
    def report(self) -> Path:
        """The path of `report.html`."""
        return self.folder / "report.html"

    @cached_property
    def _data(self) -> RunData:
        return read_run(self.folder)

    def _repr_html_(self) -> str:
        return notebook_html(self.folder)


def open_run(folder: StrPath) -> Run:
    """Open the folder of an earlier run."""
    opened = Run(Path(folder).expanduser().absolute())
    opened._data  # noqa: B018  (a bad folder is refused now, not at the first use)
    return opened


def audit(
    dataset: Any = None,
    model: Any = None,
    explainer: Any = None,
    *,
    attack: Any = None,
    preset: str | None = None,
    limit: int | None = None,
    until_settled: bool | None = None,
    seed: int | None = None,
    split: str | None = None,
    data_dir: StrPath | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    out: StrPath | None = None,
    config: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time: str | float | None = None,
    title: str | None = None,
    progress: bool = True,
) -> Run:
    """Audit explainers, as `auditkit audit` does. Bad input raises `InputError`.

    A full disk or many failures in a row raise `RuntimeError`. What was finished is kept, then and after Ctrl-C.

    Args:
        dataset: A name, a file or a hub id; or a list, a DataFrame or a `datasets.Dataset`.
        model: A hub id, a folder, a URL or file.py:name; or a function from texts to probabilities, a scikit-learn
            pipeline, a transformers pipeline, or a (model, tokenizer) pair.
        explainer: A name or an object with `explain(task)`, a list of them, or a dict of them by name.
        attack: A name, or a function that turns the recipe into your own `textattack.Attack`.
        until_settled: Stop each test once its outcome is settled, with `limit` as the cap.
        out: The run folder. If it holds an earlier part of the same audit, that is continued.
        settings: What `--set` takes, such as `{"lime.samples": 2000}`.
        workers: The number of processes that audit documents. By default, a long audit uses all cores.
        ray: The address of a Ray cluster to run them on, or "auto".
        time: Audit what fits into this time: "10m", or seconds.
        title: The report's title.
    """
    return _run(locals(), recommends=False)


def recommend(
    dataset: Any = None,
    model: Any = None,
    explainer: Any = None,
    *,
    attack: Any = None,
    preset: str | None = None,
    limit: int | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    config: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time: str | float | None = None,
    progress: bool = True,
) -> Run:
    """Find the cheapest explainer that passes both tests, as `auditkit recommend` does. The arguments are `audit`'s."""
    return _run(locals(), recommends=True)


def _run(given: dict[str, Any], *, recommends: bool) -> Run:
    """Carries out `audit` or `recommend`, given its arguments by name."""
    started = clock.monotonic()
    names, objects = split_given(given["model"], given["explainer"], given["dataset"], given["attack"])
    out = None if given["out"] is None else Path(given["out"]).expanduser()
    choices = gather(given["config"], given | names, given["settings"] or {})
    request = request_for(out, choices, objects, recommends=recommends)
    folder, _ = Runner(request, out, Console(stderr=True) if given["progress"] else None, started).run()
    return Run(folder.absolute())
