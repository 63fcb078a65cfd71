"""An explainer's name with a budget of its own, such as `lime@500`, and the budgets that `recommend` tries."""

from typing import NamedTuple


class Ladder(NamedTuple):
    key: str
    amounts: tuple[int, ...]


LADDERS = {
    **dict.fromkeys(("lime", "eli5", "eli5-stock"), Ladder("lime.samples", (250, 1000, 5000))),
    "shap": Ladder("shap.passes", (100, 500, 2000)),
    **dict.fromkeys(("evodropx", "evodropx-robust"), Ladder("evodropx.passes", (100, 400, 1600))),
    **dict.fromkeys(("ig", "ig-x-input"), Ladder("ig.steps", (16, 64))),
}


def split_budget(name: str) -> tuple[str, dict[str, int]]:
    """The explainer, and the setting that its name carries, if any."""
    explainer, _, amount = name.partition("@")
    if explainer in LADDERS and amount.isascii() and amount.isdigit() and len(amount) < 10:
        return explainer, {LADDERS[explainer].key: int(amount)}
    return name, {}


def section_of(name: str) -> str | None:
    """The section of the settings that has a built-in explainer's budget, and its other choices."""
    ladder = LADDERS.get(split_budget(name)[0])
    return ladder.key.partition(".")[0] if ladder else None
