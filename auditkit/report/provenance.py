"""What was audited, for whom and with which settings: the same words for the page, the printout and the Markdown."""

from typing import Any

from auditkit.records.pseudonyms import is_pseudonym
from auditkit.settings.audit import ReportSettings
from auditkit.settings.budgets import LADDERS, section_of
from auditkit.verdict.scores import ScoredRun


def labels(scored: ScoredRun) -> dict[str, str | None]:
    """The title, the owner and so on. A redacted copy has no title, and says where it withholds the others."""
    found = {name: scored.settings.get(f"report.{name}") for name in ReportSettings.model_fields}
    withheld = [name for name, value in found.items() if is_pseudonym(value)]
    return found | {name: None if name == "title" else "withheld" for name in withheld}


def settings_used(scored: ScoredRun) -> dict[str, Any]:
    """The settings that are not the preset's own, without those of the explainers and of an attack that never ran."""
    unused = {"explainers", "report", *map(section_of, LADDERS)}
    if not scored.attack_method.measures_stability:
        unused.add("attack")
    changed = scored.changed_settings(scored.settings.get("preset"))
    always = {key: scored.settings.get(key) for key in ("preset", "seed", "attack.method")}
    return always | {key: value for key, value in changed.items() if key.partition(".")[0] not in unused}


def explainer_settings(scored: ScoredRun, name: str) -> dict[str, Any]:
    """A user's explainer has the arguments that were found on it. A built-in one has its budget and other choices."""
    place, section = scored.info.explainers.index(name), section_of(name)
    if place in scored.info.objects or section is None:
        return dict(enumerate(scored.info.explainer_settings)).get(place, {})
    changed = scored.changed_settings(scored.settings.get("preset"))
    return {key: value for key, value in changed.items() if key.startswith(f"{section}.")} | scored.budget(name)
