"""A summary or a comparison, for the terminal. Every string goes in as `Text`, so none is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from auditkit import wording
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Outcome
from auditkit.verdict.compare import Comparison
from auditkit.verdict.recommendation import STATUS_WORDS, RaceSummary
from auditkit.verdict.summary import Summary

_STYLES: dict[Outcome, str] = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
_CHANGES: dict[Outcome, str] = {"pass": "held", "fail": "regressed", "inconclusive": "inconclusive"}


def plain(text: str, style: str = "") -> Text:
    return Text(wording.printable(text), style)


def _table(*headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _hanging() -> Table:
    return Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))


def print_summary(summary: Summary, console: Console) -> None:
    if isinstance(summary, RaceSummary):
        _print_recommendation(summary, console)
        return
    console.print(plain(f"{summary.model.name} on {summary.data.name}", "bold"))
    console.print(plain(summary.data.description))
    if summary.data.left_out:
        reasons = "; ".join(f"{reason} ({rows:,})" for reason, rows in summary.data.left_out.items())
        console.print(plain(f"Left out: {reasons}."))
    console.print()
    console.print(_scores(summary))
    console.print(plain(f"Brackets hold {100 * summary.thresholds.confidence:g}% intervals over documents.", "dim"))
    for name, judgements in summary.judgements.items():
        console.print()
        console.print(plain(name, "bold"))
        lines = _hanging()
        for axis, judged in judgements.items():
            stop = [judged.stop.sentence] if judged.stop else []
            sentences = " ".join([judged.finding, *judged.obstacles, *judged.caveats, *stop])
            lines.add_row(f"  {axis}", Text.assemble((judged.outcome, _STYLES[judged.outcome]), ". ", plain(sentences)))
        if advice := dict.fromkeys(judged.advice for judged in judgements.values() if judged.advice):
            lines.add_row("  next", plain(" ".join(advice)))
        lines.add_row("  scope", plain(summary.scopes[name]))
        own = summary.explainers[name]
        for kind, reasons_given in {"skipped": own.skip_reasons, "failed": own.error_reasons}.items():
            for reason, documents in list(reasons_given.items())[:3]:
                lines.add_row(f"  {documents:,} {kind}", plain(reason))
        console.print(lines)
    console.print()
    for notice in summary.notices:
        console.print(plain(notice, "yellow"))
    console.print(plain(summary.headline, "bold"))


def _print_recommendation(summary: RaceSummary, console: Console) -> None:
    console.print(plain(f"{summary.model.name} on {summary.data.name}", "bold"))
    table, reasons = _table("explainer", "passes", *AXES, "documents", "result"), _hanging()
    for entrant in summary.recommendation.by_cost:
        figures = (
            wording.with_interval(entrant.on(axis), axis, axis.threshold(summary.thresholds)) for axis in AXES.values()
        )
        result = Text(STATUS_WORDS[entrant.status], _STYLES[entrant.outcome])
        table.add_row(
            plain(entrant.name), wording.number(entrant.passes, 0), *figures, f"{entrant.documents:,}", result
        )
        if entrant.status not in {"beaten", "open"}:
            reasons.add_row(plain(entrant.name, "bold"), plain(entrant.reason))
    console.print(table, "", reasons, "", sep="\n")
    for notice in summary.notices:
        console.print(plain(notice, "yellow"))
    console.print(plain(summary.headline, "bold"))
    if python := summary.recommendation.python:
        # Not wrapped, so that it can be copied.
        console.print("", *map(plain, python.split("\n")), sep="\n", soft_wrap=True)


def _scores(summary: Summary) -> Table:
    table = _table("explainer", "documents", *(f"{axis.name}\n({axis.measure})" for axis in AXES.values()))
    for name, own in summary.explainers.items():
        cells = []
        for axis in AXES.values():
            outcome = summary.judgements[name][axis.name].outcome
            figure = wording.with_interval(own.on(axis), axis, axis.threshold(summary.thresholds))
            cells.append(Text.assemble(figure, "\n", (outcome, _STYLES[outcome])))
        table.add_row(plain(name), f"{own.counts.ok:,} of {own.counts.expected:,}", *cells)
    return table


def print_comparison(comparison: Comparison, console: Console) -> None:
    console.print(plain(f"{wording.count(comparison.shared, 'document')} in both runs.", "bold"))
    for note in comparison.notes:
        console.print(plain(note))
    console.print()
    table = _table("explainer", "test", "pairs", "old", "new", "change")
    for change in comparison.changes:
        outcome = (_CHANGES[change.outcome], _STYLES[change.outcome])
        table.add_row(
            plain(change.explainer),
            change.axis,
            f"{change.documents:,}",
            wording.on_axis(change.old, AXES[change.axis]),
            wording.on_axis(change.new, AXES[change.axis]),
            Text.assemble(wording.change(change.change, AXES[change.axis], -comparison.tolerance), "\n", outcome),
        )
    console.print(table)
    legend = (
        f"All intervals hold together with {100 * comparison.confidence:g}% confidence. Held: any loss is at most "
        f"{comparison.tolerance:g} ({100 * comparison.tolerance:g} points). Regressed: the loss is larger."
    )
    console.print(plain(legend, "dim"))
    for reason in comparison.obstacles:
        console.print(plain(reason, "yellow"))
    for step in comparison.next_steps:
        # Not wrapped, so that its flags can be copied.
        console.print(plain(f"Next: {step}"), soft_wrap=True)
    console.print(plain(comparison.headline, "bold"))
