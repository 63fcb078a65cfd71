"""The one object that the attack asks which edits are harmless."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress, product
from typing import Any, Literal, Self

from auditkit.attack.perturb import thesaurus
from auditkit.attack.perturb.checks import Step, TextChecks
from auditkit.attack.perturb.contextual import ContextualSynonyms
from auditkit.attack.perturb.edit import CUSTOM, FORM, SYNONYMS, TYPOS, Edit, unit_of
from auditkit.attack.perturb.foreign import ForeignSynonyms
from auditkit.attack.perturb.form import contractions, punctuation, spellings
from auditkit.attack.perturb.kept import is_kept
from auditkit.attack.perturb.languages import detect
from auditkit.attack.perturb.neighbours import source_name
from auditkit.attack.perturb.prose import Prose
from auditkit.attack.perturb.synonyms import ListedSynonyms
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.attack.perturb.typos import typos
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.seeds import derive_seed
from auditkit.settings.language import LanguageSettings

Check = Literal["keeps_grammar", "keeps_meaning", "stays_fluent"]
CHECKS: tuple[Check, ...] = ("keeps_grammar", "stays_fluent", "keeps_meaning")
# A rule reads one field, and yields a start, an end and a substitute for each of its edits. Two may overlap.
_RULES: dict[str, list[Callable[[Prose], Iterable[tuple[int, int, str]]]]] = {
    FORM: [contractions.contractions, spellings.spellings, punctuation.typography, punctuation.full_stop],
    TYPOS: [typos],
}


class Editor:
    """Offers edits and checks them. Resources load on first use, and are left behind when it is pickled."""

    def __init__(self, settings: LanguageSettings, device: str = "auto", class_names: Sequence[str] = ()) -> None:
        self.settings, self.checks = settings, TextChecks(settings, device)
        self._arguments = settings, device, tuple(class_names) if settings.keep_class_names else ()
        self._wants_synonyms = SYNONYMS in settings.first_kinds

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def load(self) -> Self:
        """Loads and checks every resource now, the quickest first, and gives the editor back."""
        _ = self.listed, load_tagger(self.settings.tagger)
        _ = self.checks.encoder, self.checks.language_model, self.checks.thresholds
        if self._wants_synonyms:
            _ = self.synonyms
        return self

    @property
    def names(self) -> dict[str, str]:
        """The resources by role, as a run records them."""
        settings = self.settings
        names = {"synonyms": source_name(settings.synonyms), "tagger": settings.tagger}
        names |= {"encoder": settings.encoder, "language_model": settings.language_model}
        if self.checks.calibrates:
            text, word = self.checks.thresholds
            names["encoder"] += f" (calibrated on loading: min_similarity {text}, min_word_similarity {word})"
        if self._wants_synonyms and settings.synonyms == "contextual":
            names |= {"masked_model": settings.masked_model, "entailment_model": settings.entailment_model}
        elif self.lacks_synonyms("en"):
            names |= {"multilingual_model": settings.multilingual_model, "synonyms_language": self.synonyms.language}
        return names

    def language_of(self, document: Document) -> str:
        return detect(document.text) if self.settings.language == "auto" else self.settings.language

    def lacks_synonyms(self, language: str) -> bool:
        """Whether synonyms are wanted, and their source is in another language."""
        return self._wants_synonyms and language != self.synonyms.language

    def replacements(
        self, current: Variant, positions: Sequence[int], kinds: Sequence[str], most: int | None = None, seed: int = 0
    ) -> list[Edit]:
        """The synonyms and typos for these units of the original, each word's best first.

        With `most`, each kind is asked about so many words at a time, until half as many have an edit. The order is
        drawn from the seed, with the reviewed list's words first, since the networks seldom read those in vain.
        """
        edits = []
        for kind in (kind for kind in kinds if kind != FORM):
            waiting = positions if most is None else _likely_first(current.original, positions, kind, seed)
            step = most or len(waiting)
            found: list[Edit] = []
            while waiting and 2 * len({edit.start for edit in found}) < step:
                found += self._offers(kind, current, waiting[:step])
                waiting = waiting[step:]
            edits += found
        return edits

    def edits_of_form(self, current: Variant, positions: Sequence[int]) -> list[Edit]:
        """The edits of form that start at these units of the original. They may touch stop words and punctuation."""
        return self._offers(FORM, current, positions) if FORM in self.settings.first_kinds else []

    def _offers(self, kind: str, current: Variant, positions: Sequence[int]) -> list[Edit]:
        original, language = current.original, self.language_of(current.original)
        if kind == SYNONYMS:
            offered = self.synonyms.offers(current, positions, language)
        else:
            by_unit = _made_by_rule(kind, original, language)
            offered = [edit for position in positions for edit in by_unit[position]]
        return [edit for edit in offered if not is_kept(original.text, self.settings.keep_words, edit.start, edit.end)]

    def passes(self, check: Check, steps: Sequence[Step]) -> list[bool]:
        """For each step, whether its edit passes the check. All steps are on one original.

        Typos and edits of form always pass. A user's own edits meet the rules for listed synonyms.
        """
        refused = set()
        for kind in {step.edit.kind for step in steps} & {SYNONYMS, CUSTOM}:
            own = [step for step in steps if step.edit.kind == kind]
            source = self.synonyms if kind == SYNONYMS else self.listed
            refused |= set(own).difference(getattr(source, check)(own))
        return [step not in refused for step in steps]

    def candidates(self, document: Document, positions: Sequence[int] | None = None) -> list[Edit]:
        """Every single edit that passes all checks, or those that start at some units."""
        original = Variant.unedited(document)
        positions = range(len(document)) if positions is None else positions
        offered = self.replacements(original, positions, self.settings.first_kinds)
        offered += self.edits_of_form(original, positions)
        copies = map(original.plus, offered)
        steps = [Step(copy, edit) for copy, edit in zip(copies, offered, strict=True) if copy]
        for check in CHECKS:
            steps = list(compress(steps, self.passes(check, steps)))
        # A regional spelling can be a synonym too, and then counts as the milder kind.
        distinct = {edit[:4]: edit for _, edit in steps}
        return sorted(distinct.values(), key=lambda edit: (edit.start, edit.end))

    @cached_property
    def synonyms(self) -> ContextualSynonyms | ForeignSynonyms | ListedSynonyms:
        if self.settings.synonyms == "contextual":
            return ContextualSynonyms(*self._arguments)
        source = self.listed.source
        if source is not None:
            language = source.language if self.settings.language == "auto" else self.settings.language
            if language != "en":
                return ForeignSynonyms(*self._arguments, language, source)
        return self.listed

    @cached_property
    def listed(self) -> ListedSynonyms:
        return ListedSynonyms(*self._arguments)


@lru_cache(maxsize=8)
def _made_by_rule(kind: str, document: Document, language: str) -> defaultdict[int, list[Edit]]:
    """The document's edits of form or its typos, by the position of the unit at which each starts."""
    changes: list[tuple[int, int, str]] = []
    for prose, rule in product(Prose.fields(document, language), _RULES[kind]):
        changes += rule(prose)
    by_unit = defaultdict(list)
    for start, end, substitute in sorted(changes, key=lambda change: change[:2]):
        edit = Edit(start, end, document.text[start:end], substitute, kind)
        by_unit[unit_of(document, edit)].append(edit)
    return by_unit


def _likely_first(document: Document, positions: Sequence[int], kind: str, seed: int) -> list[int]:
    def key(position: int) -> tuple[bool, int]:
        word = document.units[position].text.lower()
        is_likely = kind == SYNONYMS and thesaurus.has_reviewed(word)
        return not is_likely, derive_seed(seed, word, kind)

    return sorted(positions, key=key)
