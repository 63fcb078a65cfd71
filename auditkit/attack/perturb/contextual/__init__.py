"""English substitutes that are chosen for their sentence, in any field."""

from collections.abc import Sequence

from auditkit.attack.perturb import words
from auditkit.attack.perturb.context import Context, Reader
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.classes import ClassNames
from auditkit.attack.perturb.contextual.entailment import load_entailment_model
from auditkit.attack.perturb.contextual.masked import load_masked_model
from auditkit.attack.perturb.contextual.pool import Candidate, gather
from auditkit.attack.perturb.contextual.ranking import Stage, score
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot, slot_at
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.document import Document

MIN_SHORTLIST, MIN_FINAL, MIN_ENTAILMENT = 0.22, 0.4, 0.95
_SHORTLIST = 5
# Words that are read at once. Each holds two rows as long as the vocabulary.
_CHUNK = 32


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

    def offers(self, document: Document, positions: Sequence[int]) -> list[Edit]:
        """For each of these words its substitutes, the best first, in the word's own case."""
        replaceable = (position for position in positions if words.is_replaceable(document, position))
        contexts = [(document.units[position], self._reader.context(document, position)) for position in replaceable]
        chosen = [(unit, found) for unit, found in contexts if unit.text not in self._classes and rules.is_open(found)]
        edits = []
        for start in range(0, len(chosen), _CHUNK):
            chunk = chosen[start : start + _CHUNK]
            ranked = self._ranked([(context, slot_at(document, unit.start, unit.end)) for unit, context in chunk])
            for (unit, context), found in zip(chunk, ranked, strict=True):
                reviewed = [word for word in load_thesaurus().reviewed(context) if rules.fits(context, word)]
                allowed = [word for word in dict.fromkeys(reviewed + found) if word not in self._classes]
                edits += [
                    Edit(unit.start, unit.end, unit.text, words.match_case(word, unit.text), "synonyms")
                    for word in allowed[: self._candidates]
                ]
        return edits

    def keeps_sense(self, document: Document, edits: Sequence[Edit]) -> list[bool]:
        """For each edit alone, whether its sentence and the original follow from each other."""
        slots = [slot_at(document, edit.start, edit.end) for edit in edits]
        pairs = [(s.filled(s.word), s.filled(edit.substitute.lower())) for s, edit in zip(slots, edits, strict=True)]
        backward = self._entailment.probabilities([(new, old) for old, new in pairs])
        left = [pair for pair, found in zip(pairs, backward, strict=True) if found >= MIN_ENTAILMENT]
        forward = dict(zip(left, self._entailment.probabilities(left), strict=True))
        return [forward.get(pair, 0) >= MIN_ENTAILMENT for pair in pairs]

    def _ranked(self, places: list[tuple[Context, Slot]]) -> list[list[str]]:
        known = [place for place in places if load_senses().uses(place[0].part, place[0].lemma or "")]
        guesses = self._masked.guess([slot for _, slot in known])
        shortlists = {
            place: _best(gather(self._masked, *place, found), "shortlist", MIN_SHORTLIST)[:_SHORTLIST]
            for place, found in zip(known, guesses, strict=True)
        }
        candidates = [candidate for shortlist in shortlists.values() for candidate in shortlist]
        for candidate, likeness in zip(candidates, self._masked.compare([c[:2] for c in candidates]), strict=True):
            candidate.evidence.update(likeness._asdict())
        return [[c.substitute for c in _best(shortlists.get(place, []), "final", MIN_FINAL)] for place in places]


def _best(candidates: list[Candidate], stage: Stage, least: float) -> list[Candidate]:
    ordered = sorted(candidates, key=lambda candidate: -score(stage, candidate.evidence))
    return [candidate for candidate in ordered if score(stage, candidate.evidence) >= least]
