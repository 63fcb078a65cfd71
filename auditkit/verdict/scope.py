"""The budget that a verdict speaks for. The same method with other numbers of samples is another explainer."""

from typing import NamedTuple

from auditkit.records.schema import RunInfo
from auditkit.verdict.scores import setting


class Budget(NamedTuple):
    # The first that is set counts.
    keys: tuple[str, ...]
    unit: str
    # What the method's own library uses unless told otherwise.
    library_default: int | None = None


BUDGETS = {
    **dict.fromkeys(("lime", "eli5", "eli5-stock"), Budget(("lime.samples",), "samples", 5000)),
    "shap": Budget(("shap.passes",), "passes", 500),
    **dict.fromkeys(("evodropx", "evodropx-robust"), Budget(("evodropx.passes", "evodropx.base_passes"), "passes")),
    **dict.fromkeys(("ig", "ig-x-input"), Budget(("ig.steps",), "steps")),
}


def budget_of(info: RunInfo, explainer: str) -> tuple[str, int] | None:
    """The setting that holds a built-in explainer's budget, and its value."""
    if explainer not in BUDGETS or (explainer == "evodropx" and setting(info, "evodropx", "search") == "paper"):
        return None
    values = ((key, setting(info, *key.split("."))) for key in BUDGETS[explainer].keys)
    return next(((key, value) for key, value in values if value), None)


def scope_of(info: RunInfo, explainer: str) -> str:
    """The texts are described once for all explainers, in the data's description."""
    units = "" if setting(info, "explain", "unit") in {None, "word"} else f" by {setting(info, 'explain', 'unit')}"
    longest = setting(info, "select", "max_words")
    texts = "texts like these" + (f", of at most {longest:,} words" if longest else "")
    if not (found := budget_of(info, explainer)):
        return f"The verdict speaks for {explainer}{units} as it is set up here, on {texts}."
    (_, amount), (_, unit, usual) = found, BUDGETS[explainer]
    other = f" Its library’s default of {usual:,} may fare differently." if usual not in {None, amount} else ""
    return f"The verdict speaks for {explainer}{units} at {amount:,} {unit}, on {texts}.{other}"
