"""How two runs' settings, resources, code and libraries differ, and whether their scores can be compared."""

from typing import Any

from auditkit.records.schema import Record, RunInfo
from auditkit.settings.report import LABELS
from auditkit.settings.resolve import flatten
from auditkit.verdict.advice import Advice
from auditkit.verdict.conditions import Gap
from auditkit.verdict.rule import STABILITY, Test
from auditkit.verdict.scores import ScoredRun
from auditkit.wording import setting_value


def differences(old: RunInfo, new: RunInfo) -> dict[str, str]:
    """Each difference in words, by its key. A setting that only one run's release has is left out."""
    before, after = _setup(old), _setup(new)
    changed = [key for key in before if key in after and before[key] != after[key] and key not in LABELS]
    return {key: f"{key} {setting_value(before[key])} → {setting_value(after[key])}" for key in changed}


def _setup(info: RunInfo) -> dict[str, Any]:
    """The settings, and what they led to. A resource stands under its setting's key, so that it is told once."""
    setup = flatten(info.settings) | flatten({"attack": info.resources, "versions": info.versions})
    code = {"attack": info.attack_sha256, **dict(zip(info.explainers, info.explainer_sha256, strict=False))}
    setup |= {f"{name}.sha256": digest[:8] for name, digest in code.items() if digest}
    for name, declared in zip(info.explainers, info.explainer_settings, strict=False):
        setup |= {f"{name}'s {key}": value for key, value in declared.items()}
    return setup


def mismatch(old: ScoredRun, new: ScoredRun, test: Test, pairs: list[tuple[Record, Record]]) -> Gap | None:
    """Why the two runs' scores on this test answer different questions, if they do."""
    changed = differences(old.info, new.info)
    if "explain.unit" in changed:
        return _gap("The runs cut their texts into different units.", "Give both runs the same explain.unit.")
    if any(before.prediction == after.prediction and before.target != after.target for before, after in pairs):
        advice = "Give both runs the same explain.target and explain.counterfactual."
        return _gap("The runs explain different classes.", advice)
    if test is STABILITY:
        attack = [words for key, words in changed.items() if key.startswith(("attack.", "versions.auditkit"))]
        if attack:
            sentence = f"Stability cannot be compared, since the attack differs: {'; '.join(attack)}."
            return _gap(sentence, "Make both runs with this release of auditkit and the same attack settings.")
    elif old.info.model.verdict_corruption != new.info.model.verdict_corruption:
        sentence = "Faithfulness cannot be compared, since one run masks words and the other deletes them."
        return _gap(sentence, "Give both models as functions, so that words are deleted from both.")
    return None


def _gap(sentence: str, advice: str) -> Gap:
    return Gap(sentence, Advice("incomparable", advice))
