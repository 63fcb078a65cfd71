"""A summary's tables, and their export as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auditkit.metrics.intervals import Estimate
from auditkit.report.edits import Edit
from auditkit.verdict.compare import Comparison
from auditkit.verdict.recommendation import Recommendation
from auditkit.verdict.rule import SCORES, TESTS
from auditkit.verdict.summary import Summary
from auditkit.wording import printable

Cell = str | int | float | Estimate | None

# These columns hold estimates. In CSV each is three columns, also where no row has a value.
_ESTIMATES = {*SCORES, "srg", "difference", "change", "floor_rbo", "paired_rbo", "occlusion_rbo", "rbo"}
_ESTIMATES |= {"noise_rbo", "fresh_rbo", "estimate"}
_VERDICTS = tuple(test + end for test in TESTS for end in ("", "_verdict"))
_COUNTS = tuple(f"{score}_documents" for score in SCORES)
_ALL_SCORES = ("top_words", *_COUNTS)
_OTHERS = ("auprc", "f1", "iou", "passes", "seconds")
_CURVE_FIGURES = ("mif", "lif", "p10", "p20", "p30", "cfc", "flip_rate", "in_sample")
_ATTACK_FIGURES = (
    *("floor_rbo", "paired_rbo", "occlusion_rbo", "probability_change", "swaps", "budget", "tried"),
    *("rbo", "abs", "rc", "ins", "success_rate", "sim", "sim_angular", "ppl", "original_ppl"),
)
_BLAME = ("model_share", "backed_rate", "noise_rbo")
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    }
)


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: list[dict[str, Cell]]


def summary_table(summary: Summary, name: str) -> Table:
    """The table of that name. `all` is `summary.csv`, which for a recommendation lists the entrants."""
    if name == "all" and summary.recommendation:
        return _entrants_table(summary.recommendation)
    if name == "differences":
        rows = [{**dict(one), "documents": one.difference.n} for one in summary.differences]
        return Table(("axis", "first", "second", "documents", "difference", "better"), rows)
    if name == "edits":
        return Table(("explainer", "kind", "tried", "kept", "documents", "fresh_rbo"), _edit_rows(summary))
    if name == "rules":
        columns = ("explainer", "axis", "rule", "documents", "estimate", "threshold", "outcome")
        return Table(columns, _rule_rows(summary))
    if name == "slices":
        return Table(("dimension", "slice", "explainer", "documents", *SCORES, *_COUNTS), _slice_rows(summary))
    if name == "faithfulness":
        return Table(("explainer", "corruption", "srg", *_CURVE_FIGURES, "documents"), _corruption_rows(summary))
    verdicts = ("explainer", "documents", *_VERDICTS)
    fates = ("skipped", "errors", "missing", "tested", "swapped")
    curves = ("corruption", "srg", "untied_srg", "ceiling", *_CURVE_FIGURES)
    chosen = {
        "verdicts": (*verdicts, *_ALL_SCORES),
        "stability": ("explainer", "tested", "stability", *_ATTACK_FIGURES, *_BLAME, "stability_documents"),
        "all": (*verdicts, *fates, *curves, *_ATTACK_FIGURES, *_OTHERS, *_BLAME, *_ALL_SCORES),
    }
    return Table(chosen[name], [_explainer_row(summary, explainer) for explainer in summary.explainers])


def comparison_table(comparison: Comparison) -> Table:
    columns = ("explainer", "axis", "documents", "old", "new", "change", "outcome")
    return Table(columns, [dict(change) for change in comparison.changes])


def edits_table(edits: list[Edit]) -> Table:
    return Table(Edit._fields, [edit._asdict() for edit in edits])


def _entrants_table(recommendation: Recommendation) -> Table:
    rows = []
    for each in recommendation.by_cost:
        row = {"explainer": each.name, "status": each.status, "passes": each.passes, "documents": each.documents}
        rows.append(row | _scores(dict(each), each.verdicts))
    return Table(("explainer", "status", "passes", "documents", *_VERDICTS, *_ALL_SCORES), rows)


def _scores(estimates: Mapping[str, Any], verdicts: Mapping[str, str]) -> dict[str, Cell]:
    """The three scores, each with its own number of documents, and the outcomes of the tests."""
    cells: dict[str, Cell] = {f"{test}_verdict": outcome for test, outcome in verdicts.items()}
    for name in SCORES:
        cells[name] = estimates[name]
        cells[f"{name}_documents"] = estimates[name].n if estimates[name] else 0
    return cells


def _explainer_row(summary: Summary, name: str) -> dict[str, Cell]:
    own, corruption = summary.explainers[name], summary.model.verdict_corruption
    return {
        **dict(own.counts),
        **dict(own.corruptions.get(corruption, {})),
        **dict(own.attack or {}),
        **{key: estimate.mean for key, estimate in own.plausibility.items()},
        **_scores(dict(own), summary.verdicts.get(name, {})),
        **own.model_dump(include={"ceiling", "untied_srg", "seconds"}),
        "explainer": name,
        "documents": own.counts.ok,
        "corruption": corruption,
        "noise_rbo": own.noise_rbo,
        "passes": sum(passes for _, passes in own.passes),
    }


def _corruption_rows(summary: Summary) -> list[dict[str, Cell]]:
    return [
        {"explainer": name, "corruption": corruption, "documents": figures.srg.n, **dict(figures)}
        for name, own in summary.explainers.items()
        for corruption, figures in own.corruptions.items()
    ]


def _edit_rows(summary: Summary) -> list[dict[str, Cell]]:
    return [
        {"explainer": name, "kind": kind, "documents": figures.fresh_rbo.n if figures.fresh_rbo else 0, **dict(figures)}
        for name, own in summary.explainers.items()
        for kind, figures in (own.attack.kinds if own.attack else {}).items()
    ]


def _rule_rows(summary: Summary) -> list[dict[str, Cell]]:
    return [
        {"explainer": name, "axis": axis, "rule": rule, "documents": result.estimate.n, **dict(result)}
        for name, judgements in summary.judgements.items()
        for axis, judged in judgements.items()
        for rule, result in judged.scores.items()
    ]


def _slice_rows(summary: Summary) -> list[dict[str, Cell]]:
    return [
        dict(_scores(own, {}), dimension=part.dimension, slice=part.name, explainer=name, documents=part.documents)
        for part in summary.slices
        for name, own in part.explainers.items()
    ]


def export(table: Table, form: str) -> str:
    return {"csv": _csv, "markdown": _markdown, "latex": _latex}[form](table)


def _csv(table: Table) -> str:
    ends = {"": "mean", "_low": "low", "_high": "high"}
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(column + end for column in table.columns for end in (ends if column in _ESTIMATES else [""]))
    for row in table.rows:
        cells: list[Cell] = []
        for column in table.columns:
            cell = row.get(column)
            cells += [getattr(cell, end, None) for end in ends.values()] if column in _ESTIMATES else [cell]
        writer.writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return out.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _readable(cell: Cell) -> str:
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


def _grid(table: Table) -> list[list[str]]:
    header = [column.replace("_", " ") for column in table.columns]
    return [header, *([_readable(row.get(column)) for column in table.columns] for row in table.rows)]


def markdown_text(text: str) -> str:
    """One line in which nothing is markup, and no address becomes a link."""
    return re.sub(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text).strip(), flags=re.IGNORECASE)


def _markdown(table: Table) -> str:
    header, *rows = (list(map(markdown_text, row)) for row in _grid(table))
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _latex(table: Table) -> str:
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _grid(table))
    begin = rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])
