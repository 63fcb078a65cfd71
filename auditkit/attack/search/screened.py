"""The default search: guess what every edit would do, and explain in full only the most promising sets of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from textattack.shared import AttackedText

from auditkit.attack.search.base import Search
from auditkit.attack.search.probing import Prober
from auditkit.attack.texts import edited_words, successor

# An explanation that asks for no more inputs than this is cheaper to make than to guess.
_CHEAP = 64
# The most promising candidates that pass the language checks, from which a round's plans are made.
_SHORTLIST = 10
# A long text has room for more edits, and gets up to this many.
_LONGEST_SHORTLIST = 40


class Screened(Search):
    def __init__(self, finalists: int = 2) -> None:
        self.finalists = finalists

    def perform_search(self, initial: Any) -> Any:
        original, current = initial.attacked_text, initial
        words = self._open_words(original)
        while not self._is_over(current):
            best = self._probing_round(current, original, words)
            if best is current:
                break
            current = best
        return current

    def extra_repr_keys(self) -> list[str]:
        return ["finalists"]

    def _probing_round(self, current: Any, original: AttackedText, words: list[int]) -> Any:
        """The costly language checks run on the best candidates only, until the shortlist is full."""
        goal, state = self.goal_function, self.goal_function.state
        with goal.postponing_checks() as checks:
            texts = self._candidates(current.attacked_text, original, words)
        if state.cost <= _CHEAP or len(texts) <= self.finalists:
            evaluations = [state.evaluate(goal.variant(text)) for text in texts]
            damages = [each.damage if each and each.admissible else 0.0 for each in evaluations]
            order = sorted(range(len(texts)), key=damages.__getitem__, reverse=True)
            passing = self._passing(texts, order, checks, original)
            while shortlist := list(islice(passing, _SHORTLIST)):
                best = self._best(current, [texts[index] for index in shortlist])
                if best is not current or damages[shortlist[-1]] <= current.score:
                    return best
            return current
        prober = Prober(state, goal.variant(current.attacked_text), [goal.variant(text) for text in texts])
        size = min(max(_SHORTLIST, 2 * state.budget), _LONGEST_SHORTLIST)
        shortlist = list(islice(self._passing(texts, prober.ranked(), checks, original), size))
        return self._first_gain(current, original, texts, prober.proposals(shortlist, self.finalists))

    def _passing(
        self, texts: list[AttackedText], order: list[int], checks: list[Any], original: AttackedText
    ) -> Iterator[int]:
        """The indices of the texts that pass the postponed checks, which run in small batches as they are needed."""
        for start in range(0, len(order), _SHORTLIST // 2):
            batch = order[start : start + _SHORTLIST // 2]
            passed = [texts[index] for index in batch]
            for check in dict.fromkeys(checks):
                passed = check.call_many(passed, original)
            kept = set(map(id, self.goal_function.survivors(passed)))
            yield from (index for index in batch if id(texts[index]) in kept)

    def _first_gain(
        self, current: Any, original: AttackedText, texts: list[AttackedText], proposals: Iterable[list[list[int]]]
    ) -> Any:
        for plans in proposals:
            combined = [self._combine(original, [texts[index] for index in plan]) for plan in plans]
            if (best := self._best(current, combined)) is not current:
                return best
        return current

    def _combine(self, original: AttackedText, candidates: list[AttackedText]) -> AttackedText:
        """Make the candidates' edits one after another. One that the constraints then refuse is left out."""
        goal, text = self.goal_function, candidates[0]
        for candidate in candidates[1:]:
            variant = goal.variant(text)
            wanted = variant.with_all(each for each in goal.variant(candidate).edits if each not in variant.edits)
            if wanted is None or wanted is variant or not goal.state.allows(variant, wanted):
                continue
            goal.state.remember(wanted)
            longer = successor(text, variant, wanted)
            longer.attack_attrs["last_transformation"] = candidate.attack_attrs["last_transformation"]
            if edited_words(text, variant, wanted) <= set(self.get_indices_to_order(text)[1]):
                text = next(iter(goal.survivors(self.filter_transformations([longer], text, original))), text)
        return text
