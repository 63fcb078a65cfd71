"""Exports of annotation tools, whose answers lie nested in each row. Each question becomes a column."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from auditkit.data.cells import REJECTED, unpacked, vote
from auditkit.data.rationales import QUOTE, are_spans
from auditkit.data.table import Cells, InputTable

# For each question, one answer an annotator: a label, a list of labels, or a list of spans.
Answers = Mapping[str, Sequence[object]]
Row = Mapping[str, Any]


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _label_studio(row: Row) -> Answers:
    """Reads the full JSON export, and the single annotations in cloud storage. A ground truth outweighs the others."""
    done = _objects(row.get("annotations") or row.get("completions") or [row])
    done = [each for each in done if not (each.get("was_cancelled") or each.get("skipped"))]
    answers: defaultdict[str, list[object]] = defaultdict(list)
    for annotation in [each for each in done if each.get("ground_truth")] or done:
        own: defaultdict[str, list[object]] = defaultdict(list)
        for result in _objects(annotation.get("result")):
            name = str(result.get("from_name", result.get("type")))
            match result.get("value"):
                case {"labels": _, "start": start, "end": end, **value}:
                    own[name].append({"start": start, "end": end, QUOTE: value.get("text")})
                case {"start": _}:
                    pass  # This choice is about a span, and not about the text.
                case {"choices": chosen} | {"taxonomy": chosen} | {"rating": chosen}:
                    chosen = chosen if isinstance(chosen, list) else [chosen]
                    own[name] += [each[-1] if isinstance(each, list) and each else each for each in chosen]
        for name, answer in own.items():
            answers[name].append(answer)
    return answers


def _label_studio_flat(row: Row) -> Answers:
    """Reads the spans in JSON-MIN and CSV, whose choices look like any other column."""
    return {name: [cell] for name, cell in row.items() if are_spans(cell)}


def _prodigy(row: Row) -> Answers:
    """`label` is only what was asked. It is the text's label if the answer is "accept"."""
    if row["answer"] == "accept":
        chosen = row["accept"] if isinstance(row.get("accept"), list) else row.get("label")
        return {"label": [chosen], "spans": [row.get("spans")]}
    return {"label": [REJECTED]} if row["answer"] == "reject" and row.get("label") is not None else {}


def _argilla(row: Row) -> Answers:
    """Reads records as JSON, flattened for the hub, or as version 1 wrote them. Drafts are no answers."""
    nested = row["responses"] if isinstance(row.get("responses"), dict) else row
    given = {name: [each for each in _objects(own) if "value" in each] for name, own in nested.items()}
    for name, values in row.items():
        if name.endswith(".responses") and isinstance(values, list):
            pairs = zip(values, row.get(f"{name}.status") or [None] * len(values), strict=False)
            given[name.removesuffix(".responses")] = [{"value": value, "status": status} for value, status in pairs]
    answers = {"annotation": [row.get("annotation")]}
    for name, own in given.items():
        answers.setdefault(name, [each["value"] for each in own if each.get("status") in (None, "submitted")])
    return answers


def _doccano(row: Row) -> Answers:
    """Reads projects for intents and relations. The others' `label` is read like anyone's."""
    return {name: [row[name]] for name in ("cats", "entities") if isinstance(row.get(name), list | dict)}


def _annotators(row: Row) -> Answers:
    """Reads HateXplain's list of objects with a label, which on the hub is an object of lists."""
    own = row["annotators"]
    labels = own.get("label") if isinstance(own, dict) else [each.get("label") for each in _objects(own)]
    return {"annotators.label": labels if isinstance(labels, list) else []}


# Each tool's reader, and the sets of columns by which its exports are known.
_TOOLS: dict[Callable[[Row], Answers], list[set[str]]] = {
    _label_studio: [{"data", "annotations"}, {"data", "completions"}, {"task.data", "result"}],
    _label_studio_flat: [{"annotator", "annotation_id"}],
    _prodigy: [{"answer", "label"}, {"answer", "accept"}, {"answer", "spans"}],
    _argilla: [{"fields", "responses"}, {"annotation_agent"}, {".responses"}, {"-suggestion"}],
    _doccano: [{"cats"}, {"relations", "entities"}],
    _annotators: [{"annotators"}],
}


def with_answers(table: InputTable) -> InputTable:
    """Adds a column for each question that anyone answered, if the table is an annotation tool's export."""
    endings = {ending for ending in (".responses", "-suggestion") for name in table.columns if name.endswith(ending)}
    for tool, marks in _TOOLS.items():
        if any(mark <= endings.union(table.columns) for mark in marks):
            has_spans: dict[str, bool] = {}
            for _, answers in _answered(table, tool):
                for name, own in answers.items():
                    if any(each not in (None, "", []) for each in own):
                        has_spans[name] = has_spans.get(name) or any(map(are_spans, own))
            if has_spans:
                return _extended(table, tool, has_spans)
    return table


def _answered(table: InputTable, tool: Callable[[Row], Answers]) -> Iterator[tuple[Cells, Answers]]:
    for cells, problem in table.read(range(len(table.columns))):
        yield (cells, problem), tool(dict(zip(table.columns, map(unpacked, cells), strict=True)))


def _extended(table: InputTable, tool: Callable[[Row], Answers], has_spans: dict[str, bool]) -> InputTable:
    """A question takes the place of a column of its name. Its cell holds each annotator's spans, or their vote."""
    columns = [*table.columns, *(name for name in has_spans if name not in table.columns)]

    def read(positions: Sequence[int]) -> Iterator[Cells]:
        for (cells, problem), answers in _answered(table, tool):
            row = dict(enumerate(cells))
            for name, spans in has_spans.items():
                own = answers.get(name, ())
                row[columns.index(name)] = list(filter(are_spans, own)) if spans else vote(own)
            yield [row[at] for at in positions], problem

    choices = [columns.index(name) for name, spans in has_spans.items() if not spans]
    marks = [columns.index(name) for name, spans in has_spans.items() if spans]
    return replace(table, columns=columns, read=read, choices=choices, marks=marks)
