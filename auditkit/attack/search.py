"""How the attack looks for edits: word by word as in the paper, or by default many at once."""

from collections import Counter
from math import ceil
from typing import Any

import numpy as np
from textattack.goal_function_results import GoalFunctionResultStatus
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText

from auditkit.attack.cost import copies_to_explain, words_to_replace
from auditkit.attack.goal import ExplanationShift
from auditkit.attack.texts import edited_words, units_by_word
from auditkit.seeds import derive_seed
from auditkit.settings.methods import ENOUGH_EDITS

# Candidates, each of which is the original with one edit.
Group = list[AttackedText]

# A copy that is ruled out shows nothing about the explainer, so it uses up only this share of a turn.
_RULED_OUT = 0.34


class Search(SearchMethod):
    goal_function: ExplanationShift
    is_black_box = True

    def _best(self, current: Any, candidates: list[AttackedText]) -> Any:
        """Return the best candidate's result that is strictly better and not backed by the model, else the current."""
        goal = self.goal_function
        results, _ = goal.get_results(candidates, asks_blame=False)
        for result in sorted(results, key=lambda each: -each.score):
            if result.score > current.score and not goal.state.is_backed(goal.variant(result.attacked_text)):
                return result
        return current

    def _is_over(self, current: Any) -> bool:
        goal = self.goal_function
        succeeded = current.goal_status == GoalFunctionResultStatus.SUCCEEDED
        return bool(goal.num_queries >= goal.query_budget or (succeeded and goal.settings.attack.stop_early))


class WordByWord(Search):
    """XAIFooler's Algorithm 1. With a random order or choice it is a row of Table 4, and with both the baseline."""

    def perform_search(self, initial: Any) -> Any:
        state = self.goal_function.state
        original = text = initial.attacked_text
        generator = np.random.default_rng(derive_seed(state.task.seed, "search"))
        words = sorted(self.get_indices_to_order(original)[1])
        if state.settings.edits is None and not self._offers_enough(original, words):
            state.kinds += ("typos",)
        is_shuffled = "random" in (state.settings.traits.search, state.settings.order)
        current = initial
        for word in generator.permutation(words).tolist() if is_shuffled else self._ascending(original, words):
            if self._is_over(current):
                break
            candidates = self._candidates(text, original, word)
            if candidates and state.settings.chooses_at_random:
                text = candidates[generator.integers(len(candidates))]
            elif candidates:
                current = self._best(current, candidates)
                text = current.attacked_text
        if text is current.attacked_text:
            return current
        # Random edits are explained once, at the end, and are kept however little they changed.
        results, _ = self.get_goal_results([text])
        return results[0] if results and results[0].rbo is not None else current

    def _offers_enough(self, original: AttackedText, words: list[int]) -> bool:
        """Return whether these words have enough edits to try without typos."""
        for word in words:
            self._candidates(original, original, word)
            if len(self.goal_function.state.tried) >= ENOUGH_EDITS:
                return True
        return False

    def _candidates(self, current: AttackedText, original: AttackedText, word: int) -> list[AttackedText]:
        """Return the edits of a word, indexed as in the original, that pass the constraints and keep the prediction."""
        place = int(current.attack_attrs["original_index_map"][word])
        indices = [place] if place >= 0 else []
        return self.goal_function.survivors(self.get_transformations(current, original, indices_to_modify=indices))

    def _ascending(self, original: AttackedText, words: list[int]) -> list[int]:
        """Sort the words by the score's fall when each is deleted. The paper writes "descending" and means this."""
        state = self.goal_function.state
        task, units = state.task.on(state.original.document), units_by_word(original)
        masks = np.zeros((len(words), len(task.document)), dtype=bool)
        for row, word in enumerate(words):
            masks[row, units[word]] = True
        return [words[row] for row in np.argsort(-task.score(masks), kind="stable")]


