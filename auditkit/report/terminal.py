"""A summary or a comparison, for the terminal. Every string goes in as `Text`, so none is read as markup."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap
from typing import NamedTuple

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from auditkit import wording
from auditkit.report.answers import Answer, answers, meanings
from auditkit.report.excerpts import Excerpt
from auditkit.report.steps import next_commands
from auditkit.verdict.compare import Comparison
from auditkit.verdict.recommendation import Recommendation
from auditkit.verdict.rule import ADJECTIVES, SCORES, Outcome
from auditkit.verdict.scores import value_of
from auditkit.verdict.summary import Summary

_STYLES: dict[Outcome, str] = {"pass": "bold green", "fail": "bold red", "inconclusive": "bold yellow"}
# The command then adds a line that names the report.
_LINES_AN_EXPLAINER = 19
_EXAMPLE_LENGTH = 120
# A list of words is shown whole. One with a longer entry, such as a sentence or a quote, is cut to one line.
_LONGEST_WORD = 35
_EDIT_MARKS = {"removed": "[-{}]", "added": "[+{}]"}


class Paragraph(NamedTuple):
    text: Text
    indent: int = 0
    # One of rank 0 is always printed. The others are printed as far as there is room, the lowest rank first.
    rank: int = 0
    # A command is never wrapped, so that it can be copied.
    is_command: bool = False


def plain(text: str, style: str = "") -> Text:
    return Text(wording.printable(text), style)


def print_summary(folder: Path, summary: Summary) -> None:
    """Prints the first screen of the folder's report. Notes that do not fit into a screen are only counted."""
    console, scored, found = Console(), summary.scored, summary.recommendation
    scope = f"Model {summary.model.name}, on {summary.data.name}. 1 is the best score."
    paragraphs = [Paragraph(plain(summary.headline, "bold")), Paragraph(plain(scope))]
    is_one_of_several = found is not None or len(scored.records) > 1
    for answer in answers(summary):
        if is_one_of_several:
            paragraphs += [Paragraph(Text()), Paragraph(plain(answer.label, "bold"))]
        paragraphs += _answer(summary, answer, folder)
    for notice in summary.notices:
        paragraphs.append(Paragraph(plain(notice, "yellow"), rank=5 if notice in scored.info.notices else 3))
    room = _LINES_AN_EXPLAINER * len(scored.records) - len(f"Report: {folder.absolute()}/report.html") // console.width
    _print_within(paragraphs, 2 * room if is_one_of_several else room, console)
    if found:
        _print_entrants(found, console)
    if found and found.python:
        console.print("In production:", *map(plain, found.python.strip().split("\n")), sep="\n", soft_wrap=True)


def _answer(summary: Summary, answer: Answer, folder: Path) -> Iterator[Paragraph]:
    for test, judged in answer.judgements.items():
        outcome = (judged.outcome, _STYLES[judged.outcome])
        sentence = "" if judged.outcome == "pass" else judged.conclusion
        yield Paragraph(Text.assemble(f"{ADJECTIVES[test].capitalize()}: ", outcome, ". ", plain(sentence)))
        for name, each in judged.scores.items():
            decides = answer.outcome == "pass" or name == answer.deciding
            figure = wording.judged_score(SCORES[name], each.estimate, each.threshold)
            yield Paragraph(plain(figure), 2, rank=0 if decides else 3)
            if decides:
                yield Paragraph(plain(answer.meanings[name], "dim"), 4)
        for note in judged.notes:
            yield Paragraph(plain(note), 2, rank=1 if note in judged.obstacles[:1] else 4)
    own = summary.explainers[answer.explainer]
    for kind, reasons in {"failed": own["error_reasons"], "skipped": own["skip_reasons"]}.items():
        for reason, documents in list(reasons.items())[:3]:
            yield Paragraph(plain(f"{documents:,} {kind}: {reason}", "yellow"), rank=3 if own["counts"]["ok"] else 0)
    if answer.example and answer.deciding:
        shown = Excerpt(summary.scored, answer.example, answer.deciding, _EXAMPLE_LENGTH)
        score = wording.score(shown.score, summary.scored.threshold(answer.deciding))
        yield Paragraph(_example(f"Example, row {shown.row} ({SCORES[answer.deciding]} {score}):", shown), rank=2)
    yield from _step(answer.step.sentence, [answer.step.command_in(folder)])


