"""What a kind of edit is, and the kinds that are harmless by the way they are made."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from auditkit.attack.perturb.edit import Edit, unit_of
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document


class Step(NamedTuple):
    """A copy, and the edit that was made last in it."""

    variant: Variant
    edit: Edit


class Kind:
    """Offers edits, and checks them in three stages from the cheapest on. By default every edit passes."""

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """The edits that start at these units of the original."""
        raise NotImplementedError

    def keeps_grammar(self, steps: Sequence[Step]) -> list[bool]:
        return [True] * len(steps)

    def keeps_meaning(self, steps: Sequence[Step]) -> list[bool]:
        return [True] * len(steps)

    def stays_fluent(self, steps: Sequence[Step]) -> list[bool]:
        return [True] * len(steps)


class ByRule(Kind):
    """A kind whose edits all come from one function of the document and its language."""

    def __init__(self, rule: Callable[[Document, str], list[Edit]]) -> None:
        self._rule = rule
        self._by_unit = lru_cache(maxsize=4)(self._group)

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        by_unit = self._by_unit(current.original, language)
        return [edit for position in positions for edit in by_unit.get(position, ())]

    def _group(self, document: Document, language: str) -> dict[int, list[Edit]]:
        by_unit: dict[int, list[Edit]] = {}
        for edit in self._rule(document, language):
            by_unit.setdefault(unit_of(document, edit), []).append(edit)
        return by_unit
