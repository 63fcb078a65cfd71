"""The default search: make many edits at once, and explain only a few copies in full.

An explanation costs the same whether its text has one edit or twenty, and their effects mostly add up. So the edits
are dealt into as many groups as the explainer's cost allows: one for LIME on a long review, and single edits for a
cheap explainer on a sentence. A group that is ruled out is halved, and the best groups are then joined.
"""

from collections import Counter
from math import ceil
from typing import Any

from textattack.shared import AttackedText

from auditkit.attack.cost import copies_to_explain, words_to_replace
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.search.base import Search
from auditkit.attack.texts import edited_words, successor
from auditkit.settings.methods import ENOUGH_EDITS

# A copy that is ruled out shows nothing about the explainer, so it uses up only this share of a turn.
_RULED_OUT = 0.34


class InGroups(Search):
    """A candidate is the original with one edit. A copy is the original with the edits of a group of candidates."""

    def perform_search(self, initial: Any) -> Any:
        state = self.goal_function.state
        self._original = initial.attacked_text
        self._turns: float = copies_to_explain(state.settings, state.open_words, state.cost)
        state.words_to_replace = words_to_replace(int(self._turns))
        groups = self._deal()
        if len(state.tried) < ENOUGH_EDITS and state.add_typos():
            state.tried.clear()
            groups = self._deal()
        best, groups = self._explain_each(initial, groups)
        return self._join_best(best, groups)

    def _deal(self) -> list[list[AttackedText]]:
        """Groups of candidates that pass every check together. If they can be small, half of the turns are left."""
        goal = self.goal_function
        # Without a list of words, TextAttack would answer from its cache, which does not know that typos have joined.
        words = list(range(self._original.num_words))
        with goal.postponing_checks() as checks:
            offered = self.get_transformations(self._original, self._original, indices_to_modify=words)
            waiting = self._in_turns(goal.survivors(offered))
        self._checks = list(dict.fromkeys(checks))
        size = min(goal.state.budget, ceil(len(waiting) / ceil(self._turns / 2)))
        groups: list[list[AttackedText]] = []
        while waiting and len(groups) < self._turns:
            group: list[AttackedText] = []
            while len(group) < size:
                drawn = self._fitting(group, waiting, size)
                if not drawn:
                    break
                waiting = [each for each in waiting if each not in drawn]
                group = self._grow(group, drawn)
            if group:
                groups.append(group)
        return groups

    def _explain_each(self, best: Any, waiting: list[list[AttackedText]]) -> tuple[Any, list[list[AttackedText]]]:
        """The best result, and the groups that were not ruled out, the most damaging first."""
        goal = self.goal_function
        standing = []
        while waiting and self._turns > 0 and not self._is_over(best):
            group = waiting.pop(0)
            copy = self._copy(group)
            best = self._best(best, [copy])
            damage = goal.state.damage_that_counts(goal.variant(copy))
            self._turns -= _RULED_OUT if damage is None else 1
            if damage is not None:
                standing.append((damage, group))
            elif len(group) > 1:
                halves = (self._grow([], half) for half in _halves(group))
                waiting[:0] = filter(None, halves)
        standing.sort(key=lambda pair: -pair[0])
        return best, [group for _, group in standing]

    def _join_best(self, best: Any, groups: list[list[AttackedText]]) -> Any:
        """Adds the other groups to the most damaging one, and keeps each addition that does more damage."""
        goal = self.goal_function
        kept = groups[0] if groups else []
        for group in groups[1:]:
            if self._turns <= 0 or self._is_over(best):
                break
            larger = self._grow(kept, self._fitting(kept, group, goal.state.budget))
            if len(larger) > len(kept):
                self._turns -= 1
                copy = self._copy(larger)
                best = self._best(best, [copy])
                if best.attacked_text is copy:
                    kept = larger
        return best

    def _in_turns(self, candidates: list[AttackedText]) -> list[AttackedText]:
        """Each word's best edit comes before any word's second, and the kinds of edit alternate."""
        seen: Counter[object] = Counter()
        keys = {}
        for candidate in sorted(candidates, key=lambda each: each.attack_attrs.get("preference", 0)):
            kinds = tuple(edit.kind for edit in self._edits(candidate))
            place = kinds, tuple(edit.start for edit in self._edits(candidate))
            seen[place] += 1
            seen[kinds] += 1
            keys[candidate.text] = seen[place], seen[kinds]
        return sorted(candidates, key=lambda each: keys[each.text])

    def _fitting(self, group: list[AttackedText], waiting: list[AttackedText], size: int) -> list[AttackedText]:
        """The first candidates that fill the group to that size, at words that the recipe still lets change."""
        goal = self.goal_function
        drawn: list[AttackedText] = []
        copy = self._copy(group)
        open_words = set(self.get_indices_to_order(copy)[1])
        for candidate in waiting:
            if len(group) + len(drawn) >= size:
                break
            if copy is not self._original:
                before = goal.variant(copy)
                after = before.with_all(self._edits(candidate))
                if after is None or after is before or len(after.edits) > goal.state.budget:
                    continue
                if not edited_words(copy, before, after) <= open_words:
                    continue
            drawn.append(candidate)
            copy = self._copy([*group, *drawn])
            open_words = set(self.get_indices_to_order(copy)[1])
        return drawn

    def _grow(self, group: list[AttackedText], drawn: list[AttackedText]) -> list[AttackedText]:
        """The group with those of the drawn candidates that pass every check beside it. Halving finds the others."""
        if not drawn or self._passes(self._copy([*group, *drawn])):
            return [*group, *drawn]
        if len(drawn) == 1:
            return group
        first, second = _halves(drawn)
        return self._grow(self._grow(group, first), second)

    def _passes(self, copy: AttackedText) -> bool:
        """Whether the copy keeps the prediction and meets every constraint. If so, its edits count as tried."""
        goal = self.goal_function
        with goal.postponing_checks():
            left = goal.survivors(self.filter_transformations([copy], self._original, self._original))
        for check in self._checks:
            left = check.call_many(left, self._original)
        return bool(goal.survivors(left))

    def _copy(self, group: list[AttackedText]) -> AttackedText:
        if len(group) <= 1:
            return group[0] if group else self._original
        state = self.goal_function.state
        variant = self.goal_function.variant(group[0])
        for candidate in group[1:]:
            variant = variant.with_all(self._edits(candidate)) or variant
        state.remember(variant)
        copy = successor(self._original, state.original, variant)
        copy.attack_attrs["last_transformation"] = group[0].attack_attrs["last_transformation"]
        return copy

    def _edits(self, candidate: AttackedText) -> tuple[Edit, ...]:
        return self.goal_function.variant(candidate).edits


def _halves(group: list[AttackedText]) -> tuple[list[AttackedText], list[AttackedText]]:
    middle = len(group) // 2
    return group[:middle], group[middle:]
