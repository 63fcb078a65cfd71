"""The model's answers so far, within a strict budget, and each unit's own effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from auditkit.arrays import Floats, Ints, Masks

# Further corruptions are probed only while this leaves the search a part of the budget.
_PROBES_SHARE = 0.6
# The weights of delete, mask and zero in a unit's effect alone, and the share of its effect in context.
_SHARES, _IN_CONTEXT = (1, 3, 1), 0.1
# A model's answers vary in their last places with the batch, which must not order units that do the same.
_DECIMALS = 5


@dataclass(frozen=True)
class Model:
    """A model as the search sees it. Its levels are on a scale on which units add up, such as log-odds."""

    # For each corruption, deletion first: from masks, in which True corrupts a unit, to levels.
    levels: Sequence[Callable[[Masks], Floats]]
    # From levels to the score that SRG is taken of.
    score: Callable[[Floats], Floats]
    # A regressor's units matter by the size of their effect, whichever its sign.
    signed: bool = True
    # For a pair: the position of its second field's first unit.
    second_field: int | None = None


class Answers:
    def __init__(self, units: int, model: Model, budget: int) -> None:
        self.units, self.model, self.budget = units, model, budget
        self.passes = 1
        # By corruption, then by the mask's bytes. The whole text is the same input under every corruption.
        whole = np.zeros((1, units), dtype=bool)
        self.whole = float(model.levels[0](whole)[0])
        self.known = [{whole.tobytes(): self.whole} for _ in model.levels]
        for corruption in range(len(self.known)):
            self.ask(~whole, corruption)

    @property
    def left(self) -> int:
        return self.budget - self.passes

    def ask(self, masks: Masks, corruption: int) -> Floats:
        known = self.known[corruption]
        new = {mask.tobytes(): mask for mask in masks if mask.tobytes() not in known}
        if new:
            known.update(zip(new, self.model.levels[corruption](np.array([*new.values()])).tolist(), strict=True))
            self.passes += len(new)
        return np.array([known[mask.tobytes()] for mask in masks])

    def table(self) -> tuple[Masks, Ints, Floats]:
        """Return all masks that were asked about, with their corruptions and their levels."""
        rows = [(np.frombuffer(mask, bool), at, known[mask]) for at, known in enumerate(self.known) for mask in known]
        masks, corruptions, levels = map(np.array, zip(*rows, strict=True))
        return masks, corruptions, levels


def own_effects(answers: Answers) -> Floats:
    """Return each unit's effect: mostly what it does alone, which no other edit can change.

    What the text loses when the unit is deleted counts a little, and so orders the words that need their context.
    """
    model, units = answers.model, answers.units
    alone = [_alone(answers, 0)]
    lost = answers.whole - answers.ask(np.eye(units, dtype=bool), 0) if units <= answers.left else None
    for corruption in range(1, len(answers.known)):
        if answers.passes + units + 2 <= _PROBES_SHARE * answers.budget:
            alone.append(_alone(answers, corruption))
    effects = np.average(alone, axis=0, weights=_SHARES[: len(alone)])
    if lost is not None and model.signed:
        effects = (1 - _IN_CONTEXT) * effects + _IN_CONTEXT * lost
    elif not model.signed:
        # A regressor's score is the distance from its output for the whole text, so the context is half of it.
        effects = np.abs(effects) if lost is None else (np.abs(effects) + np.abs(lost)) / 2
    largest = np.abs(effects).max()
    return (effects / largest).round(_DECIMALS) * largest if largest else effects


def _alone(answers: Answers, corruption: int) -> Floats:
    """Return what each unit does alone. In a pair, the other field stays beside it."""
    in_second = np.arange(answers.units) >= (answers.model.second_field or 0)
    own_field = in_second[:, None] == in_second
    alone = own_field & ~np.eye(answers.units, dtype=bool)
    return answers.ask(alone, corruption) - answers.ask(own_field, corruption)