class InGroups(Search):
    """The default search, which makes many edits at once and explains only a few copies in full.

    An explanation costs the same whether its text has one edit or twenty, and their effects mostly add up. So the edits
    are dealt into as many groups as the explainer's cost allows: one for LIME on a long review, and single edits for a
    cheap explainer on a sentence. A group that is ruled out is halved, and the best groups are then joined.
    """

    def perform_search(self, initial: Any) -> Any:
        state = self.goal_function.state
        self._original = initial.attacked_text
        # The copies that may still be explained.
        self._turns: float = copies_to_explain(state.settings, state.open_words, state.cost)
        state.words_to_replace = words_to_replace(int(self._turns))
        state.postponed = []
        groups = self._deal()
        if state.settings.edits is None and len(state.tried) < ENOUGH_EDITS:
            state.kinds += ("typos",)
            state.tried.clear()
            groups = self._deal()
        best = self._join_best(*self._explain_each(initial, groups))
        state.postponed = None
        return best

    def _deal(self) -> list[Group]:
        """Return groups that pass every check. If they can be small, half of the turns are left for joining them."""
        goal = self.goal_function
        # Without a list of words, TextAttack would answer from its cache, which does not know that typos have joined.
        words = list(range(self._original.num_words))
        offered = self.get_transformations(self._original, self._original, indices_to_modify=words)
        waiting = self._in_turns(goal.survivors(offered))
        size = min(goal.state.budget, ceil(len(waiting) / ceil(self._turns / 2)))
        groups: list[Group] = []
        while waiting and len(groups) < self._turns:
            group: Group = []
            while len(group) < size:
                drawn = self._fitting(group, waiting, size)
                if not drawn:
                    break
                waiting = [each for each in waiting if each not in drawn]
                group = self._grow(group, drawn)
            if group:
                groups.append(group)
        return groups

    def _explain_each(self, best: Any, waiting: list[Group]) -> tuple[Any, list[Group]]:
        """Return the best result, and the groups not ruled out, the most damaging first."""
        goal = self.goal_function
        standing = []
        while waiting and self._turns > 0 and not self._is_over(best):
            group = waiting.pop(0)
            copy = self._copy(group)
            best = self._best(best, [copy])
            text = goal.variant(copy).document.text
            evaluation = goal.state.evaluations.get(text)
            if evaluation and evaluation.is_allowed and not goal.state.backed.get(text):
                self._turns -= 1
                standing.append((evaluation.damage if evaluation.has_moved else 0.0, group))
                continue
            self._turns -= _RULED_OUT
            middle = len(group) // 2
            if middle:
                waiting[:0] = filter(None, [self._grow([], group[:middle]), self._grow([], group[middle:])])
        standing.sort(key=lambda pair: -pair[0])
        return best, [group for _, group in standing]

    def _join_best(self, best: Any, groups: list[Group]) -> Any:
        """Add the other groups to the first, and keep each addition that does more damage."""
        kept = groups[0] if groups else []
        for group in groups[1:]:
            if self._turns <= 0 or self._is_over(best):
                break
            larger = self._grow(kept, self._fitting(kept, group, self.goal_function.state.budget))
            if len(larger) > len(kept):
                self._turns -= 1
                copy = self._copy(larger)
                best = self._best(best, [copy])
                if best.attacked_text is copy:
                    kept = larger
        return best

    def _in_turns(self, candidates: Group) -> Group:
        """Sort the candidates so that each word's best comes before any word's second, and the kinds alternate."""
        seen: Counter[object] = Counter()
        keys = {}
        for candidate in sorted(candidates, key=lambda each: each.attack_attrs.get("preference", 0)):
            edits = self.goal_function.variant(candidate).edits
            kinds = tuple(edit.kind for edit in edits)
            place = kinds, tuple(edit.start for edit in edits)
            seen.update([place, kinds])
            keys[candidate.text] = seen[place], seen[kinds]
        return sorted(candidates, key=lambda each: keys[each.text])

    def _fitting(self, group: Group, waiting: Group, size: int) -> Group:
        """Return the first candidates that fill the group to that size, at words that the recipe still lets change."""
        goal = self.goal_function
        drawn: Group = []
        copy = self._copy(group)
        open_words = set(self.get_indices_to_order(copy)[1])
        for candidate in waiting:
            if len(group) + len(drawn) >= size:
                break
            if copy is not self._original:
                before = goal.variant(copy)
                after = before.with_all(goal.variant(candidate).edits)
                if after is None or after is before or len(after.edits) > goal.state.budget:
                    continue
                if not edited_words(copy, before, after) <= open_words:
                    continue
            drawn.append(candidate)
            copy = self._copy(group + drawn)
            open_words = set(self.get_indices_to_order(copy)[1])
        return drawn

    def _grow(self, group: Group, drawn: Group) -> Group:
        """Return the group with those of the drawn candidates that pass beside it. Halving finds those that do not."""
        if not drawn or self._passes(self._copy(group + drawn)):
            return group + drawn
        middle = len(drawn) // 2
        return self._grow(self._grow(group, drawn[:middle]), drawn[middle:]) if middle else group

    def _passes(self, copy: AttackedText) -> bool:
        """Return whether the copy keeps the prediction and meets every constraint. If so, its edits count as tried."""
        goal = self.goal_function
        if not goal.survivors(self.filter_transformations([copy], self._original, self._original)):
            return False
        if not all(check.passing([copy], self._original) for check in goal.state.postponed or ()):
            return False
        goal.state.tried.update(goal.variant(copy).edits)
        return True

    def _copy(self, group: Group) -> AttackedText:
        """Return the original with the edits of all candidates in the group."""
        if len(group) <= 1:
            return group[0] if group else self._original
        goal = self.goal_function
        variant = goal.variant(group[0])
        for candidate in group[1:]:
            variant = variant.with_all(goal.variant(candidate).edits) or variant
        return goal.successor(self._original, variant, group[0].attack_attrs["last_transformation"])
