"""Whether the model still gives the answers that a run recorded.

A function's hash covers one file and five texts, so it misses an edit to a module or to weights that the file loads.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from auditkit.arrays import Floats
from auditkit.auditing.plan import Plan
from auditkit.document import Document, Text
from auditkit.errors import InputError, describe
from auditkit.models.gate import Gate
from auditkit.records.folder import RECORDS_FILE, read_lines
from auditkit.records.pseudonyms import Pseudonyms
from auditkit.records.schema import RunInfo
from auditkit.running.resume import refuse

_DOCUMENTS = 32
_TOLERANCE = 1e-3
# On another kind of device, in half precision, or on a server, which may use both.
_ROUGH_TOLERANCE = 0.02
# Answers to each text, where the first differs from the record's.
_DRAWS = 9
# The accepted chance that noise alone refuses a resume.
_FALSE_ALARM = 1e-4


class _Finished(NamedTuple):
    row: int
    text: Text
    output: int
    recorded: float
    context: Mapping[str, object]


def check_predictions(folder: Path, old: RunInfo, plan: Plan) -> None:
    gate, sample = plan.auditor.gate, _sample(folder, old, plan)
    recorded = np.array([each.recorded for each in sample])
    moved = old.model.device.partition(":")[0] != gate.model.device.partition(":")[0]
    rough = moved or gate.model.served or plan.settings.model.precision != "float32"
    # A regressor's output has a scale of its own.
    tolerance = (_ROUGH_TOLERANCE if rough else _TOLERANCE) * np.maximum(1, np.abs(recorded))
    # One at a time, as the audit predicted them: a model's rounding can depend on the rest of its batch.
    first = np.array([_predict(gate, [each])[0] for each in sample])
    if (np.abs(first - recorded) <= tolerance).all():
        return
    draws = np.stack([first, *(_predict(gate, sample) for _ in range(_DRAWS - 1))])
    if beyond_noise(recorded, draws, tolerance):
        now = np.median(draws, axis=0)
        worst = int(np.abs(now - recorded).argmax())
        change = f"row {sample[worst].row} scored {recorded[worst]:.4g} and now scores {now[worst]:.4g}"
        refuse(folder, [f"the model has changed, or something that it loads ({change})"])


def beyond_noise(recorded: Floats, draws: Floats, tolerance: Floats) -> bool:
    """`draws` has a row for each repeat. Either one record lies far outside its draws, or too many lie outside."""
    outside = np.maximum(draws.min(axis=0) - recorded, recorded - draws.max(axis=0)) - tolerance
    if (outside > 3 * np.ptp(draws, axis=0).max()).any():
        return True
    # If the model is the same, the record is one more draw. It is then the highest or lowest with this chance,
    # whatever form the noise has.
    chance = 2 / (len(draws) + 1)
    return bool(binom.sf((outside > 0).sum() - 1, len(recorded), chance) < _FALSE_ALARM)


def _sample(folder: Path, old: RunInfo, plan: Plan) -> list[_Finished]:
    """Spread evenly over the finished documents."""
    lines = read_lines(folder, old, on_damage=lambda _: None) if (folder / RECORDS_FILE).exists() else ()
    rows, finished = {row.index: row for row in plan.selection.rows}, {}
    names = Pseudonyms() if old.redacted else None
    for _, _, record in lines:
        recorded = (
            names.unseal(record.sealed_probability) if names and record.sealed_probability else record.probability
        )
        if record.status == "ok" and recorded is not None and record.row in rows:
            text = Document(record.text, (), record.boundary).fields
            finished[record.row] = _Finished(record.row, text, record.target or 0, recorded, rows[record.row].context)
    found = list(finished.values())
    sample = [found[at] for at in np.linspace(0, len(found) - 1, min(len(found), _DOCUMENTS)).round().astype(int)]
    if old.redacted:
        fit = plan.auditor.gate.model.fit
        return [each._replace(text=fit(Document.of(rows[each.row].fields)).fields) for each in sample]
    return sample


def _predict(gate: Gate, sample: list[_Finished]) -> Floats:
    gate.forget()
    try:
        outputs = gate.predict_beside([each.text for each in sample], [each.context for each in sample])
        return outputs[range(len(sample)), [each.output for each in sample]]
    except Exception as error:
        gate.caller.check()
        raise InputError(
            f"The model failed on a document that it had answered before ({describe(error)}), so there is no telling "
            "whether it is still the same. Nothing was changed."
        ) from error
