"""English substitutes that are chosen for their sentence, in any field."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cachetools import LRUCache

from auditkit.attack.perturb import words
from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.classes import ClassNames
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.contextual import ranking, rules
from auditkit.attack.perturb.contextual.entailment import load_entailment_model
from auditkit.attack.perturb.contextual.guesses import Guesses, load_guesser
from auditkit.attack.perturb.contextual.pool import Candidate, examine, gather
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot, slot_at
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.synonyms import SYNONYMS, Synonyms
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document, Unit

# Units that are read at once. Each word holds two rows as long as the vocabulary.
_CHUNK = 32


class Place(NamedTuple):
    """A word that may be replaced, and what the masked model expects there."""

    unit: Unit
    context: Context
    slot: Slot
    guesses: Guesses


class ContextualSynonyms(Synonyms):
    def __init__(self, checks: TextChecks, class_names: Sequence[str]) -> None:
        super().__init__(checks)
        self._reader = Reader(load_tagger(self.settings.tagger))
        self._masked = load_guesser(self.settings.masked_model, checks.device)
        self._entailment = load_entailment_model(self.settings.entailment_model, checks.device)
        self._classes = ClassNames(class_names)
        # For the latest documents, the edits of each word that was read.
        self._known: LRUCache[Document, dict[Unit, list[Edit]]] = LRUCache(4)

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """For each of these words its substitutes in the original sentence, the best first, in the word's own case."""
        if language != "en":
            return []
        document = current.original
        known = self._known.setdefault(document, {})
        unread = [position for position in positions if document.units[position] not in known]
        for start in range(0, len(unread), _CHUNK):
            known.update(self._read(document, unread[start : start + _CHUNK]))
        return [edit for position in positions for edit in known[document.units[position]]]

    def _read(self, document: Document, positions: Sequence[int]) -> dict[Unit, list[Edit]]:
        weights, places = ranking.load_weights(), self.places(document, positions)
        shortlists = [ranking.shortlist(weights["shortlist"], self.pool(place)) for place in places]
        edits: dict[Unit, list[Edit]] = {document.units[position]: [] for position in positions}
        for (unit, *_), examined in zip(places, self.examine(shortlists), strict=True):
            for word in ranking.choose(weights["final"], examined, self.settings.min_confidence):
                edits[unit].append(Edit(unit.start, unit.end, unit.text, words.match_case(word, unit.text), SYNONYMS))
        return {unit: own[: self.settings.candidates] for unit, own in edits.items()}

    def places(self, document: Document, positions: Sequence[int]) -> list[Place]:
        found = list(self._open_words(document, positions))
        slots = [slot_at(document, unit.start, unit.end) for unit, _ in found]
        return [
            Place(unit, context, slot, guesses)
            for (unit, context), slot, guesses in zip(found, slots, self._masked.guess(slots), strict=True)
        ]

    def pool(self, place: Place) -> list[Candidate]:
        found = gather(self._masked, place.context, place.slot, place.guesses)
        return [candidate for candidate in found if candidate.substitute not in self._classes]

    def examine(self, shortlists: Sequence[Sequence[Candidate]]) -> list[list[Candidate]]:
        examined = iter(examine(self._entailment, [each for found in shortlists for each in found]))
        return [[next(examined) for _ in found] for found in shortlists]

    def _open_words(self, document: Document, positions: Sequence[int]) -> Iterator[tuple[Unit, Context]]:
        for position in positions:
            unit = document.units[position]
            if not words.is_replaceable(document, position) or unit.text in self._classes:
                continue
            context = self._reader.context(document, position)
            is_known = load_senses().uses(context.part, context.lemma or "") or load_thesaurus().reviewed(context)
            if is_known and rules.is_open(context):
                yield unit, context
