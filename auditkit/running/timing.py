"""Times the model and a user's own explainers on a made-up text, so that no document can hang or spoil the estimate."""

import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from auditkit.arrays import Floats
from auditkit.auditing.plan import Plan
from auditkit.auditing.units import cut
from auditkit.document import Document, count_words
from auditkit.errors import Skip, refusing
from auditkit.explainers.cost import Cost
from auditkit.explainers.quotes import are_quotes
from auditkit.explainers.registry import explainer_for
from auditkit.explainers.task import Task
from auditkit.models.base import Model
from auditkit.models.gate import Gate
from auditkit.models.replacement import WORDS
from auditkit.running.capacity import overlapping

# The share of a document's units that a timed input lacks.
_DELETED = 0.3
_SMALL_CALL = 8
# What an audit asks for before it needs the answers: about 8 inputs with EvoDropX, and hundreds with LIME.
_INPUTS_PER_WAIT = 100
# A trial of a user's explainer ends before it would send the model more than this.
_TRIAL_INPUTS, _TRIAL_SECONDS = 500, 3


class Trial(NamedTuple):
    """What one explanation takes. A user's explainer is tried out to learn that."""

    cost: Cost
    # Outside the model's passes.
    seconds_per_word: float = 0
    gives_quotes: bool = False


class _Enough(BaseException):
    """Ends a trial. It is no Exception, so that the explainer does not catch it."""


class _TrialGate(Gate):
    """Counts what is asked for, and passes the first inputs on. Made-up answers could stay in an explainer's cache."""

    def __init__(self, gate: Gate, allowed: float) -> None:
        vars(self).update(gate.__getstate__())
        self.asked, self.waited, self._allowed = 0, 0.0, allowed

    def _answer(self, inputs: Sequence[Hashable]) -> Floats:
        if self.asked + len(inputs) > self._allowed:
            self.asked += len(set(inputs))
            raise _Enough
        start = time.perf_counter()
        answers = super()._answer(inputs)
        self.waited += time.perf_counter() - start
        return answers


@refusing("The time cannot be estimated, since the model gave no answer for a made-up text")
def measure(plan: Plan, documents: Sequence[Document]) -> tuple[float, float, dict[str, Trial]]:
    """Times a text of everyday words that is as long as the middle one of the documents, and has as many fields.

    Gives `seconds_per_size`, the cores that the model kept busy, which workers would have to share,
    and a trial of each of the user's explainers.
    """
    if not documents:
        return 0, 1, {}
    model, like = plan.auditor.gate.model, documents[len(documents) // 2]
    words = [f"{word}." if at % 15 == 14 else word for at, word in enumerate(WORDS)]
    lengths = [max(count_words(like.text[start:end]), _SMALL_CALL) for start, end in like.extents]
    fields = [" ".join(islice(cycle(words), length)) for length in lengths]
    sample = model.fit(Document.of(fields[0] if like.boundary is None else (fields[0], fields[1])))
    clock, processor = time.perf_counter(), time.process_time()
    rate = seconds_per_size(plan, sample)
    busy_cores = max(1, (time.process_time() - processor) / (time.perf_counter() - clock))
    seconds_per_pass = rate * size_of(sample, model)
    trials = {name: _try_out(name, plan, sample, seconds_per_pass) for name in plan.auditor.users_explainers}
    return rate, busy_cores, trials


def size_of(document: Document, model: Model[Any]) -> int:
    """The tokens of a text, or its words where the model does not tell. A pass takes time in proportion."""
    return model.count_tokens(document.fields) or count_words(document.text) + 2


def seconds_per_size(plan: Plan, document: Document) -> float:
    """The time of one pass, divided by the size of its text."""
    gate, settings = plan.auditor.gate, plan.settings.model
    size = (1 - _DELETED) * size_of(document, gate.model)
    if gate.model.batch_tokens and not settings.max_inputs:
        # A network's first batch also pays for warming up.
        rows = gate.rows_per_batch(round(size))
        return min(_timed(gate, document, rows, seed) for seed in range(3)) / rows / size
    # Any function may call a service that charges for each input, so two small calls must do. They tell what a call
    # costs by itself, and what each input adds.
    one, several = (_timed(gate, document, rows, rows) for rows in (1, _SMALL_CALL))
    each = max(several - one, several / _SMALL_CALL / 2) / (_SMALL_CALL - 1)
    at_once = 1 if settings.prompt else settings.batch_size or _INPUTS_PER_WAIT
    if gate.model.served:
        # A server is taken to answer concurrent requests side by side, but to work through their inputs in turn.
        at_once *= settings.concurrency
    at_once = min(at_once, _INPUTS_PER_WAIT * overlapping(plan))
    return (each + max(min(one, several) - each, 0) / at_once) / size


def _try_out(name: str, plan: Plan, document: Document, seconds_per_pass: float) -> Trial:
    # Another instance than the audit's, in which the trial must leave no state.
    explainer = explainer_for(plan.auditor.gate, plan.request.objects.explainers.get(name, name), name, plan.settings)
    allowed = min(_TRIAL_INPUTS, _TRIAL_SECONDS / seconds_per_pass)
    gate = _TrialGate(plan.auditor.gate, 0 if plan.settings.model.max_inputs else max(allowed, _SMALL_CALL))
    task = Task(cut(document, gate.model, plan.settings), gate, target=0)
    start, answer = time.perf_counter(), None
    # The audit reports an explainer's faults, with the document on which they happen.
    with suppress(_Enough, Exception, SystemExit), gate.guard():
        answer = explainer.explain(task)
    seconds = time.perf_counter() - start - gate.waited
    return Trial(Cost(gate.asked, 0.7), seconds / count_words(document.text), are_quotes(answer, task))


def _timed(gate: Gate, document: Document, rows: int, seed: int) -> float:
    masks = np.random.default_rng(seed).random((rows, len(document))) < _DELETED
    gate.forget()
    start = time.perf_counter()
    # A language model may have no label for a made-up text, and takes its time all the same.
    with suppress(Skip):
        gate.corrupted(document, masks, "delete")
    return time.perf_counter() - start


def distilbert_seconds_per_token() -> float:
    """Times a product of two matrices, since DistilBERT does little else."""
    left, right = np.ones((1024, 768), dtype=np.float32), np.ones((768, 3072), dtype=np.float32)
    start = time.perf_counter()
    np.matmul(left, right)
    # It has 42 million weights outside its embeddings, and all but multiplying adds a fifth.
    return (time.perf_counter() - start) / (len(left) * right.size) * 50e6
