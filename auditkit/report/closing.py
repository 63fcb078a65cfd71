"""A sequential run's intervals, as they close on their thresholds."""

from collections.abc import Iterable, Iterator

from rich.table import Table
from rich.text import Text

from auditkit import wording
from auditkit.metrics.intervals import Estimate
from auditkit.report.terminal import plain
from auditkit.verdict.axis import Case, outcome_of
from auditkit.verdict.causes import noise_of
from auditkit.verdict.stopping import early_stop

_CELLS = 20


def interval_table(cases: Iterable[Case]) -> Table:
    table = Table.grid(padding=(0, 2))
    for case in cases:
        table.add_row(plain(case.explainer), case.axis.name, _gauge(case), plain(_standing(case)))
    return table


def interval_lines(cases: Iterable[Case]) -> Iterator[Text]:
    return (plain(f"{case.explainer}, {case.axis.name}: {_standing(case)}") for case in cases)


def _deciding(case: Case) -> Estimate | None:
    """Once the attack has ended, only the noise's interval still closes."""
    return case.mean(noise_of, case.axis.range, case.run.intervals) if case.is_spared else case.estimate


def _standing(case: Case) -> str:
    figure, bar = wording.with_interval(_deciding(case), case.axis), wording.threshold(case.threshold, case.axis)
    subject = "its own noise, " if case.is_spared else ""
    lead = f"{subject}{figure} against {bar} after {wording.count(case.counts.expected, 'document')}"
    if early_stop(case):
        return f"{lead}: {outcome_of(case)}"
    if case.estimate is None or (case.estimate.low or 0.0) < case.threshold:
        return lead
    open_rule = next((each.rule.label.lower() for each in case.checks if not each.is_met), None)
    return f"{lead}; waiting for {f'the rule “{open_rule}”' if open_rule else 'a fuller test'}"


def _gauge(case: Case) -> Text:
    """From 0 to 1. The interval is the thick part, and the threshold the upright stroke."""
    estimate = _deciding(case)
    low, high = (estimate.low or 0.0, estimate.high or 0.0) if estimate else (0.0, 1.0)
    cells = ["━" if low <= (at + 1) / _CELLS and at / _CELLS <= high else "·" for at in range(_CELLS)]
    cells.insert(round(case.threshold * _CELLS), "┃")
    return Text("".join(cells), "cyan")
