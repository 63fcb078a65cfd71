"""English substitutes that are chosen for their sentence, in any field.

Two logistic models weigh the evidence for a substitute. The first draws up a shortlist, and the second also weighs
what the entailment model finds. scripts/fit_substitutes.py fits them.
"""

import math
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files

from cachetools import LRUCache

from auditkit.attack.perturb import words
from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.context import context_at
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.entailment import EntailmentModel
from auditkit.attack.perturb.contextual.pool import Candidate, gather
from auditkit.attack.perturb.edit import SYNONYMS, Edit
from auditkit.attack.perturb.masked import MaskedModel, slot_at
from auditkit.attack.perturb.networks import load
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document, Unit
from auditkit.settings.language import LanguageSettings

WEIGHTS = tomllib.loads(files(__name__).joinpath("weights.toml").read_text(encoding="utf-8"))
# Units that are read at once. Each word holds two rows as long as the vocabulary.
_CHUNK = 32
_SHORTLIST, _MIN_SHORTLIST = 8, 0.35
# In log-odds. Two words of which neither comes this near to entailing the other are opposites: rose, declined.
_MIN_ENTAILMENT = -3.0


class ContextualSynonyms(TextChecks):
    def __init__(self, settings: LanguageSettings, device: str, classes: Sequence[str]) -> None:
        super().__init__(settings, device, classes)
        without = "attack.synonyms=wordnet"
        self._masked = load(MaskedModel, settings.masked_model, device, "masked_model", without)
        self.entailment = load(EntailmentModel, settings.entailment_model, device, "entailment_model", without)
        # For the latest documents, the edits of each word that was read.
        self._known: LRUCache[Document, dict[Unit, list[Edit]]] = LRUCache(4)

    def offers(self, current: Variant, positions: Sequence[int], language: str) -> list[Edit]:
        """The networks read the original sentence, so earlier edits change nothing."""
        if language != "en":
            return []
        document = current.original
        known = self._known.setdefault(document, {})
        unread = [position for position in positions if document.units[position] not in known]
        for start in range(0, len(unread), _CHUNK):
            known.update(self._read(document, unread[start : start + _CHUNK]))
        return [edit for at in positions for edit in known[document.units[at]][: self.settings.candidates]]

    def _read(self, document: Document, positions: Sequence[int]) -> dict[Unit, list[Edit]]:
        shortlisted = []
        for pool in self.pools(document, positions):
            shortlisted += shortlist(WEIGHTS["shortlist"], pool)
        examined = self.entailment.examine(shortlisted)
        edits: dict[Unit, list[Edit]] = {document.units[position]: [] for position in positions}
        for unit, _, word, evidence in _best_first(WEIGHTS["final"], examined, self.settings.min_confidence):
            if max(evidence["entails"], evidence["is_entailed"]) > _MIN_ENTAILMENT:
                edits[unit].append(Edit(unit.start, unit.end, unit.text, words.match_case(word, unit.text), SYNONYMS))
        return edits

    def pools(self, document: Document, positions: Sequence[int]) -> list[list[Candidate]]:
        """The candidates for each of these words that may be replaced."""
        places = []
        for position in positions:
            unit = document.units[position]
            if words.is_replaceable(document, position) and unit.text not in self.classes:
                context = context_at(document, position, self.settings.tagger)
                if rules.is_open(context):
                    places.append((unit, slot_at(document, unit), context))
        guesses = self._masked.guess([slot for _, slot, _ in places])
        pools = (gather(self._masked, *place, guessed) for place, guessed in zip(places, guesses, strict=True))
        return [[each for each in pool if each.substitute not in self.classes] for pool in pools]


def shortlist(weights: Mapping[str, float], pool: Sequence[Candidate]) -> list[Candidate]:
    """The candidates for one word that are worth the entailment model's time."""
    return _best_first(weights, pool, _MIN_SHORTLIST)[:_SHORTLIST]


def _best_first(weights: Mapping[str, float], candidates: Sequence[Candidate], least: float) -> list[Candidate]:
    """The candidates whose score, between 0 and 1, is at least `least`."""

    def score(candidate: Candidate) -> float:
        values = {"intercept": 1.0, **candidate.evidence}
        return 1 / (1 + math.exp(-sum(weight * values[name] for name, weight in weights.items())))

    return sorted((candidate for candidate in candidates if score(candidate) >= least), key=score, reverse=True)
