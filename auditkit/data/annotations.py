"""Exports of annotation tools, whose answers lie nested in each row. Each question becomes a column."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from auditkit.data import limits
from auditkit.data.cells import REJECTED, unpacked, vote
from auditkit.data.rationales import QUOTE, are_spans
from auditkit.data.table import Cells, InputTable

# For each question, one answer an annotator: a label, a list of labels, or a list of spans.
Answers = Mapping[str, Sequence[object]]
Row = Mapping[str, Any]


class _Tool(NamedTuple):
    # The columns that hold the answers, if the table's are this tool's.
    columns: Callable[[Sequence[str]], Sequence[str]]
    answers: Callable[[Row], Answers]


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _label_studio(row: Row) -> Answers:
    """The full JSON export. A model's `predictions` are no answers, and a ground truth outweighs the others."""
    done = _objects(row.get("annotations") or row.get("completions"))
    done = [each for each in done if not (each.get("was_cancelled") or each.get("skipped"))]
    answers: defaultdict[str, list[object]] = defaultdict(list)
    for annotation in [each for each in done if each.get("ground_truth")] or done:
        own: defaultdict[str, list[object]] = defaultdict(list)
        results = [each for each in _objects(annotation.get("result")) if isinstance(each.get("value"), dict)]
        for result in results:
            value = result["value"]
            kind = next((kind for kind in ("labels", "choices", "taxonomy", "rating") if kind in value), None)
            name = str(result.get("from_name", kind))
            if kind == "labels" and "start" in value:
                own[name].append({"start": value["start"], "end": value.get("end"), QUOTE: value.get("text")})
            # A choice with a start is about that span, and not about the text.
            elif kind in ("choices", "taxonomy", "rating") and "start" not in value:
                chosen = value.get(kind) if isinstance(value.get(kind), list) else [value.get(kind)]
                own[name] += [each[-1] if isinstance(each, list) and each else each for each in chosen]
        for name, answer in own.items():
            answers[name].append(answer)
    return answers


def _label_studio_stored(row: Row) -> Answers:
    """As it syncs to cloud storage: an annotation with its task inside."""
    return _label_studio({"annotations": [dict(row)]})


def _label_studio_flat(row: Row) -> Answers:
    """JSON-MIN and CSV, whose choices look like any other column."""
    return {name: [cell] for name, cell in row.items() if are_spans(cell)}


def _prodigy(row: Row) -> Answers:
    """`label` is only what was asked. It is the text's label if the answer is "accept"."""
    if row["answer"] == "accept":
        chosen = row["accept"] if isinstance(row.get("accept"), list) else row.get("label")
        return {"label": [chosen], "spans": [row.get("spans")]}
    if row["answer"] in ("reject", "ignore"):
        return {"label": [REJECTED if row["answer"] == "reject" and row.get("label") is not None else None]}
    return {}


def _argilla(row: Row) -> Answers:
    """Records as JSON, flattened for the hub, or as version 1 wrote them. Suggestions and drafts are no answers."""
    nested = row["responses"] if isinstance(row.get("responses"), dict) else row
    given = {name: [each for each in _objects(own) if "value" in each] for name, own in nested.items()}
    for name, values in row.items():
        if name.endswith(".responses") and isinstance(values, list):
            statuses = row.get(f"{name}.status") or [None] * len(values)
            pairs = zip(values, statuses, strict=False)
            given[name.removesuffix(".responses")] = [{"value": value, "status": status} for value, status in pairs]
    answers = {
        name: [each["value"] for each in own if each.get("status") in (None, "submitted")]
        for name, own in given.items()
    }
    return answers | ({"annotation": [row["annotation"]]} if "annotation" in row else {})


def _argilla_columns(names: Sequence[str]) -> list[str]:
    if "annotation_agent" in names or {"fields", "responses"} <= set(names):
        return [name for name in names if name in ("annotation", "responses")]
    return [
        name for name in names if name.endswith((".responses", ".responses.status")) or f"{name}-suggestion" in names
    ]