def _example(heading: str, shown: Excerpt) -> Text:
    """The text, and its evidence below it. The text gives up a line for each list of words that needs a second one."""
    evidence = []
    for name, entries in shown.evidence.items():
        most = 1 if any(len(entry) > _LONGEST_WORD for entry in entries) else None
        evidence += wrap(f"  {name}: {' · '.join(entries)}", 80, subsequent_indent="    ", max_lines=most)
    text = "".join(_EDIT_MARKS.get(kind, "{}").format(text) for text, kind in shown.text)
    opening, extra = f"{heading} {text or 'its text is withheld.'}", len(evidence) - len(shown.evidence)
    if extra:
        room = max(1, len(wrap(opening, 80)) - extra)
        opening = " ".join(wrap(opening, 80, max_lines=room, placeholder=" …"))
    return Text("\n").join(map(plain, [opening, *evidence]))


def _step(sentence: str, commands: Sequence[str | None]) -> Iterator[Paragraph]:
    yield Paragraph(Text.assemble(("Next: ", "bold"), plain(sentence)))
    yield from (Paragraph(plain(command, "cyan"), 2, is_command=True) for command in commands if command)


def _print_within(paragraphs: list[Paragraph], room: int, console: Console) -> None:
    """Prints the paragraphs that fit into so many lines, and says how many did not."""
    wrapped = [each.text.wrap(console, console.width - each.indent, overflow="fold") for each in paragraphs]
    if sum(map(len, wrapped)) > room:
        room -= 1
    kept = []
    for at in sorted(range(len(paragraphs)), key=lambda at: paragraphs[at].rank):
        if paragraphs[at].rank == 0 or len(wrapped[at]) <= room:
            kept.append(at)
            room -= len(wrapped[at])
    for at in sorted(kept):
        for line in [paragraphs[at].text] if paragraphs[at].is_command else wrapped[at]:
            line.rstrip()
            console.print(" " * paragraphs[at].indent, line, sep="", soft_wrap=True)
    if len(kept) < len(paragraphs):
        console.print(plain(f"The report has {wording.count(len(paragraphs) - len(kept), 'more note')}.", "yellow"))


def _table(*headers: str) -> Table:
    columns = (Column(header, overflow="fold") for header in headers)
    return Table(*columns, box=None, pad_edge=False)


def _print_entrants(found: Recommendation, console: Console) -> None:
    table = _table("explainer", "cost", *SCORES.values(), "result")
    for entrant in found.by_cost:
        figures = [wording.mean_and_interval(getattr(entrant, name))[0] for name in SCORES]
        result = wording.STANDINGS.get(entrant.status, "Out").lower()
        table.add_row(plain(entrant.name), wording.number(entrant.passes, 0), *figures, result)
    console.print("", table, "Cost is in model passes: the texts that the model reads for an explanation.", sep="\n")


def print_meanings(meanings: dict[str, str], console: Console) -> None:
    """Tells the owner of a redacted run which stand-in is which name. The folder does not hold this."""
    for pseudonym, name in meanings.items():
        console.print(plain(f"{pseudonym} stands for {name}"), soft_wrap=True)


def print_comparison(comparison: Comparison, folders: tuple[Path, Path]) -> None:
    """Prints each change, and for a comparison that did not pass, the document that fell most in the worst one."""
    console, table = Console(), _table("explainer", "score", "texts", "old → new", "change")
    for change in comparison.worst_first:
        outcome = (wording.CHANGES[change.outcome].lower(), _STYLES[change.outcome])
        means = f"{wording.score(change.old)} → {wording.score(change.new)}"
        difference = Text.assemble(outcome, " ", wording.with_interval(change.change, -comparison.tolerance, "+"))
        table.add_row(plain(change.label), SCORES[change.axis], f"{change.documents:,}", means, difference)
    console.print(plain(comparison.headline, "bold"), table, sep="\n")
    runs, worst = comparison.runs, comparison.worst_first[0]
    sentences = [f"1 is the best score. A score has held if it fell by at most {comparison.tolerance:g}."]
    if not comparison.passed:
        meaning = meanings(runs.new, runs.new_name(worst.explainer))[worst.axis]
        sentences.append(f"{SCORES[worst.axis].capitalize()}: {meaning}")
    paragraphs = [Paragraph(plain(sentence)) for sentence in (*sentences, *comparison.notes, *comparison.obstacles)]
    if not comparison.passed and worst.fell:
        before, after = worst.fell[0]
        shown = Excerpt(runs.new, after, worst.axis, _EXAMPLE_LENGTH)
        fall = f"{wording.score(value_of(before, worst.axis))} → {wording.score(shown.score)}"
        paragraphs.append(Paragraph(_example(f"The largest loss, row {shown.row} ({fall}):", shown)))
    _print_within([*paragraphs, *_step(*next_commands(comparison, folders))], 0, console)
