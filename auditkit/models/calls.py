"""Every call of a model: counted, held to `model.max_inputs`, and tried again after a fault that passes."""

import random
import threading
import time
from collections.abc import Callable
from typing import ClassVar, TypeVar

from tenacity import RetryCallState, Retrying, wait_exponential

from auditkit.errors import LimitReached
from auditkit.models.faults import PassingFault, passing_fault

_Answer = TypeVar("_Answer")

# Ten waits add up to more than a minute, the usual window of a rate limit.
_BACK_OFF = wait_exponential(multiplier=0.1, max=20)
# tenacity's own jitter draws from the global generator, and would change the results of an explainer that seeds it.
_JITTER = random.SystemRandom()
_LONGEST_WAIT_SECONDS = 300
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

    def restart(self) -> None:
        """For a model that stays loaded, whose cap holds for each piece of work."""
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
        """Raises the last try's own error."""
        faults: list[PassingFault] = []
        answers = self._answers

        def again(state: RetryCallState) -> bool:
            nonlocal answers
            error = state.outcome and state.outcome.exception()
            if not error or not (fault := passing_fault(error)):
                return False
            if answers != self._answers:
                # Our other requests are getting through, so this one has only been waiting for its turn.
                answers, faults[:] = self._answers, [each for each in faults if not each.busy]
            faults.append(fault)
            # A server that is down, or a text that it always fails on, must not take a minute to tell.
            broken = sum(not each.busy for each in faults)
            within = len(faults) <= self._retries and broken <= (self._retries + 1) // 2
            return within and fault.wait <= _LONGEST_WAIT_SECONDS

        answer = Retrying(
            before=lambda _: self.take(inputs),
            retry=again,
            wait=lambda state: max(_BACK_OFF(state) * _JITTER.uniform(1, 1.25), faults[-1].wait),
            sleep=sleep,
        )(send)
        with _LOCK:
            self._answers += 1
        return answer
