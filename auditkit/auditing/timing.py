"""How fast the model is, for `--estimate`."""

import time

import numpy as np

from auditkit.auditing.plan import Plan
from auditkit.document import Document
from auditkit.models.gate import Gate

# The share of a document's units that a timed input lacks.
_DELETED = 0.3
_LARGER_CALL = 8
# What an audit asks for before it needs the answers: about 8 inputs with EvoDropX, and 20 to 45 with LIME.
_INPUTS_PER_WAIT = 20


def seconds_per_unit(plan: Plan, document: Document) -> float:
    """The time of one pass, for each unit of its text and for two special tokens."""
    gate = plan.auditor.gate
    local = gate.model.count_tokens(document.fields) is not None
    seconds = _network(gate, document) if local else _service(plan, document)
    return seconds / ((1 - _DELETED) * len(document) + 2)


def _network(gate: Gate, document: Document) -> float:
    """Growing batches, since the first ones also pay for warming up."""
    rates: list[float] = []
    for rows in (4, 16, 64, 256, 1024):
        if rates and gate.caller.max_inputs and gate.caller.inputs + rows > gate.caller.max_inputs:
            break
        seconds, passes = _timed(gate, document, rows)
        rates.append(seconds / passes)
        if seconds > 1:
            break
    return min(rates)


def _service(plan: Plan, document: Document) -> float:
    """Any function may call a service that charges for each input, so two small calls must do.

    They tell what a call costs by itself, and what each input adds. A server is taken to answer concurrent requests
    side by side, but to work through their inputs one after another.
    """
    gate, settings = plan.auditor.gate, plan.settings.model
    (one, _), (several, passes) = _timed(gate, document, 1), _timed(gate, document, _LARGER_CALL)
    each = max(several - one, 0) / max(passes - 1, 1)
    at_once = 1 if settings.prompt else settings.batch_size or 32
    if gate.model.served:
        at_once *= settings.concurrency
    at_once = min(at_once, _INPUTS_PER_WAIT * plan.documents_at_once)
    return each + max(min(one, several) - each, 0) / at_once


def _timed(gate: Gate, document: Document, rows: int) -> tuple[float, int]:
    masks = np.random.default_rng(rows).random((rows, len(document))) < _DELETED
    gate.forget()
    asked, start = gate.asked, time.perf_counter()
    gate.corrupted(document, masks, "delete")
    return time.perf_counter() - start, gate.asked - asked
