"""What all served models share: the inputs are cut into requests, of which several are under way at once."""

import copy
import hashlib
import operator
import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from multiprocessing.pool import ThreadPool
from typing import Any

from auditkit.document import Text
from auditkit.models.base import Given, Guard
from auditkit.models.function import Function, FunctionModel
from auditkit.models.served.client import Client, ServerError
from auditkit.settings.model import REQUEST_TEXTS

# The first writes the body of the request for a batch, and the second reads so many replies in the server's answer.
Write = Callable[[Sequence[Text]], dict[str, Any]]
Read = Callable[[Any, int], list[Any]]
# Runs a function that sends requests, and gives its result.
WaitFor = Callable[[Callable[[], Any]], Any]

# The statuses with which a server refuses a request's fields.
REFUSED = {400, 422}


class ServedModel(FunctionModel):
    """A subclass knows one kind of server. Its `_probe` finds out how this one is to be asked."""

    served = True

    def __init__(self, given: Given, client: Client) -> None:
        settings = given.settings
        self._client, self._request_size = client, settings.batch_size or REQUEST_TEXTS
        self._wait_for: WaitFor = operator.call
        super().__init__(given, self._predict)
        self.batch_size = None
        if not self.deterministic:
            # Its answers cannot stand for it, and `compare` must still tell two such models apart.
            asked = (self.name, settings.served_name, settings.system_prompt, settings.prompt, settings.body)
            self.sha256 = hashlib.sha256(ascii(asked).encode()).hexdigest()

    def twin(self, wait_for: WaitFor) -> "ServedModel":
        """Gives a copy for one more gate. It shares the connections and their limit, and counts its own inputs."""
        twin = copy.copy(self)
        twin.function, twin.reached, twin._wait_for = twin._predict, [], wait_for
        return twin

    def call(self, function: Function, inputs: Sequence[Text], guard: Guard = nullcontext) -> Any:
        """Calls the function directly, since each of its requests is counted, timed and retried on its own."""
        return function(list(inputs))

    @abstractmethod
    def _predict(self, texts: list[Text]) -> list[Any]:
        """Gives each text's `Scores`, or the reply that the model wrote."""

    def _ask(self, texts: Sequence[Text], write: Write, read: Read) -> list[Any]:
        """Sends the texts in several requests at once, and gives the reply to each text."""
        size, ended, errors = self._request_size, threading.Event(), []
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]

        def send(batch: Sequence[Text]) -> Sequence[Any]:
            try:
                return self._request(batch, write, read, ended)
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

    def _request(self, batch: Sequence[Text], write: Write, read: Read, ended: threading.Event) -> list[Any]:
        """Sends one batch, with retries until `ended` is set. One that is too large for the server goes in halves."""

        def wait(seconds: float) -> None:
            if ended.wait(seconds):
                raise CancelledError

        def send() -> Any:
            with self._client.turn:
                wait(0)
                return self._client.post(write(batch))

        wait(0)
        try:
            answer = self.caller.call(send, len(batch), wait)
            self.reached.extend(map(self.tokens_in, batch))
            return read(answer, len(batch))
        except ServerError as error:
            too_large = error.status == 413 or (error.status in REFUSED and "batch size" in str(error).lower())
            if not too_large or len(batch) == 1:
                raise
        half = (len(batch) + 1) // 2
        rows = self._request(batch[:half], write, read, ended) + self._request(batch[half:], write, read, ended)
        # Only now is it clear that the batch was too large, and not one of its texts too long.
        self._request_size = min(self._request_size, half)
        return rows
