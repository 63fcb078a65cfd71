"""A recipe's table from its run folders alone: our figures with their intervals, beside the published ones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from auditkit.metrics.intervals import Estimate
from auditkit.records.folder import INFO_FILE, read_run
from auditkit.records.schema import DataInfo, ModelInfo
from auditkit.report.tables import Cell, Table, export
from auditkit.settings.recipe import Recipe
from auditkit.studies.agreement import STUDY_FILE, read_study
from auditkit.studies.findings import agreement_table
from auditkit.studies.measures import ATTACK_RANGES, measure, range_in
from auditkit.studies.recipes import Job, PlannedCase
from auditkit.studies.writing import Section, markdown, readable, write_files
from auditkit.verdict.scores import ScoredRun

_TABLE_ONE = ("mean", "median", "min")


@dataclass(frozen=True)
class Line:
    """A row of the table. Without figures it was not run."""

    name: str
    figures: Mapping[str, Estimate | None] = field(default_factory=dict)
    # Documents that the figures leave out, by reason.
    lost: Mapping[str, int] = field(default_factory=dict)
    setup: str | None = None
    # For a study of the sample count: the agreement at each count.
    detail: Table | None = None

    @property
    def measured(self) -> bool:
        return any(self.figures.values())

    @property
    def documents(self) -> str:
        sizes = [each.n for each in self.figures.values() if each]
        return "missing" if not sizes else " to ".join(map(str, sorted({min(sizes), max(sizes)})))


@dataclass(frozen=True)
class Block:
    """The rows of one case."""

    case: PlannedCase
    lines: list[Line]
    published: Mapping[str, Mapping[str, float]]


def read_blocks(recipe: Recipe, cases: Sequence[PlannedCase]) -> list[Block]:
    return [
        Block(
            case,
            [
                line
                for job in case.jobs
                for line in (_sampled(job) if recipe.samples else _audited(job, recipe.figures))
            ],
            recipe.published.get(case.published or "", {}),
        )
        for case in cases
    ]


def write_table(recipe: Recipe, blocks: Sequence[Block], out: Path) -> str:
    """Writes `table.md`, `table.csv` and `table.tex`, and gives the first."""
    columns = recipe.figures or _TABLE_ONE
    text = markdown(recipe.recipe, [_section(block, columns) for block in blocks])
    rows = [{"case": block.case.name, **row} for block in blocks for row in _wide(block, columns).rows]
    latex = export(Table(("case", "row", "source", "documents", *columns), rows), "latex")
    write_files(out, {"table.md": text, "table.csv": export(_long(blocks, columns), "csv"), "table.tex": latex})
    return text


def _audited(job: Job, figures: Sequence[str]) -> list[Line]:
    if not (job.folder / INFO_FILE).is_file():
        return [Line(name) for name in job.rows.values()]
    run = ScoredRun(read_run(job.folder))
    return [_line(run, explainer, name, figures) for explainer, name in job.rows.items()]


def _line(run: ScoredRun, explainer: str, name: str, figures: Sequence[str]) -> Line:
    records, corruption = run.records.get(explainer, []), run.info.model.verdict_corruption
    values = {figure: [measure(record, figure, corruption) for record in records] for figure in figures}
    estimates = {
        figure: run.bootstrap.mean([value for value in own if value is not None], range_in(run, figure))
        for figure, own in values.items()
    }
    attacked = not ATTACK_RANGES.keys().isdisjoint(figures)
    lost = Counter(filter(None, (record.reason or (record.attack_reason if attacked else None) for record in records)))
    lost["not run yet"] = run.info.data.chosen - len(records)
    return Line(name, estimates, +lost, _setup(run.info.model, run.info.data))


def _sampled(job: Job) -> list[Line]:
    if not (job.folder / STUDY_FILE).is_file():
        return [Line(job.name)]
    study = read_study(job.folder)
    lost = study.skipped + Counter({"not run yet": study.info.data.chosen - len(study.agreements)})
    return [Line(job.name, study.table_one(), lost, _setup(study.info.model, study.info.data), agreement_table(study))]


def _setup(model: ModelInfo, data: DataInfo) -> str:
    return f"Model: {model.name}. {data.description}"


def _section(block: Block, columns: Sequence[str]) -> Section:
    setups = dict.fromkeys(line.setup for line in block.lines if line.setup)
    if not setups:
        return Section(block.case.name, ["Missing: this case has not been run."])
    parts: list[str | Table] = [*setups, *([f"Paper: {block.case.published}."] if block.published else [])]
    parts.append(_wide(block, columns))
    losses: dict[str, list[str]] = {}
    for line in block.lines:
        if line.lost:
            losses.setdefault("; ".join(f"{reason} ({n})" for reason, n in line.lost.items()), []).append(line.name)
    parts += [f"Documents without a figure for {', '.join(names)}: {loss}." for loss, names in losses.items()]
    return Section(block.case.name, [*parts, *(line.detail for line in block.lines if line.detail)])


def _wide(block: Block, columns: Sequence[str]) -> Table:
    rows: list[dict[str, Cell]] = []
    for line in block.lines:
        ours = {figure: readable(estimate) for figure, estimate in line.figures.items()}
        rows.append({"row": line.name, "source": "ours", "documents": line.documents, **ours})
        if theirs := block.published.get(line.name):
            shown = {figure: max(f"{value:.2f}", f"{value:g}", key=len) for figure, value in theirs.items()}
            rows.append({"row": line.name, "source": "paper", **shown})
    return Table(("row", *(["source"] if block.published else []), "documents", *columns), rows)


def _long(blocks: Sequence[Block], columns: Sequence[str]) -> Table:
    rows: list[dict[str, Cell]] = []
    for block in blocks:
        for line in block.lines:
            for figure in columns:
                ours, paper = line.figures.get(figure), block.published.get(line.name, {}).get(figure)
                place = {"case": block.case.name, "row": line.name, "figure": figure}
                rows.append({**place, "documents": ours.n if ours else 0, **dict(ours or {}), "paper": paper})
    return Table(("case", "row", "figure", "documents", "mean", "low", "high", "paper"), rows)
