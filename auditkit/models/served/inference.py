"""A classifier on a Hugging Face server: {"inputs": […]} in, a list of {"label", "score"} for each text out."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from auditkit.document import Document, Text
from auditkit.errors import InputError
from auditkit.models.answers import Scores, scores_in
from auditkit.models.base import Given
from auditkit.models.cutting import Cut
from auditkit.models.served.client import BadAnswer, Client, ServerError
from auditkit.models.served.model import ServedModel
from auditkit.models.served.window import Window

_EXPECTED = 'one list of {"label", "score"} for each text'
# How servers refuse a request that they cannot read, and text-embeddings-inference an empty text.
_UNREADABLE = {400, 413, 422}
# Also what the base URL of an OpenAI-compatible server answers.
_ELSEWHERE = {404, 405}
# About how far half precision moves a probability when requests are batched in another way.
_NOISE = 1e-3


class _Way(NamedTuple):
    """One way to write a request."""

    # [[text], …], as text-embeddings-inference wants a batch.
    nested: bool = False
    # A server that runs a transformers pipeline gives only the best label, unless it is asked for all.
    ask_for_all: bool = False
    # What is sent for the empty text.
    blank: str = ""

    def input(self, text: Text) -> Any:
        fields = [text] if isinstance(text, str) else list(text)
        fields = fields if any(fields) else [self.blank] * len(fields)
        if self.nested:
            return fields
        return fields[0] if isinstance(text, str) else {"text": fields[0], "text_pair": fields[1]}


_WAYS = [_Way(), _Way(ask_for_all=True), _Way(nested=True)]
# A pair is a list in this format. Only a pipeline wants another spelling.
_WAYS_FOR_PAIRS = [_Way(nested=True), _Way(nested=True, ask_for_all=True), *_WAYS[:2]]


class InferenceModel(ServedModel):
    def __init__(self, given: Given, client: Client) -> None:
        super().__init__(given, client)
        self._window = Window(noise=0 if self.deterministic else _NOISE)

    def fit(self, document: Document) -> Document:
        """Cuts the document to model.max_tokens, and further if the server's answers show that it reads less."""
        part = self._window.fit(super().fit(document), self.run)
        if self._window.keeps_end != self.cut.keeps_end:
            self.cut = Cut(self.cut.tokens, self._window.keeps_end)
            return self.fit(document)
        return part

    def _predict(self, texts: list[Text], way: _Way | None = None) -> list[Scores]:
        return self._ask(texts, partial(self._body, way or self._way), _read)

    def _body(self, way: _Way, texts: Sequence[Text]) -> dict[str, Any]:
        extra: dict[str, Any] = self.settings.body or {}
        parameters = {"parameters": {"top_k": None, **extra.get("parameters", {})}} if way.ask_for_all else {}
        return {**extra, **parameters, "inputs": list(map(way.input, texts))}

    def _probe(self, texts: list[Text]) -> list[Scores]:
        """Keeps the first way of asking that gets every label's score. Its answers are the probe's first round."""
        rows: list[Scores] = []
        errors = []
        for way in _WAYS_FOR_PAIRS if self.pairs else _WAYS:
            if rows and not way.ask_for_all:
                break
            try:
                self._way, rows = self._try(way, texts)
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
        if self._way.blank:
            self.notices.append("The model's server refuses the empty text, so it gets one space in its place.")
        if self.settings.classes is None and len(rows[0]) > 1 and not all(each[-1:].isdecimal() for each in rows[0]):
            self.notices.append(
                "The model's classes were numbered in alphabetical order, since a server does not tell its own. If "
                "the data's labels are numbers, give their order in model.classes."
            )
        return rows + self._predict(texts)

    def _try(self, way: _Way, probes: list[Text]) -> tuple[_Way, list[Scores]]:
        """The last two probes go alone: a server may read two bare strings as one pair, and the last is empty."""
        rows = self._predict(probes[:-2], way)
        try:
            return way, rows + self._predict(probes[-2:], way)
        except ServerError as error:
            if error.status not in _UNREADABLE:
                raise
        way = way._replace(blank=" ")
        return way, rows + self._predict(probes[-2:], way)


def _read(answer: Any, count: int) -> list[Scores]:
    """Gives the scores of each of so many texts, or raises BadAnswer."""
    replies = answer if isinstance(answer, list) else []
    with suppress(TypeError, ValueError):
        rows = [Scores({label: float(score) for label, score in scores_in(reply).items()}) for reply in replies]
        # A label twice in one list means the best label of each text, which some servers send.
        repeats = any(isinstance(each, list) and len(each) > len(row) for each, row in zip(replies, rows, strict=True))
        if len(rows) == count and all(rows) and not repeats:
            return rows
    raise BadAnswer(_EXPECTED, answer)