def _doccano(row: Row) -> Answers:
    """Projects for intents and relations. The others' `label` is read like anyone's."""
    return {name: [cell] for name, cell in row.items() if isinstance(cell, list | dict)}


def _annotators(row: Row) -> Answers:
    """As HateXplain has them: a list of objects with a label, or on the hub an object of lists."""
    own = row["annotators"]
    labels = own.get("label") if isinstance(own, dict) else [each.get("label") for each in _objects(own)]
    return {"annotators.label": labels if isinstance(labels, list) else []}


def _if_all(marks: set[str], *wanted: str) -> Callable[[Sequence[str]], list[str]]:
    return lambda names: [name for name in names if name in wanted or not wanted] if marks <= set(names) else []


_TOOLS = (
    _Tool(_if_all({"data"}, "annotations", "completions"), _label_studio),
    _Tool(_if_all({"task.data", "result"}, "result", "was_cancelled"), _label_studio_stored),
    _Tool(_if_all({"annotator", "annotation_id"}), _label_studio_flat),
    _Tool(_if_all({"answer"}, "answer", "accept", "label", "spans"), _prodigy),
    _Tool(_argilla_columns, _argilla),
    _Tool(_if_all({"cats"}, "cats", "entities"), _doccano),
    _Tool(_if_all({"relations"}, "entities"), _doccano),
    _Tool(_if_all({"annotators"}, "annotators"), _annotators),
)


def with_answers(table: InputTable) -> InputTable:
    """The table as it is, unless it is an export that holds answers."""
    for tool in _TOOLS:
        names = tool.columns(table.columns)
        # Of the data sets with a column "answer", few are Prodigy's.
        if names and (tool.answers is not _prodigy or _is_prodigy(table)) and (found := _questions(table, tool, names)):
            return _extended(table, tool, names, found)
    return table


def _is_prodigy(table: InputTable) -> bool:
    answers = (cells[0] for cells, _ in table.read([table.columns.index("answer")]))
    return all(answer in ("accept", "reject", "ignore", None, "") for answer in answers)


def _answered(table: InputTable, tool: _Tool, names: Sequence[str], wanted: Sequence[int]) -> Iterator[Any]:
    """Each row's wanted cells by position, its answers, and its problem."""
    sources = {name: table.columns.index(name) for name in names}
    positions = sorted({*sources.values(), *wanted})
    for cells, problem in table.read(positions):
        by_position = dict(zip(positions, cells, strict=True))
        yield by_position, tool.answers({name: unpacked(by_position[at]) for name, at in sources.items()}), problem


def _questions(table: InputTable, tool: _Tool, names: Sequence[str]) -> dict[str, bool]:
    """Each question that anyone answered, and whether with spans."""
    questions: dict[str, bool] = {}
    for _, answers, _ in _answered(table, tool, names, ()):
        for name, own in answers.items():
            if any(each not in (None, "", []) for each in own) and len(questions) < limits.COLUMNS:
                questions[name] = questions.get(name, False) or any(map(are_spans, own))
    return questions


def _extended(table: InputTable, tool: _Tool, names: Sequence[str], questions: dict[str, bool]) -> InputTable:
    """A question takes the place of a column of its name."""
    columns = [*table.columns, *(name for name in questions if name not in table.columns)]
    asked = {columns.index(name): name for name in questions}

    def cell(name: str, answers: Answers) -> object:
        own = answers.get(name, ())
        return [each for each in own if are_spans(each)] if questions[name] else vote(own)

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        for cells, answers, problem in _answered(table, tool, names, [at for at in positions if at not in asked]):
            yield [cell(asked[at], answers) if at in asked else cells[at] for at in positions], problem

    return replace(
        table,
        columns=columns,
        read=read,
        choices=[at for at, name in asked.items() if not questions[name]],
        marks=[at for at, name in asked.items() if questions[name]],
    )
