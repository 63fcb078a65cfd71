"""A summary's tables, and their export as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from auditkit.metrics.intervals import Estimate
from auditkit.report.edits import Edit, edits_of
from auditkit.verdict.compare import Comparison
from auditkit.verdict.rule import SCORES
from auditkit.verdict.summary import Summary
from auditkit.wording import printable

Row = dict[str, Any]

# These columns hold estimates. In CSV each is three columns, also where no row has a value.
_ESTIMATES = {*SCORES, "srg", "difference", "change", "floor_rbo", "paired_rbo", "occlusion_rbo", "rbo"}
_ESTIMATES |= {"noise_rbo", "fresh_rbo", "estimate"}
_VERDICTS = ("documents", "faithfulness", "faithfulness_verdict", "stability", "stability_verdict")
_COUNTS = tuple(f"{score}_documents" for score in SCORES)
_CURVE_FIGURES = ("mif", "lif", "p10", "p20", "p30", "cfc", "flip_rate", "in_sample")
_ATTACK_FIGURES = (
    *("floor_rbo", "paired_rbo", "occlusion_rbo", "probability_change", "swaps", "budget", "tried"),
    *("rbo", "abs", "rc", "ins", "success_rate", "sim", "sim_angular", "ppl", "original_ppl"),
)
_BLAME = ("model_share", "backed_rate", "noise_rbo")
_COLUMNS = {
    "verdicts": ("explainer", *_VERDICTS, "top_words", *_COUNTS),
    "entrants": ("explainer", "status", "passes", *_VERDICTS, "top_words", *_COUNTS),
    "faithfulness": ("explainer", "corruption", "srg", *_CURVE_FIGURES, "documents"),
    "stability": ("explainer", "tested", "stability", *_ATTACK_FIGURES, *_BLAME, "stability_documents"),
    "differences": ("axis", "first", "second", "documents", "difference", "better"),
    "slices": ("dimension", "slice", "explainer", "documents", *SCORES, *_COUNTS),
    "edits": ("explainer", "kind", "tried", "kept", "documents", "fresh_rbo"),
    "each-edit": Edit._fields,
    "rules": ("explainer", "axis", "rule", "documents", "estimate", "threshold", "outcome"),
    "all": (
        *("explainer", *_VERDICTS, "skipped", "errors", "missing", "tested", "swapped"),
        *("corruption", "srg", "untied_srg", "ceiling", *_CURVE_FIGURES, *_ATTACK_FIGURES),
        *("auprc", "f1", "iou", "passes", "seconds", *_BLAME, "top_words", *_COUNTS),
    ),
}
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    }
)


def summary_table(summary: Summary, name: str, form: str) -> str:
    """Exports the table of that name. `all` is `summary.csv`, which for a recommendation lists the entrants."""
    if name == "all" and summary.recommendation:
        name, entrants = "entrants", summary.recommendation.by_cost
        rows = [_with_scores(dict(each), each.verdicts) | {"explainer": each.name} for each in entrants]
    elif name == "each-edit":
        rows = [edit._asdict() for edit in edits_of(summary.scored)]
    elif name == "differences":
        rows = [dict(one, documents=one["difference"].n) for one in summary.differences]
    elif name == "slices":
        rows = [
            _with_scores(dict(part, slice=part["name"], explainer=explainer, **estimates), {})
            for part in summary.slices
            for explainer, estimates in part["explainers"].items()
        ]
    else:
        rows = [row | {"explainer": each} for each in summary.explainers for row in _rows_of(summary, each, name)]
    return export(rows, form, _COLUMNS[name])


def comparison_table(comparison: Comparison, form: str) -> str:
    columns = ("explainer", "axis", "documents", "old", "new", "change", "outcome")
    return export([vars(change) for change in comparison.changes], form, columns)


def _rows_of(summary: Summary, explainer: str, table: str) -> Iterator[Row]:
    """One explainer's rows in the table of that name."""
    own = summary.explainers[explainer]
    attack = own["attack"] or {}
    if table == "faithfulness":
        for corruption, figures in own["corruptions"].items():
            yield dict(figures, corruption=corruption, documents=figures["srg"].n)
    elif table == "edits":
        for kind, figures in attack.get("kinds", {}).items():
            yield dict(figures, kind=kind, documents=getattr(figures["fresh_rbo"], "n", 0))
    elif table == "rules":
        for test, judged in summary.judgements.get(explainer, {}).items():
            for score, result in judged.scores.items():
                yield dict(result, axis=test, rule=score, documents=result.estimate.n)
    else:
        corruption = summary.model.verdict_corruption
        row = own | own["counts"] | own["corruptions"].get(corruption, {}) | attack
        row |= {key: estimate.mean for key, estimate in own["plausibility"].items()}
        row |= {"documents": row["ok"], "corruption": corruption, "passes": sum(own["passes"].values())}
        yield _with_scores(row, summary.verdicts.get(explainer, {}))


def _with_scores(row: Row, verdicts: dict[str, Any]) -> Row:
    """Adds the number of documents behind each of the row's three scores, and the outcomes of the tests."""
    counts = {f"{name}_documents": getattr(row[name], "n", 0) for name in SCORES}
    return row | counts | {f"{test}_verdict": outcome for test, outcome in verdicts.items()}


def export(rows: list[Row], form: str, columns: Sequence[str] = ()) -> str:
    """The rows as `csv`, with their figures in full, or rounded as `markdown` or `latex`.

    The columns are by default the first row's keys. A row may lack some of them, and have other keys besides.
    """
    columns = columns or list(rows[0])
    if form == "csv":
        return _csv(rows, columns)
    grid = [[column.replace("_", " ") for column in columns]]
    grid += [[_readable(row.get(column)) for column in columns] for row in rows]
    if form == "markdown":
        grid.insert(1, ["---"] * len(columns))
        return "".join(f"| {' | '.join(map(markdown_text, row))} |\n" for row in grid)
    header, *lines = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in grid)
    begin = rf"\begin{{tabular}}{{{'l' * len(columns)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *lines, r"\hline", r"\end{tabular}", ""])


def _csv(rows: list[Row], columns: Sequence[str]) -> str:
    ends = {"": "mean", "_low": "low", "_high": "high"}
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(column + end for column in columns for end in (ends if column in _ESTIMATES else [""]))
    for row in rows:
        cells = []
        for column in columns:
            cell = row.get(column)
            cells += [getattr(cell, end, None) for end in ends.values()] if column in _ESTIMATES else [cell]
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return out.getvalue()


def _inert(text: str) -> str:
    """The text for a cell. One that starts like a formula gets an apostrophe, so that no spreadsheet runs it."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _readable(cell: object) -> str:
    match cell:
        case None:
            return ""
        case Estimate(mean=mean, low=low, high=high):
            return _readable(mean) + ("" if low is None else f" ({_readable(low)} to {_readable(high)})")
        case bool():
            return "yes" if cell else "no"
        case float():
            return f"{cell:z.3f}"
        case _:
            return printable(str(cell))


def markdown_text(text: str) -> str:
    """One line in which nothing is markup, and no address becomes a link. An underscore within a word is no markup."""
    markup = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(markup, r"\\\g<0>", printable(text).strip(), flags=re.IGNORECASE)
