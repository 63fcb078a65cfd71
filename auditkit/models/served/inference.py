"""The format of Hugging Face's servers: {"inputs": […]} in, a list of {"label", "score"} for each text out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from auditkit.document import Text
from auditkit.errors import InputError
from auditkit.models.served.client import BadAnswer, ServerError
from auditkit.settings.model import ModelSettings

Scores = dict[str, float]
# Sends texts in a format, and gives what the format reads for each.
Ask = Callable[[Any, Sequence[Text]], list[Any]]

_EXPECTED = 'one list of {"label", "score"} for each text'
# How servers refuse a request that they cannot read, and text-embeddings-inference an empty text.
_UNREADABLE = {400, 413, 422}
# Also what the base URL of an OpenAI-compatible server answers.
_ELSEWHERE = {404, 405}


@dataclass(frozen=True)
class InferenceFormat:
    settings: ModelSettings
    # [[text], …], as text-embeddings-inference wants a batch.
    nested: bool = False
    # A server that runs a transformers pipeline gives only the best label, unless it is asked for all.
    ask_for_all: bool = False
    # What is sent for the empty text.
    blank: str = ""

    def body(self, texts: Sequence[Text]) -> dict[str, Any]:
        extra: dict[str, Any] = self.settings.body or {}
        parameters = {"parameters": {"top_k": None, **extra.get("parameters", {})}} if self.ask_for_all else {}
        return {**extra, **parameters, "inputs": [self._input(text) for text in texts]}

    def _input(self, text: Text) -> Any:
        fields = [text] if isinstance(text, str) else list(text)
        fields = fields if any(fields) else [self.blank] * len(fields)
        if self.nested:
            return fields
        return fields[0] if isinstance(text, str) else {"text": fields[0], "text_pair": fields[1]}

    def read(self, answer: Any, count: int) -> list[Scores]:
        try:
            return [_scores_in(row) for row, _ in zip(answer, range(count), strict=True)]
        except (LookupError, TypeError, ValueError):
            raise BadAnswer(_EXPECTED, answer) from None


def _scores_in(row: Any) -> Scores:
    """Reads a list of {"label", "score"}, or a zero-shot pipeline's "labels" and "scores"."""
    if isinstance(row, dict):
        pairs = list(zip(row["labels"], row["scores"], strict=True))
    else:
        pairs = [(each["label"], each["score"]) for each in row]
    scores = {str(label): float(score) for label, score in pairs}
    # A label twice in one list means the best label of each text, which some servers send.
    if not scores or len(scores) < len(pairs):
        raise ValueError("not a score for each label")
    return scores


def find_inference_format(ask: Ask, probes: list[Text], settings: ModelSettings) -> tuple[Any, list[Any], list[str]]:
    """Gives the first way of asking that gets every label's score, the answers to the probes, and notices."""
    plain, nested = InferenceFormat(settings), InferenceFormat(settings, nested=True)
    ways = [plain, replace(plain, ask_for_all=True), nested]
    if not isinstance(probes[0], str):
        # A pair is a list in this format. Only a pipeline wants another spelling.
        ways = [nested, replace(nested, ask_for_all=True), *ways[:2]]
    rows: list[Scores] = []
    errors = []
    for way in ways:
        if rows and not way.ask_for_all:
            break
        try:
            found, rows = _try(ask, way, probes)
        except ServerError as error:
            if not rows and not isinstance(error, BadAnswer) and error.status not in _UNREADABLE | _ELSEWHERE:
                raise
            errors.append(str(error).rstrip(".") + ".")
            continue
        if all(len(row) > 1 and row.keys() == rows[0].keys() and abs(sum(row.values()) - 1) < 1e-3 for row in rows):
            break
        # Either the labels are independent, or some are missing. Asking for all of them tells.
    if not rows:
        raise InputError(
            f'{" ".join(dict.fromkeys(errors))} The URL must take {{"inputs": […]}} and answer with {_EXPECTED}. '
            "For an OpenAI-compatible server, set model.prompt."
        )
    notices = ["The model's server refuses the empty text, so it gets one space in its place."] if found.blank else []
    if settings.classes is None and len(rows[0]) > 1 and not all(label[-1:].isdecimal() for label in rows[0]):
        notices.append(
            "The model's classes were numbered in alphabetical order, since a server does not tell its own. If "
            "the data's labels are numbers, give their order in model.classes."
        )
    return found, rows, notices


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
