"""Records of format 1, read as those of today. A resumed run can hold both, so each line is looked at by itself."""

from auditkit.reasons import REASONS
from auditkit.records.schema import EditKind, Record, RunInfo
from auditkit.settings.methods import method_named


def upgrade(record: Record, info: RunInfo) -> Record:
    if "flag_codes" in record.model_fields_set:
        return record
    attack = record.attack
    if attack:
        method = method_named(str(info.settings.get("attack", {}).get("method")))
        kind: EditKind = "custom" if method.custom else "synonyms"
        swaps = [swap.model_copy(update={"kind": kind}) for swap in attack.swaps]
        tried = {kind: attack.tried} if attack.tried else {}
        attack = attack.model_copy(update={"swaps": swaps, "tried_by_kind": tried})
    return record.model_copy(
        update={
            "reason_code": _code(record.reason),
            "attack_reason_code": _code(record.attack_reason),
            "flag_codes": [_code(flag) for flag in record.flags],
            "attack": attack,
            "floor_rbo": attack and attack.floor_rbo,
        }
    )


def _code(sentence: str | None) -> str | None:
    """Format 1 kept only the sentence. The longest match wins, since several begin alike."""
    matches = [
        reason
        for reason in REASONS.values()
        if sentence and (sentence.startswith(reason) if reason.detail else sentence == reason)
    ]
    return max(matches, key=len).code if matches else None
