"""The files of an earlier format, turned into today's as they are read. No other code knows of earlier formats."""

from typing import Any

from auditkit.reasons import REASONS
from auditkit.records.schema import FORMAT_VERSION, RunInfo
from auditkit.settings.methods import method_named

Json = dict[str, Any]


def upgrade_info(info: Json) -> Json:
    """Gives the content of `run.json` in today's format, but with its own `format_version`."""
    if info["format_version"] == FORMAT_VERSION:
        return info
    # The name of the threshold for the top words was then that of their number.
    verdict = {key: value for key, value in info["settings"].get("verdict", {}).items() if key != "top_words"}
    return info | {"recommend": info.get("race"), "settings": info["settings"] | {"verdict": verdict}}


def upgrade_record(record: Json, info: RunInfo) -> Json:
    """Gives a line of `records.jsonl` in today's format. A resumed run can hold lines of both formats 1 and 2."""
    if info.format_version == FORMAT_VERSION:
        return record
    if "flag_codes" not in record:
        record = _from_format_1(record, info)
    return _from_format_2(record, info)


def upgrade_summary(summary: Json) -> Json:
    """Turns the verdicts in `summary.json` into today's, in place. Nothing else of it is read."""
    if summary["format_version"] == FORMAT_VERSION:
        return summary
    for explainer, tests in summary["judgements"].items():
        tests |= {test: _judgement(summary, explainer, test) for test in tests}
    spent = sum(sum(figures["passes"].values()) for figures in summary["explainers"].values())
    if summary.get("recommendation"):
        spent = summary["recommendation"]["spent"]
        for entrant in summary["recommendation"]["entrants"]:
            entrant["documents"] = entrant["confirmation_documents"] or entrant["race_documents"]
    return summary | {"format_version": FORMAT_VERSION, "spent": spent}


def _from_format_1(record: Json, info: RunInfo) -> Json:
    """Format 1 had one kind of edit, and kept only the sentence of a reason."""
    added = {
        "reason_code": _code(record.get("reason")),
        "attack_reason_code": _code(record.get("attack_reason")),
        "flag_codes": [_code(flag) for flag in record.get("flags", ())],
    }
    attack = record.get("attack")
    if attack:
        kind = "custom" if method_named(info.settings["attack"]["method"]).custom else "synonyms"
        swaps = [swap | {"kind": kind} for swap in attack["swaps"]]
        tried = {kind: attack["tried"]} if attack["tried"] else {}
        added |= {"attack": attack | {"swaps": swaps, "tried_by_kind": tried}, "floor_rbo": attack["floor_rbo"]}
    return record | added


def _code(sentence: str | None) -> str | None:
    """Gives the code of the longest reason that a sentence states, since several begin alike."""
    for reason in sorted(REASONS.values(), key=len, reverse=True):
        if sentence == reason or (sentence and reason.detail and sentence.startswith(reason)):
            return reason.code
    return None


def _from_format_2(record: Json, info: RunInfo) -> Json:
    """Format 2 stored no scores for a document. It measured what two of today's three need."""
    added: Json = {"units": len(record.get("explanation", ())), "scores": {}}
    if record.get("attack"):
        added["scores"]["stability"] = record["attack"]["fresh_rbo"]
    curves = record.get("faithfulness", {}).get(info.model.verdict_corruption)
    if curves and record.get("bounds"):
        srg = curves["srg"] if record.get("untied_srg") is None else record["untied_srg"]
        added["ceiling"] = max(record["bounds"]["ceiling"], abs(srg))
        added["scores"]["faithfulness"] = srg / added["ceiling"] if added["ceiling"] else None
    return record | added


def _judgement(summary: Json, explainer: str, test: str) -> Json:
    old, figures = summary["judgements"][explainer][test], summary["explainers"][explainer]
    estimate = figures[test]
    score = {"estimate": estimate, "threshold": summary["thresholds"][test], "outcome": old["outcome"]}
    documents = old["stop"]["documents"] if old.get("stop") else figures["counts"]["expected"]
    # The advice is dropped, since it named settings of that release.
    kept = {key: old[key] for key in ("outcome", "finding", "obstacles", "caveats")}
    return kept | {"scores": {test: score} if estimate else {}, "documents": documents}
