"""What was audited, for whom and with which settings: the same words for the page, the printout and the Markdown."""

from typing import Any, NamedTuple

from auditkit.records.pseudonyms import is_pseudonym
from auditkit.records.schema import RunInfo
from auditkit.settings.budgets import LADDERS, split_budget
from auditkit.settings.resolve import flatten, resolve
from auditkit.verdict.scores import ScoredRun, setting

_ALWAYS_SHOWN = ("preset", "seed", "attack.method")


class Labels(NamedTuple):
    title: str | None
    owner: str | None
    model_version: str | None
    intended_use: str | None


def labels(info: RunInfo) -> Labels:
    """A redacted copy has no title, and says where it withholds the others."""
    title, *others = (setting(info, "report", name) for name in Labels._fields)
    return Labels(None if is_pseudonym(title) else title, *("withheld" if is_pseudonym(v) else v for v in others))


def settings_used(scored: ScoredRun) -> dict[str, Any]:
    """The settings that are not the preset's own, without those of the explainers and of an attack that never ran."""
    unused = {"explainers", "report", *(ladder.key.partition(".")[0] for ladder in LADDERS.values())}
    if not scored.attack_method.measures_stability:
        unused.add("attack")
    own, usual = flatten(scored.info.settings), _usual(scored.info)
    changed = [key for key in own if own[key] != usual.get(key) and key.partition(".")[0] not in unused]
    return {key: own[key] for key in (*_ALWAYS_SHOWN, *changed) if key in own}


def explainer_settings(info: RunInfo, name: str) -> dict[str, Any]:
    """A user's explainer has the arguments that were found on it. A built-in one has its budget and other choices."""
    place, (explainer, budget) = info.explainers.index(name), split_budget(name)
    if place in info.objects or explainer not in LADDERS:
        return dict(enumerate(info.explainer_settings)).get(place, {})
    key, own, usual = LADDERS[explainer].key, flatten(info.settings) | budget, _usual(info)
    section = [each for each in own if each.partition(".")[0] == key.partition(".")[0]]
    return {each: own[each] for each in section if own[each] != usual.get(each) or each == key}


def _usual(info: RunInfo) -> dict[str, Any]:
    return flatten(resolve({"preset": setting(info, "preset") or "quick"}).model_dump(mode="json"))
