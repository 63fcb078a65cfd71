"""The budget that a verdict speaks for. The same method with another number of samples is another explainer."""

from typing import NamedTuple

from auditkit.records.schema import RunInfo
from auditkit.settings.budgets import LADDERS, split_budget
from auditkit.verdict.scores import setting

# What each method's own package uses unless it is told otherwise.
_PACKAGE_DEFAULTS = {"lime.samples": 5000, "shap.passes": 500, "ig.steps": 50}


class Budget(NamedTuple):
    explainer: str
    key: str
    amount: int


def budget_of(info: RunInfo, name: str) -> Budget | None:
    """A built-in explainer's budget, from its name or from the run's settings. None if it has no fixed one."""
    explainer, named = split_budget(name)
    if explainer not in LADDERS or name in [info.explainers[place] for place in info.objects]:
        return None
    key = LADDERS[explainer].key
    amount = named.get(key) or setting(info, *key.split("."))
    return Budget(explainer, key, amount) if amount else None


def label_of(info: RunInfo, name: str) -> str:
    """The name in a verdict. It carries the budget, as in lime@500, unless that is the package's own."""
    budget = budget_of(info, name)
    if budget is None or "@" in name or budget.amount == _PACKAGE_DEFAULTS.get(budget.key):
        return name
    return f"{name}@{budget.amount}"
