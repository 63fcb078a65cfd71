"""English substitutes that are chosen for their sentence, in any field."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditkit.attack.perturb import words
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.contextual import ranking, rules
from auditkit.attack.perturb.contextual.classes import ClassNames
from auditkit.attack.perturb.contextual.entailment import load_entailment_model
from auditkit.attack.perturb.contextual.masked import load_masked_model
from auditkit.attack.perturb.contextual.pool import Candidate, examine, gather
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot, slot_at
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.document import Document, Unit

_MIN_ENTAILMENT = 0.97
# Words that are read at once. Each holds two rows as long as the vocabulary.
_CHUNK = 32


class Place(NamedTuple):
    """A word that may be replaced, and the substitutes that the reviewed list allows for it."""

    unit: Unit
    context: Context
    slot: Slot
    reviewed: list[str]


class ContextualSynonyms:
    def __init__(
        self,
        masked_model: str,
        entailment_model: str,
        tagger: str,
        candidates: int,
        device: str,
        class_names: Sequence[str],
    ) -> None:
        self._reader = Reader(load_tagger(tagger))
        self._masked = load_masked_model(masked_model, device)
        self._entailment = load_entailment_model(entailment_model, device)
        self._candidates = candidates
        self._classes = ClassNames(class_names)
        self.weights = ranking.load_weights()

    def offers(self, document: Document, positions: Sequence[int]) -> list[Edit]:
        """For each of these words its substitutes, the best first, in the word's own case."""
        places, edits = list(self.places(document, positions)), []
        for start in range(0, len(places), _CHUNK):
            chunk = places[start : start + _CHUNK]
            shortlists = [ranking.shortlist(self.weights["shortlist"], pool) for pool in self.pools(chunk)]
            for (unit, *_, reviewed), examined in zip(chunk, self.examine(shortlists), strict=True):
                edits += [
                    Edit(unit.start, unit.end, unit.text, words.match_case(word, unit.text), "synonyms")
                    for word in ranking.choose(self.weights["final"], examined, reviewed)[: self._candidates]
                ]
        return edits

    def keeps_sense(self, document: Document, edits: Sequence[Edit]) -> list[bool]:
        """For each edit alone, whether its sentence and the original follow from each other."""
        slots = [slot_at(document, edit.start, edit.end) for edit in edits]
        pairs = [(s.filled(s.word), s.filled(edit.substitute.lower())) for s, edit in zip(slots, edits, strict=True)]
        backward = self._entailment.probabilities([(new, old) for old, new in pairs])
        left = [pair for pair, found in zip(pairs, backward, strict=True) if found >= _MIN_ENTAILMENT]
        forward = dict(zip(left, self._entailment.probabilities(left), strict=True))
        return [forward.get(pair, 0) >= _MIN_ENTAILMENT for pair in pairs]

    def places(self, document: Document, positions: Sequence[int]) -> Iterator[Place]:
        for position in positions:
            unit = document.units[position]
            if not words.is_replaceable(document, position) or unit.text in self._classes:
                continue
            context = self._reader.context(document, position)
            listed = dict.fromkeys(load_thesaurus().reviewed(context))
            reviewed = [word for word in listed if rules.fits(context, word) and word not in self._classes]
            if rules.is_open(context) and (reviewed or load_senses().uses(context.part, context.lemma or "")):
                yield Place(unit, context, slot_at(document, unit.start, unit.end), reviewed)

    def pools(self, places: Sequence[Place]) -> list[list[Candidate]]:
        """For each place, all that the rules allow beside the reviewed substitutes."""
        return [
            [
                candidate
                for candidate in gather(self._masked, place.context, place.slot, guesses)
                if candidate.substitute not in place.reviewed and candidate.substitute not in self._classes
            ]
            for place, guesses in zip(places, self._masked.guess([place.slot for place in places]), strict=True)
        ]

    def examine(self, shortlists: Sequence[Sequence[Candidate]]) -> list[list[Candidate]]:
        examined = iter(examine(self._masked, self._entailment, [each for found in shortlists for each in found]))
        return [[next(examined) for _ in found] for found in shortlists]
