"""A summary or a comparison, for the terminal. Every string goes in as `Text`, so none is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from auditkit import wording
from auditkit.verdict.compare import Comparison
from auditkit.verdict.recommendation import Recommendation
from auditkit.verdict.rule import SCORES, Outcome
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
    console.print(plain(f"{summary.model.name} on {summary.data.name}", "bold"))
    console.print(plain(summary.data.description))
    if summary.recommendation:
        _print_entrants(summary.recommendation, console)
    for name, judgements in summary.judgements.items():
        console.print()
        console.print(plain(summary.labels[name], "bold"))
        lines = _hanging()
        for test, judged in judgements.items():
            sentences = " ".join([judged.finding, *judged.obstacles, *judged.caveats])
            lines.add_row(f"  {test}", Text.assemble((judged.outcome, _STYLES[judged.outcome]), ". ", plain(sentences)))
        own = summary.explainers[name]
        for kind, reasons_given in {"skipped": own.skip_reasons, "failed": own.error_reasons}.items():
            for reason, documents in list(reasons_given.items())[:3]:
                lines.add_row(f"  {documents:,} {kind}", plain(reason))
        console.print(lines)
        for advice in dict.fromkeys(judged.advice for judged in judgements.values() if judged.advice):
            # Not wrapped, so that its flags can be copied.
            console.print(plain(f"  Next: {advice}"), soft_wrap=True)
    console.print()
    for notice in summary.notices:
        console.print(plain(notice, "yellow"))
    console.print(plain(summary.headline, "bold"))
    if summary.recommendation and summary.recommendation.python:
        console.print("", *map(plain, summary.recommendation.python.split("\n")), sep="\n", soft_wrap=True)


def _print_entrants(found: Recommendation, console: Console) -> None:
    table = _table("explainer", "passes", *(score.label for score in SCORES.values()), "documents", "result")
    for entrant in found.by_cost:
        figures = [wording.mean_and_interval(getattr(entrant, name))[0] for name in SCORES]
        result = Text(entrant.status.replace("_", " "), _STYLES[entrant.outcome])
        passes = wording.number(entrant.passes, 0)
        table.add_row(plain(entrant.name), passes, *figures, f"{entrant.documents:,}", result)
    console.print(table)


def print_meanings(meanings: dict[str, str], console: Console) -> None:
    """Tells the owner of a redacted run which stand-in is which name. The folder does not hold this."""
    for pseudonym, name in meanings.items():
        console.print(plain(f"{pseudonym} stands for {name}"), soft_wrap=True)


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
            SCORES[change.axis].label,
            f"{change.documents:,}",
            wording.score(change.old),
            wording.score(change.new),
            Text.assemble(wording.change(change.change, -comparison.tolerance), "\n", outcome),
        )
    console.print(table)
    legend = (
        f"All intervals hold together with {100 * comparison.confidence:g}% confidence. Held: any loss is at most "
        f"{comparison.tolerance:g}. Regressed: the loss is larger."
    )
    console.print(plain(legend, "dim"))
    for reason in comparison.obstacles:
        console.print(plain(reason, "yellow"))
    for step in comparison.next_steps:
        # Not wrapped, so that its flags can be copied.
        console.print(plain(f"Next: {step}"), soft_wrap=True)
    console.print(plain(comparison.headline, "bold"))
