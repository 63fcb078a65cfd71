"""One text explained and scored, with no attack and no run folder."""

from auditkit.auditing.assembly import make_explainers, open_gate
from auditkit.auditing.auditor import Auditor
from auditkit.auditing.plan import describe_model
from auditkit.auditing.request import Objects
from auditkit.data import Row
from auditkit.models.order import check_class_order
from auditkit.records.schema import ModelInfo, Record
from auditkit.settings.audit import Settings


def explain_text(text: str, pair: str | None, settings: Settings) -> tuple[list[Record], ModelInfo, list[str]]:
    """A record per explainer, the model, and what the reader must know about it."""
    gate = open_gate(settings, Objects(), pairs=pair is not None)
    check_class_order(gate, [Row(0, text, pair).fields])
    auditor = Auditor(settings, gate, make_explainers(settings, Objects(), gate), with_scores=False)
    return (
        list(auditor.audit(Row(0, text, pair), None, settings.explainers)),
        describe_model(auditor),
        gate.model.notices,
    )
