"""The format of Hugging Face's servers: {"inputs": […]} in, a list of {"label", "score"} for each text out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.served.client import BadAnswer, ServerError

Scores = dict[str, float]

_EXPECTED = 'one list of {"label", "score"} for each text'
# How servers refuse a request that they cannot read, and text-embeddings-inference an empty text.
_UNREADABLE = {400, 413, 422}
# Also what the base URL of an OpenAI-compatible server answers.
_ELSEWHERE = {404, 405}


class _Score(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    label: str
    score: float


class _ZeroShot(BaseModel):
    labels: list[str]
    scores: list[float]


_ANSWER: TypeAdapter[list[list[_Score] | _ZeroShot]] = TypeAdapter(list[list[_Score] | _ZeroShot])


@dataclass(frozen=True)
class InferenceFormat:
    extra: Mapping[str, Any] = field(default_factory=dict)
    # [[text], …], as text-embeddings-inference wants a batch.
    nested: bool = False
    # A server that runs a transformers pipeline gives only the best label, unless it is asked for all.
    ask_for_all: bool = False
    # What is sent for the empty text.
    blank: str = ""

    def body(self, texts: Sequence[Text]) -> dict[str, Any]:
        parameters = {"parameters": {"top_k": None, **self.extra.get("parameters", {})}} if self.ask_for_all else {}
        return {**self.extra, **parameters, "inputs": [self._input(text) for text in texts]}

    def _input(self, text: Text) -> Any:
        fields = [text] if isinstance(text, str) else list(text)
        fields = fields if any(fields) else [self.blank] * len(fields)
        if self.nested:
            return fields
        return fields[0] if isinstance(text, str) else {"text": fields[0], "text_pair": fields[1]}

    def read(self, answer: Any, count: int) -> list[Scores]:
        try:
            lists = list(map(_pairs, _ANSWER.validate_python(answer)))
        except ValueError:
            raise BadAnswer(_EXPECTED, answer) from None
        rows = list(map(dict, lists))
        # A label twice in one list means the best label of each text, which some servers send.
        if len(rows) != count or not all(rows) or list(map(len, rows)) != list(map(len, lists)):
            raise BadAnswer(_EXPECTED, answer)
        return rows


def _pairs(scores: list[_Score] | _ZeroShot) -> list[tuple[str, float]]:
    if isinstance(scores, _ZeroShot):
        return list(zip(scores.labels, scores.scores, strict=True))
    return [(each.label, each.score) for each in scores]


Ask = Callable[[InferenceFormat, Sequence[Text]], list[Scores]]


def find_format(ask: Ask, probes: Sequence[Text], extra: Mapping[str, Any]) -> tuple[InferenceFormat, list[Scores]]:
    """The first way of asking to which the server gives every label's score, and its answers to the probes."""
    plain = InferenceFormat(extra)
    ways = [plain, replace(plain, ask_for_all=True), replace(plain, nested=True)]
    found, errors = None, []
    # A pair is a list in this format. Only a pipeline wants another spelling.
    for way in ways if isinstance(probes[0], str) else [ways[2], replace(ways[2], ask_for_all=True), *ways[:2]]:
        if found and not way.ask_for_all:
            break
        try:
            way, rows = _try(ask, way, probes)
        except ServerError as error:
            if not found and not isinstance(error, BadAnswer) and error.status not in _UNREADABLE | _ELSEWHERE:
                raise
            errors.append(str(error))
            continue
        if all(len(row) > 1 and row.keys() == rows[0].keys() and abs(sum(row.values()) - 1) < 1e-3 for row in rows):
            return way, rows
        # Either the labels are independent, or some are missing. Asking for all of them tells.
        found = way, rows
    if found:
        return found
    raise InputError(
        f'{" ".join(each.rstrip(".") + "." for each in dict.fromkeys(errors))} The URL must take {{"inputs": […]}} '
        f"and answer with {_EXPECTED}. For an OpenAI-compatible server, set model.prompt."
    )


def _try(ask: Ask, way: InferenceFormat, probes: Sequence[Text]) -> tuple[InferenceFormat, list[Scores]]:
    """The last two probes go alone: a server may read two bare strings as one pair, and the last is empty."""
    rows = ask(way, probes[:-2])
    try:
        return way, rows + ask(way, probes[-2:])
    except ServerError as error:
        if error.status not in _UNREADABLE:
            raise
    way = replace(way, blank=" ")
    return way, rows + ask(way, probes[-2:])
