"""How two runs' settings, resources, code and libraries differ."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from auditkit.records.redaction import is_pseudonym
from auditkit.records.schema import RunInfo
from auditkit.settings.attack import AttackSettings
from auditkit.settings.audit import Settings
from auditkit.settings.former import FORMER_DEFAULTS
from auditkit.settings.report import LABELS
from auditkit.verdict.scores import flatten
from auditkit.wording import setting_value


@dataclass(frozen=True)
class SetupDifference:
    key: str
    old: Any
    new: Any
    # Under another attack, the stability figure answers another question.
    shapes_attack: bool
    # What to give `--set` to get the old behaviour back. A file's hash, or a withheld name, cannot be set.
    old_setting: Any
    can_be_set: bool

    def __str__(self) -> str:
        return f"{self.key} {setting_value(self.old)} → {setting_value(self.new)}"


def differences(old: RunInfo, new: RunInfo) -> list[SetupDifference]:
    defaults = flatten(Settings().model_dump(mode="json"))
    old_settings, new_settings = _settings(old, defaults), _settings(new, defaults)
    first, second = old_settings | _found(old, new), new_settings | _found(new, old)
    # `success_rbo` is only a label, unless the search stops there.
    label = None if old_settings["attack.stop_early"] or new_settings["attack.stop_early"] else "attack.success_rbo"
    changed = []
    for key in first | second:
        if first.get(key) != second.get(key) and key not in LABELS:
            # Equal settings, such as `auto`, can find different resources. The old one must then be named.
            value = first.get(key) if old_settings.get(key) == new_settings.get(key) else old_settings.get(key)
            shapes, can_be_set = key.startswith("attack.") and key != label, key in defaults and not is_pseudonym(value)
            changed.append(SetupDifference(key, first.get(key), second.get(key), shapes, value, can_be_set))
    return changed


def _settings(info: RunInfo, defaults: dict[str, Any]) -> dict[str, Any]:
    """A run that is older than a setting behaved as its former value says, or else as its default does."""
    recorded = flatten(info.settings)
    # Some defaults depend on which networks are switched off.
    networks = {key: recorded[f"attack.{key}"] for key in ("encoder", "language_model") if f"attack.{key}" in recorded}
    attack = flatten({"attack": AttackSettings.model_validate(networks).model_dump(mode="json")})
    return {**defaults, **attack, **TypeAdapter(dict).dump_python(FORMER_DEFAULTS, mode="json"), **recorded}


def _found(info: RunInfo, other: RunInfo) -> dict[str, Any]:
    """What the settings led to. A resource stands under its setting's key, so that one difference is told once."""
    resources = {role: name for role, name in info.resources.items() if role in other.resources}
    code = {"attack": info.attack_sha256, **dict(zip(info.explainers, info.explainer_sha256, strict=False))}
    hashes = {f"{name}.sha256": digest[:8] for name, digest in code.items() if digest}
    own = zip(info.explainers, info.explainer_settings if other.explainer_settings else [], strict=False)
    declared = {f"{name}'s {key}": value for name, settings in own for key, value in settings.items()}
    return flatten({"attack": resources, "versions": info.versions}) | hashes | declared
