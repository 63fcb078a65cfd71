"""Every call of a model: counted, held to `model.max_inputs`, and tried again after a fault that passes."""

import random
import re
import sys
import threading
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import ClassVar, TypeVar

from tenacity import RetryCallState, Retrying, wait_exponential

from auditkit.errors import LimitReached

_Answer = TypeVar("_Answer")

# The service turns the call away for now; 529 is "overloaded" at some providers. Or the call broke.
_BUSY, _BROKEN = {429, 503, 529}, {408, 500, 502, 504}
# requests, httpx and openai each have classes of their own for a lost connection, so they are known by name.
_LOST = re.compile(r"ConnectionError|Timeout|IncompleteRead|ChunkedEncodingError|NetworkError|RemoteProtocolError")
_IN_WORDS = {
    429: re.compile(r"too ?many ?requests|rate.?limit|(?:http|status|code|error)\W{0,3}429\b", re.IGNORECASE),
    503: re.compile(r"service ?unavailable|(?:http|status|code|error)\W{0,3}503\b", re.IGNORECASE),
}
# Ten waits add up to more than a minute, the usual window of a rate limit.
_BACK_OFF = wait_exponential(multiplier=0.1, max=20)
# tenacity's own jitter draws from the global generator, and would change the results of an explainer that seeds it.
_JITTER = random.SystemRandom()
_LONGEST_WAIT_SECONDS = 300
# A service that starts from cold answers 503 for minutes. So many times the usual tries take more than ten.
_COLD_START = 4
# Not an attribute, since a gate must survive pickling.
_LOCK = threading.Lock()


class Caller:
    # Set in a worker. One cap serves all of a run's workers, so the process that runs them keeps the count.
    ask_parent: ClassVar[Callable[[int], bool] | None] = None

    def __init__(self, max_inputs: int | None = None, retries: int = 0) -> None:
        self.max_inputs, self._retries = max_inputs, retries
        # All that was sent, also where the model turned it away.
        self.inputs = self.calls = 0
        self._answers, self._refused = 0, False
        # The number of answers at which a cold start was last announced, and last waited for in vain.
        self._announced = self._given_up = -1

    def restart(self) -> None:
        """Starts the count anew, for a model that stays loaded and whose cap holds for each piece of work."""
        self.inputs, self.calls, self._refused = 0, 0, False

    def grant(self, inputs: int) -> bool:
        """Counts a call of so many inputs, unless it would pass the cap."""
        with _LOCK:
            fits = self.max_inputs is None or (
                Caller.ask_parent(inputs) if Caller.ask_parent else self.inputs + inputs <= self.max_inputs
            )
            if fits:
                self.inputs, self.calls = self.inputs + inputs, self.calls + 1
            return fits

    def take(self, inputs: int) -> None:
        if not self.grant(inputs):
            self._refused = True
            raise LimitReached(self.max_inputs)

    def check(self) -> None:
        """Raises LimitReached once more, for an explainer may have caught it and gone on without the model."""
        if self._refused:
            raise LimitReached(self.max_inputs)

    def call(self, send: Callable[[], _Answer], inputs: int, sleep: Callable[[float], None] = time.sleep) -> _Answer:
        """Gives what `send` returns for so many inputs, trying it again if need be, or raises its last error."""
        statuses: list[int | None] = []
        answers, asked_wait = self._answers, 0.0

        def again(state: RetryCallState) -> bool:
            nonlocal answers, statuses, asked_wait
            status, asked_wait = _read_fault(state.outcome.exception() if state.outcome else None)
            if answers != self._answers:
                # Our other requests are getting through, so this one has only been waiting for its turn.
                answers, statuses = self._answers, [each for each in statuses if each in _BROKEN]
            statuses.append(status)
            # A server that is down, or a text that it always fails on, must not take a minute to tell.
            broken = sum(each in _BROKEN for each in statuses)
            is_starting = status == 503 and self._given_up != self._answers
            within = len(statuses) <= self._retries * (_COLD_START if is_starting else 1)
            within = within and broken <= (self._retries + 1) // 2 and asked_wait <= _LONGEST_WAIT_SECONDS
            if is_starting and not within:
                self._given_up = self._answers
            elif is_starting and (len(statuses) > 3 or asked_wait > 0) and self._announced != self._answers:
                self._announced = self._answers
                print("The model's service answers 503, as it does while it starts. Waiting for it…", file=sys.stderr)
            return status in _BUSY | _BROKEN and within

        def wait(state: RetryCallState) -> float:
            return max(_BACK_OFF(state) * _JITTER.uniform(1, 1.25), asked_wait)

        answer = Retrying(before=lambda _: self.take(inputs), retry=again, wait=wait, sleep=sleep)(send)
        with _LOCK:
            self._answers += 1
        return answer


def _read_fault(error: BaseException | None) -> tuple[int | None, float]:
    """Gives the HTTP status that any client library's error amounts to, and the seconds that it asks us to wait."""
    # A user's function often raises an error of its own while it handles its client's.
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    # Ctrl-C, sys.exit and run.timeout end the call.
    if not causes or not all(isinstance(cause, Exception) for cause in causes):
        return None, 0
    for cause in causes:
        for holder in (getattr(cause, "response", None), cause):
            for status in (getattr(holder, name, None) for name in ("status_code", "status", "code")):
                if isinstance(status, int) and 100 <= status < 600:
                    return status, _retry_after(holder)
    if any(_LOST.search(kind.__name__) for cause in causes for kind in type(cause).__mro__):
        return 502, 0
    said = (status for status, words in _IN_WORDS.items() if words.search(f"{type(causes[0])} {causes[0]}"))
    return next(said, None), _retry_after(causes[0])


def _retry_after(holder: object) -> float:
    """Reads Retry-After, which holds seconds or a date (RFC 9110, section 10.2.3)."""
    headers = {name.lower(): value for name, value in dict(getattr(holder, "headers", None) or {}).items()}
    text = str(headers.get("retry-after") or getattr(holder, "retry_after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    date = parsedate_tz(text)
    return max(0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else 0
