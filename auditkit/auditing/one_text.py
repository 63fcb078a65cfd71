"""One text explained, with no attack and no run folder."""

from auditkit.auditing.assembly import open_gate
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.request import Objects, check_names
from auditkit.data import Row
from auditkit.data.named import SENTIMENT_MODEL
from auditkit.document import cut_units
from auditkit.errors import InputError
from auditkit.explainers.registry import COLUMN_PREFIX
from auditkit.models.gate import Gate
from auditkit.models.order import check_class_order
from auditkit.records.schema import ModelInfo, Record
from auditkit.settings.audit import Settings
from auditkit.settings.resolve import Choices, merge, resolve


def settings_for_one(choices: Choices, objects: Objects) -> Settings:
    default = {"model.name": SENTIMENT_MODEL} if objects.model is None else {}
    settings = resolve(merge(default, choices, {"attack.method": "none"}))
    check_names(settings, objects)
    if columns := [name for name in settings.explainers if name.startswith(COLUMN_PREFIX)]:
        raise InputError(f"{columns[0]} is a column of a data set, so it cannot explain this text.")
    return settings


def check_text(text: str) -> None:
    if not cut_units(text):
        raise InputError("The text is empty, so there is nothing to explain.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise InputError("The text is not in this terminal's encoding.")


def explain_text(
    text: str, pair: str | None, settings: Settings, objects: Objects, gate: Gate | None = None, *, score: bool = True
) -> tuple[list[Record], ModelInfo, list[str]]:
    """Gives a record for each explainer, the model's description, and what the reader must know about the model.

    The model is loaded unless its `gate` is given. `score` also measures the curves.
    """
    gate = gate or open_gate(settings, objects, pairs=pair is not None)
    row = Row(0, text, pair)
    check_class_order(gate, [row.fields])
    auditor = Auditor(settings, objects, gate, with_scores=False)
    unmeasured = dict.fromkeys(settings.explainers, () if score else ("faithfulness",))
    return list(auditor.audit(row, None, unmeasured)), auditor.model_info, gate.model.notices
