"""A recipe's table from its run folders alone: our figures with their intervals, beside the published ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import sub, truediv
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from auditkit.metrics.intervals import Estimate, mean_interval
from auditkit.records.files import write_files
from auditkit.records.folder import INFO_FILE, read_run
from auditkit.records.schema import RunInfo
from auditkit.report.tables import Row, export
from auditkit.settings.recipe import Recipe
from auditkit.studies.agreement import STUDY_FILE, Study, read_study
from auditkit.studies.findings import agreement_table
from auditkit.studies.measures import ATTACK_RANGES, Group
from auditkit.studies.recipes import PlannedCase, PlannedRun
from auditkit.studies.writing import Part, write_page
from auditkit.verdict.scores import ScoredRun
from auditkit.wording import number, threshold


class TableRow(NamedTuple):
    """A row of the table. Without figures it was not run."""

    name: str
    figures: Mapping[str, Estimate | None] = {}
    info: RunInfo | Study | None = None
    # For each document that was reached: why the figures leave it out, or else None.
    reasons: Sequence[str | None] = ()
    # An audit has its documents, and a study of the sample count the agreement at each count.
    group: Group | None = None
    detail: list[Row] = []
    # The published figures.
    paper: Mapping[str, float] = {}


def write_table(recipe: Recipe, cases: dict[str, PlannedCase], out: Path) -> tuple[str, dict[str, list[str]]]:
    """Writes `table.md`, `table.csv` and `table.tex`. Gives the first, and each case's rows that have no figure."""
    columns = recipe.figures or ("mean", "median", "min")
    sections, wide, long, empty = {}, [], [], {}
    for name, case in cases.items():
        rows = _read_case(recipe, case)
        readable = _wide(rows, columns)
        sections[name] = _section(rows, readable, case.published)
        wide += [{"case": name} | row for row in readable]
        long += [_long(name, row, figure) for row in rows for figure in columns]
        empty[name] = [row.name for row in rows if not any(row.figures.values())]
    write_files(out, {"table.tex": export(wide, "latex"), "table.csv": export(long, "csv")})
    return write_page(out / "table.md", recipe.recipe, sections), empty


def _read_case(recipe: Recipe, case: PlannedCase) -> list[TableRow]:
    """Returns a row for each of the case's runs, then the recipe's differences and ratios of the measured ones."""
    rows = [row for planned in case.runs for row in _read_rows(recipe, planned)]
    groups = {row.name: row.group for row in rows if row.group and any(row.figures.values())}
    published = recipe.published.get(case.published or "", {})
    rows = [row._replace(paper=published.get(row.name, {})) for row in rows]
    kinds = [(recipe.differences, "less", difference, sub), (recipe.ratios, "over", ratio, truediv)]
    for pairs, word, estimate, operator in kinds:
        for first, second in filter(set(groups).issuperset, pairs):
            one, other = groups[first], groups[second]
            confidence = one.run.thresholds.confidence
            figures = {key: estimate(one.by_row(key), other.by_row(key), confidence) for key in recipe.figures}
            top, bottom = published.get(first, {}), published.get(second, {})
            defined = [key for key in top if key in bottom and (bottom[key] or operator is sub)]
            paper = {key: round(operator(top[key], bottom[key]), 2) for key in defined}
            rows.append(TableRow(f"{first} {word} {second}", figures, paper=paper))
    return rows


def _read_rows(recipe: Recipe, planned: PlannedRun) -> list[TableRow]:
    if recipe.samples and (planned.folder / STUDY_FILE).is_file():
        study = read_study(planned.folder)
        reasons = [each.reason for each in study.agreements]
        return [TableRow(planned.name, study.table_one(), study, reasons, detail=agreement_table(study))]
    if not (planned.folder / INFO_FILE).is_file():
        return [TableRow(name) for name in planned.rows.values()]
    run, rows = ScoredRun(read_run(planned.folder)), []
    attacked = not ATTACK_RANGES.keys().isdisjoint(recipe.figures)
    for explainer, name in planned.rows.items():
        group, records = Group(name, run, run.audited(explainer)), run.records.get(explainer, [])
        reasons = [each.reason or (each.attack_reason if attacked else None) for each in records]
        rows.append(TableRow(name, {key: group.estimate(key) for key in recipe.figures}, run.info, reasons, group))
    return rows


def difference(first: dict[int, float], second: dict[int, float], confidence: float) -> Estimate | None:
    """Returns the mean of the first less the second, on the rows that both have. None if they share none."""
    return mean_interval([first[row] - second[row] for row in first if row in second], confidence)


def ratio(first: dict[int, float], second: dict[int, float], confidence: float) -> Estimate | None:
    """Returns the first's mean over the second's, on the rows that both have. None if that is undefined.

    The interval comes from each document's first-order effect on the ratio, which is known as the delta method.
    """
    shared = [row for row in first if row in second]
    below = fmean(second[row] for row in shared) if shared else 0
    if below == 0:
        return None
    quotient = fmean(first[row] for row in shared) / below
    return mean_interval([quotient + (first[row] - quotient * second[row]) / below for row in shared], confidence)


def _section(rows: list[TableRow], table: list[Row], published: str | None) -> list[Part]:
    """Gives a case's models and data, its table, and the documents that its figures leave out."""
    setups = [f"Model: {row.info.model.name}. {row.info.data.description}" for row in rows if row.info]
    if not setups:
        return ["Missing: this case has not been run."]
    parts: list[Part] = [*dict.fromkeys(setups)]
    if published:
        parts += [f"Paper: {published}.", table]
    else:
        parts.append([{key: row[key] for key in row if key != "source"} for row in table])
    losses: dict[str, list[str]] = {}
    for row in rows:
        due = row.info.data.chosen - len(row.reasons) if row.info else 0
        lost = Counter(filter(None, [*row.reasons, *["not run yet"] * due]))
        if lost:
            losses.setdefault("; ".join(f"{reason} ({n})" for reason, n in lost.items()), []).append(row.name)
    parts += [f"Documents without a figure for {', '.join(names)}: {loss}." for loss, names in losses.items()]
    return [*parts, *(row.detail for row in rows if row.detail)]


def _wide(rows: list[TableRow], columns: Sequence[str]) -> list[Row]:
    """Gives the rows for a reader, each followed by the paper's."""
    table: list[Row] = []
    for row in rows:
        sizes = [each.n for each in row.figures.values() if each]
        documents = " to ".join(map(str, sorted({min(sizes), max(sizes)}))) if sizes else "missing"
        ours = {figure: _readable(row.figures.get(figure)) for figure in columns}
        table.append({"row": row.name, "source": "ours", "documents": documents, **ours})
        theirs = {figure: threshold(value) for figure, value in row.paper.items()}
        if theirs:
            table.append({"row": row.name, "source": "paper", **theirs})
    return table


def _long(case: str, row: TableRow, figure: str) -> Row:
    """Gives the line of `table.csv` for one figure, with all its digits."""
    ours = row.figures.get(figure)
    place = {"case": case, "row": row.name, "figure": figure, "documents": ours.n if ours else 0}
    return place | {end: getattr(ours, end, None) for end in ("mean", "low", "high")} | {"paper": row.paper.get(figure)}


def _readable(estimate: Estimate | None) -> str:
    """Gives the mean and its interval, with as many decimals as a figure of its size needs."""
    if estimate is None:
        return ""
    digits = (abs(estimate.mean) < 100) + (abs(estimate.mean) < 10)
    mean, low, high = (number(value, digits) for value in (estimate.mean, estimate.low, estimate.high))
    return mean if estimate.low == estimate.high else f"{mean} ({low} to {high})"
