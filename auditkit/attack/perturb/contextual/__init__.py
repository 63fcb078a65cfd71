"""English substitutes that are chosen for their sentence, in any field."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditkit.attack.perturb import words
from auditkit.attack.perturb.classes import ClassNames
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.contextual import ranking, rules
from auditkit.attack.perturb.contextual.entailment import load_entailment_model
from auditkit.attack.perturb.contextual.guesses import Guesses, load_guesser
from auditkit.attack.perturb.contextual.pool import Candidate, examine, gather
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot, slot_at
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.document import Document, Unit
from auditkit.settings.language import LanguageSettings

# Units that are read at once. Each word holds two rows as long as the vocabulary.
_CHUNK = 32


class Place(NamedTuple):
    """A word that may be replaced, and what the masked model expects there."""

    unit: Unit
    context: Context
    slot: Slot
    guesses: Guesses


class ContextualSynonyms:
    def __init__(self, settings: LanguageSettings, device: str, class_names: Sequence[str]) -> None:
        self._settings = settings
        self._reader = Reader(load_tagger(settings.tagger))
        self._masked = load_guesser(settings.masked_model, device)
        self._entailment = load_entailment_model(settings.entailment_model, device)
        self._classes = ClassNames(class_names)

    def offers(self, document: Document, positions: Sequence[int]) -> list[Edit]:
        """For each of these words its substitutes, the best first, in the word's own case."""
        weights, settings, edits = ranking.load_weights(), self._settings, []
        for start in range(0, len(positions), _CHUNK):
            places = self.places(document, positions[start : start + _CHUNK])
            shortlists = [ranking.shortlist(weights["shortlist"], self.pool(place)) for place in places]
            for (unit, *_), examined in zip(places, self.examine(shortlists), strict=True):
                chosen = ranking.choose(weights["final"], examined, settings.min_confidence)
                edits += [
                    Edit(unit.start, unit.end, unit.text, words.match_case(word, unit.text), "synonyms")
                    for word in chosen[: settings.candidates]
                ]
        return edits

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
