"""A recipe's table from its run folders alone: our figures with their intervals, beside the published ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import sub, truediv
from pathlib import Path

from auditkit.metrics.intervals import Estimate, mean_interval
from auditkit.records.folder import INFO_FILE, read_run
from auditkit.records.schema import DataInfo, ModelInfo
from auditkit.report.tables import Cell, Table, export
from auditkit.settings.recipe import Recipe
from auditkit.studies.agreement import STUDY_FILE, read_study
from auditkit.studies.findings import agreement_table
from auditkit.studies.measures import ATTACK_RANGES, measure, range_in
from auditkit.studies.pairs import ByDocument, difference, ratio
from auditkit.studies.recipes import PlannedCase, PlannedRun
from auditkit.studies.writing import PageSection, markdown, readable, write_files
from auditkit.verdict.scores import ScoredRun

_TABLE_ONE = ("mean", "median", "min")


@dataclass(frozen=True)
class TableRow:
    """A row of the table. Without figures it was not run."""

    name: str
    figures: Mapping[str, Estimate | None] = field(default_factory=dict)
    # Documents that the figures leave out, by reason.
    lost: Mapping[str, int] = field(default_factory=dict)
    setup: str | None = None
    # For a study of the sample count: the agreement at each count.
    detail: Table | None = None
    # For an audit: what each figure is the mean of, and the confidence of its interval.
    values: Mapping[str, ByDocument] = field(default_factory=dict)
    confidence: float = 0.95

    @property
    def measured(self) -> bool:
        return any(self.figures.values())

    @property
    def documents(self) -> str:
        sizes = [each.n for each in self.figures.values() if each]
        return "missing" if not sizes else " to ".join(map(str, sorted({min(sizes), max(sizes)})))


@dataclass(frozen=True)
class CaseRows:
    """The rows of one case, and the paper's figures by row and column."""

    case: PlannedCase
    rows: list[TableRow]
    published: Mapping[str, Mapping[str, float]]


def read_case(recipe: Recipe, case: PlannedCase) -> CaseRows:
    """Returns a row for each of the case's runs, then the recipe's differences and ratios of the measured ones."""
    rows = []
    for planned in case.runs:
        rows += _sampled(planned) if recipe.samples else _audited(planned, recipe.figures)
    measured = {row.name: row for row in rows if row.measured}
    published = dict(recipe.published.get(case.published or "", {}))
    kinds = [(recipe.differences, "less", difference, sub), (recipe.ratios, "over", ratio, truediv)]
    for pairs, word, estimate, operator in kinds:
        for first, second in filter(set(measured).issuperset, pairs):
            name, one, other = f"{first} {word} {second}", measured[first], measured[second]
            figures = {key: estimate(one.values[key], other.values[key], one.confidence) for key in recipe.figures}
            rows.append(TableRow(name, figures))
            top, bottom = published.get(first, {}), published.get(second, {})
            published[name] = {key: round(operator(top[key], bottom[key]), 2) for key in top if bottom.get(key)}
    return CaseRows(case, rows, published)


def write_table(recipe: Recipe, results: Sequence[CaseRows], out: Path) -> str:
    """Writes `table.md`, `table.csv` and `table.tex`, and gives the first."""
    columns = recipe.figures or _TABLE_ONE
    text = markdown(recipe.recipe, [_section(result, columns) for result in results])
    rows = [{"case": result.case.name, **row} for result in results for row in _wide(result, columns).rows]
    latex = export(Table(("case", "row", "source", "documents", *columns), rows), "latex")
    write_files(out, {"table.md": text, "table.csv": export(_long(results, columns), "csv"), "table.tex": latex})
    return text


def _audited(planned: PlannedRun, figures: Sequence[str]) -> list[TableRow]:
    if not (planned.folder / INFO_FILE).is_file():
        return [TableRow(name) for name in planned.rows.values()]
    run = ScoredRun(read_run(planned.folder))
    return [_table_row(run, explainer, name, figures) for explainer, name in planned.rows.items()]


def _table_row(run: ScoredRun, explainer: str, name: str, figures: Sequence[str]) -> TableRow:
    records, corruption = run.records.get(explainer, []), run.info.model.verdict_corruption
    values: dict[str, ByDocument] = {}
    estimates, confidence = {}, run.thresholds.confidence
    for figure in figures:
        found = {record.row: measure(record, figure, corruption) for record in records}
        values[figure] = {row: value for row, value in found.items() if value is not None}
        estimates[figure] = mean_interval(list(values[figure].values()), confidence, range_in(run, figure))
    attacked = not ATTACK_RANGES.keys().isdisjoint(figures)
    lost = Counter(filter(None, (record.reason or (record.attack_reason if attacked else None) for record in records)))
    lost["not run yet"] = run.info.data.chosen - len(records)
    return TableRow(name, estimates, +lost, _setup(run.info.model, run.info.data), None, values, confidence)


def _sampled(planned: PlannedRun) -> list[TableRow]:
    if not (planned.folder / STUDY_FILE).is_file():
        return [TableRow(planned.name)]
    study = read_study(planned.folder)
    lost = study.skipped + Counter({"not run yet": study.info.data.chosen - len(study.agreements)})
    setup = _setup(study.info.model, study.info.data)
    return [TableRow(planned.name, study.table_one(), lost, setup, agreement_table(study))]


def _setup(model: ModelInfo, data: DataInfo) -> str:
    return f"Model: {model.name}. {data.description}"


def _section(result: CaseRows, columns: Sequence[str]) -> PageSection:
    setups = dict.fromkeys(row.setup for row in result.rows if row.setup)
    if not setups:
        return PageSection(result.case.name, ["Missing: this case has not been run."])
    parts: list[str | Table] = [*setups, *([f"Paper: {result.case.published}."] if result.published else [])]
    parts.append(_wide(result, columns))
    losses: dict[str, list[str]] = {}
    for row in result.rows:
        if row.lost:
            losses.setdefault("; ".join(f"{reason} ({n})" for reason, n in row.lost.items()), []).append(row.name)
    parts += [f"Documents without a figure for {', '.join(names)}: {loss}." for loss, names in losses.items()]
    return PageSection(result.case.name, [*parts, *(row.detail for row in result.rows if row.detail)])


def _wide(result: CaseRows, columns: Sequence[str]) -> Table:
    rows: list[dict[str, Cell]] = []
    for row in result.rows:
        ours = {figure: readable(estimate) for figure, estimate in row.figures.items()}
        rows.append({"row": row.name, "source": "ours", "documents": row.documents, **ours})
        if theirs := result.published.get(row.name):
            shown = {figure: max(f"{value:.2f}", f"{value:g}", key=len) for figure, value in theirs.items()}
            rows.append({"row": row.name, "source": "paper", **shown})
    return Table(("row", *(["source"] if result.published else []), "documents", *columns), rows)


def _long(results: Sequence[CaseRows], columns: Sequence[str]) -> Table:
    rows: list[dict[str, Cell]] = []
    for result in results:
        for row in result.rows:
            for figure in columns:
                ours, paper = row.figures.get(figure), result.published.get(row.name, {}).get(figure)
                place = {"case": result.case.name, "row": row.name, "figure": figure}
                rows.append({**place, "documents": ours.n if ours else 0, **dict(ours or {}), "paper": paper})
    return Table(("case", "row", "figure", "documents", "mean", "low", "high", "paper"), rows)
