"""The adapter: it cuts what the gate asks for into requests, and has several under way at once."""

import copy
import hashlib
import operator
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from typing import Any

from auditkit import reasons
from auditkit.document import Document, Text
from auditkit.errors import KEY_VARIABLE, InputError, Skip, without_key
from auditkit.models.calls import Caller
from auditkit.models.cutting import Cut
from auditkit.models.function import FunctionModel, probe_texts
from auditkit.models.labels import fields_of
from auditkit.models.served.chat import REFUSED, ChanceFormat, ReplyFormat, find_chat_format
from auditkit.models.served.client import Client, ServerError
from auditkit.models.served.inference import InferenceFormat, find_inference_format
from auditkit.models.served.window import Window
from auditkit.settings.model import REQUEST_TEXTS, ModelSettings

Format = InferenceFormat | ChanceFormat | ReplyFormat
# Runs a function that sends requests, and gives its result.
WaitFor = Callable[[Callable[[], Any]], Any]

# About how far half precision moves a probability when requests are batched in another way.
_NOISE = 1e-3


class ServedModel(FunctionModel):
    served = True
    _format: Format

    def __init__(self, url: str, settings: ModelSettings, *, pairs: bool, timeout: float | None) -> None:
        if without_key(str(settings.body)) != str(settings.body):
            raise InputError(f"model.body holds the key in {KEY_VARIABLE}, which the run folder would record.")
        self._client = Client(url, settings, timeout)
        self.caller = Caller(settings.max_inputs, settings.retries)
        self._answered: list[Text] = []
        self._wait_for: WaitFor = operator.call
        path, probes = self._client.url.path.rstrip("/"), probe_texts(pairs)
        if settings.prompt is None and settings.output != "labels" and not path.endswith("/completions"):
            self._request_size = settings.batch_size or REQUEST_TEXTS
            self._format, rows, notices = find_inference_format(self._ask, probes, settings)
        else:
            if not path.endswith("/completions"):
                # The base URL, as OpenAI's own clients take it.
                path = f"{path or '/v1'}/chat/completions"
                self._client.url = self._client.url.copy_with(path=path)
            self._request_size, bare = 1, not path.endswith("/chat/completions")
            self._format, rows, notices = find_chat_format(self._ask, probes, settings, bare)
        # These answers serve as the first probe, so that finding the format costs no further inputs.
        self._first_probe = self._as_answer(rows)
        whole = settings.model_copy(update={"batch_size": None})
        super().__init__(self._predict, url, whole, pairs=pairs, caller=self.caller)
        self.batch_size, self.probes = None, self.take_answered()
        self.notices += notices
        self._window = Window(noise=0 if self.deterministic else _NOISE)
        if not self.deterministic:
            # Its answers cannot stand for it, and `compare` must still tell two such models apart.
            asked = (url, settings.served_name, settings.system_prompt, settings.prompt, settings.body)
            self.sha256 = hashlib.sha256(ascii(asked).encode()).hexdigest()

    def twin(self, wait_for: WaitFor) -> "ServedModel":
        """Gives a copy for one more gate. It shares the connections and their limit, and counts its own inputs."""
        twin = copy.copy(self)
        twin.function, twin.probes, twin._answered, twin._wait_for = twin._predict, [], [], wait_for
        return twin

    def fit(self, document: Document) -> Document:
        """Cuts the document to model.max_tokens, and further if a classifier's answers show that it reads less."""
        part = super().fit(document)
        if isinstance(self._format, InferenceFormat):
            part = self._window.fit(part, self.run)
        if self._window.keeps_end != self.cut.keeps_end:
            self.cut = Cut(self.cut.tokens, self._window.keeps_end)
            return self.fit(document)
        return part

    def quotes(self, text: Text) -> list[str]:
        """Gives the model's own quotes. A reply without a list of them is asked for once more."""
        if not isinstance(self._format, ReplyFormat):
            raise InputError("The model was loaded to give scores. For its quotes, set model.output=labels.")
        for _ in range(2):
            [reply] = self._ask(replace(self._format, wants_quotes=True), [text])
            fields = fields_of(reply)
            # The user's own prompt may call the list something else.
            lists = [value for value in fields.values() if isinstance(value, list)]
            quotes = fields.get("quotes", lists[0] if len(lists) == 1 else None)
            if isinstance(quotes, list) and all(isinstance(each, str) for each in quotes):
                return quotes
        raise Skip(reasons.NO_QUOTES.filled(reply=reply))

    def expected_tokens(self, text: Text, *, with_quotes: bool) -> int:
        """Gives about as many tokens as a call will take if the model writes its replies, and else 0."""
        return self._format.expected_tokens(text, with_quotes) if isinstance(self._format, ReplyFormat) else 0

    def take_answered(self) -> list[Text]:
        """Gives the inputs that reached the model since the last call. One that was turned away or lost did not."""
        answered, self._answered = self._answered, []
        return answered

    def _call_probe(self, batch: list[Text]) -> Any:
        first, self._first_probe = self._first_probe, []
        return first or self._predict(batch)

    def _predict(self, texts: list[Text]) -> list[Any]:
        return self._as_answer(self._ask(self._format, texts))

    def _as_answer(self, rows: list[Any]) -> list[Any]:
        """Gives the rows in a form that a function may return, in which even a class called "label" is unambiguous."""
        if isinstance(self._format, ChanceFormat):
            rows = list(map(self._format.scores, rows))
        return [row if isinstance(row, str) else {"labels": list(row), "scores": list(row.values())} for row in rows]

    def _ask(self, form: Format, texts: Sequence[Text]) -> list[Any]:
        """Sends the texts in several requests at once, and gives the answer to each text."""
        size, ended, errors = self._request_size, threading.Event(), []
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]

        def send(batch: Sequence[Text]) -> Sequence[Any]:
            try:
                return self._request(form, batch, ended)
            except Exception as error:
                # The first failure ends the waits, and the requests that have not begun.
                errors.append(error)
                ended.set()
                return []

        def send_all() -> list[Sequence[Any]]:
            if len(batches) <= 1:
                return list(map(send, batches))
            # Unlike an executor's threads, this pool's do not keep Python from exiting after Ctrl-C.
            with ThreadPool(min(self._client.connections, len(batches))) as pool:
                return pool.map(send, batches, chunksize=1)

        try:
            parts = self._wait_for(send_all)
        finally:
            ended.set()
        if errors:
            raise errors[0]
        return [row for part in parts for row in part]

    def _request(self, form: Format, batch: Sequence[Text], ended: threading.Event) -> Sequence[Any]:
        """Sends one batch, with retries until `ended` is set. One that is too large for the server goes in halves."""

        def wait(seconds: float) -> None:
            if ended.wait(seconds):
                raise CancelledError

        def send() -> Any:
            with self._client.turn:
                wait(0)
                return self._client.post(form.body(batch))

        wait(0)
        try:
            answer = self.caller.call(send, len(batch), wait)
            self._answered.extend(batch)
            return form.read(answer, len(batch))
        except ServerError as error:
            too_large = error.status == 413 or (error.status in REFUSED and "batch size" in str(error).lower())
            if not too_large or len(batch) == 1:
                raise
        half = (len(batch) + 1) // 2
        rows = [*self._request(form, batch[:half], ended), *self._request(form, batch[half:], ended)]
        # Only now is it clear that the batch was too large, and not one of its texts too long.
        self._request_size = min(self._request_size, half)
        return rows
