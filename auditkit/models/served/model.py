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
from auditkit.models.served.chat import NOTICE, ChatFormat, Prompt, first_tokens
from auditkit.models.served.client import BadAnswer, Client, ServerError
from auditkit.models.served.inference import InferenceFormat, Scores, find_format
from auditkit.models.served.replies import ADVICE, UNSTRUCTURED, ReplyFormat, quotes_in
from auditkit.models.served.window import Window
from auditkit.settings.model import REQUEST_TEXTS, ModelSettings

Format = InferenceFormat | ChatFormat | ReplyFormat
# A text's scores, or the reply that the model wrote.
Answer = Scores | str
# Runs a function that sends requests, and gives its result.
WaitFor = Callable[[Callable[[], Any]], Any]

# About how far half precision moves a probability when requests are batched in another way.
_NOISE = 1e-3
# The statuses with which a server refuses a request's fields.
_REFUSED = {400, 422}


class ServedModel(FunctionModel):
    served = True

    def __init__(self, url: str, settings: ModelSettings, *, pairs: bool, timeout: float | None) -> None:
        if without_key(str(settings.body)) != str(settings.body):
            raise InputError(f"model.body holds the key in {KEY_VARIABLE}, which the run folder would record.")
        self._client, self._concurrency = Client(url, settings, timeout), settings.concurrency
        self.caller = Caller(settings.max_inputs, settings.retries)
        self._answered: list[Text] = []
        self._format: Format
        self._wait_for: WaitFor = operator.call
        prompted = settings.prompt is not None or settings.output == "labels"
        prompted = prompted or self._client.url.path.rstrip("/").endswith("/completions")
        rows, notices = (self._meet_prompted if prompted else self._meet_classifier)(settings, probe_texts(pairs))
        # These answers serve as the first probe, so that finding the format costs no further inputs.
        self._first_probe = _labelled(rows)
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
            [reply] = self._scores(replace(self._format, wants_quotes=True), [text])
            quotes = quotes_in(reply)
            if quotes is not None:
                return quotes
        raise Skip(reasons.NO_QUOTES.filled(reply=reply))

    def expected_tokens(self, text: Text, *, with_quotes: bool) -> int:
        """Gives about as many tokens as a call will take if the model writes its replies, and else 0."""
        form = self._format
        return replace(form, wants_quotes=with_quotes).expected_tokens(text) if isinstance(form, ReplyFormat) else 0

    def take_answered(self) -> list[Text]:
        """Gives the inputs that reached the model since the last call. One that was turned away or lost did not."""
        answered, self._answered = self._answered, []
        return answered

    def _meet_classifier(self, settings: ModelSettings, probes: list[Text]) -> tuple[Sequence[Answer], list[str]]:
        self._request_size = settings.batch_size or REQUEST_TEXTS
        self._format, rows = find_format(self._scores, probes, settings.body or {})
        notices = []
        if self._format.blank:
            notices.append("The model's server refuses the empty text, so it gets one space in its place.")
        if settings.classes is None and len(rows[0]) > 1 and not all(each[-1:].isdecimal() for each in rows[0]):
            notices.append(
                "The model's classes were numbered in alphabetical order, since a server does not tell its own. If "
                "the data's labels are numbers, give their order in model.classes."
            )
        return rows, notices

    def _meet_prompted(self, settings: ModelSettings, probes: list[Text]) -> tuple[Sequence[Answer], list[str]]:
        path = self._client.url.path.rstrip("/")
        if not path.endswith("/completions"):
            # The base URL, as OpenAI's own clients take it.
            path = f"{path or '/v1'}/chat/completions"
            self._client.url = self._client.url.copy_with(path=path)
        bare, pairs = not path.endswith("/chat/completions"), not isinstance(probes[0], str)
        prompt = Prompt.checked(settings, bare=bare, pairs=pairs)
        self._request_size = 1
        if settings.output == "labels":
            return self._meet_writer(prompt, probes)
        self._format = chat = ChatFormat(prompt)
        try:
            answers = [self._post(chat, [probes[0]], threading.Event())]
            first_tokens(answers[0])
        except BadAnswer:
            return self._meet_writer(prompt, probes)
        except ServerError as error:
            if error.status not in _REFUSED:
                raise
            if "max_tokens" not in str(error) and not self._lists_two_tokens(chat, probes[0]):
                return self._meet_writer(prompt, probes)
            raise InputError(f"{str(error).rstrip('.')}. {chat.advice(str(error))}") from error
        answers += [self._post(chat, [text], threading.Event()) for text in probes[1:]]
        chat.check_answers(answers)
        return [row for answer in answers for row in chat.read(answer, 1)], [NOTICE]

    def _lists_two_tokens(self, chat: ChatFormat, text: Text) -> bool:
        """Tells a server that lists fewer log-probabilities than we ask for from one that has none."""
        try:
            self.caller.call(lambda: self._client.post(chat.body([text]) | {chat.field: 2}), 1)
        except ServerError:
            return False
        return True

    def _meet_writer(self, prompt: Prompt, probes: list[Text]) -> tuple[Sequence[Answer], list[str]]:
        """Asks for replies that follow a JSON schema, and if the server refuses that, for plain ones."""
        for structured in (False,) if prompt.bare else (True, False):
            self._format = ReplyFormat(prompt, structured)
            try:
                return self._scores(self._format, probes), [] if structured or prompt.bare else [UNSTRUCTURED]
            except ServerError as error:
                # Older builds of llama.cpp refuse a schema with 500.
                if error.status not in _REFUSED and "response_format" not in str(error):
                    raise
                refusal = error
        raise InputError(f"{str(refusal).rstrip('.')}. {ADVICE}") from refusal

    def _call_probe(self, batch: list[Text]) -> Any:
        first, self._first_probe = self._first_probe, []
        return first or self._predict(batch)

    def _predict(self, texts: list[Text]) -> list[Any]:
        return _labelled(self._scores(self._format, texts))

    def _scores(self, form: Format, texts: Sequence[Text]) -> list[Any]:
        size, ended, errors = self._request_size, threading.Event(), []
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]

        def send(batch: Sequence[Text]) -> Sequence[Answer]:
            try:
                return self._request(form, batch, ended)
            except Exception as error:
                # The first failure ends the waits, and the requests that have not begun.
                errors.append(error)
                ended.set()
                return []

        def send_all() -> list[Sequence[Answer]]:
            if len(batches) == 1 or self._concurrency == 1:
                return list(map(send, batches))
            # Unlike an executor's threads, this pool's do not keep Python from exiting after Ctrl-C.
            with ThreadPool(min(self._concurrency, len(batches))) as pool:
                return pool.map(send, batches, chunksize=1)

        try:
            parts = self._wait_for(send_all)
        finally:
            ended.set()
        if errors:
            raise errors[0]
        return [row for part in parts for row in part]

    def _request(self, form: Format, batch: Sequence[Text], ended: threading.Event) -> Sequence[Answer]:
        try:
            return form.read(self._post(form, batch, ended), len(batch))
        except ServerError as error:
            too_large = error.status == 413 or (error.status in _REFUSED and "batch size" in str(error).lower())
            if not too_large or len(batch) == 1:
                raise
        half = (len(batch) + 1) // 2
        rows = [*self._request(form, batch[:half], ended), *self._request(form, batch[half:], ended)]
        # Only now is it clear that the batch was too large, and not one of its texts too long.
        self._request_size = min(self._request_size, half)
        return rows

    def _post(self, form: Format, batch: Sequence[Text], ended: threading.Event) -> Any:
        def wait(seconds: float) -> None:
            if ended.wait(seconds):
                raise CancelledError

        def send() -> Any:
            with self._client.turn:
                wait(0)
                return self._client.post(form.body(batch))

        wait(0)
        answer = self.caller.call(send, len(batch), wait)
        self._answered.extend(batch)
        return answer


def _labelled(rows: Sequence[Answer]) -> list[Any]:
    """Gives scores in a form that a function may return, in which even a class called "label" is unambiguous."""
    return [row if isinstance(row, str) else {"labels": list(row), "scores": list(row.values())} for row in rows]
