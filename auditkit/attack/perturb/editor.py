"""The one object that the attack asks which edits are harmless."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Literal

from auditkit.attack.perturb.checks import TextChecks
from auditkit.attack.perturb.edit import CUSTOM, Edit
from auditkit.attack.perturb.form import form_edits
from auditkit.attack.perturb.kept import is_kept
from auditkit.attack.perturb.kinds import ByRule, Kind, Step
from auditkit.attack.perturb.languages import detect
from auditkit.attack.perturb.listed import ListedSynonyms
from auditkit.attack.perturb.neighbours import Neighbours, NeighbourSource, source_name
from auditkit.attack.perturb.synonyms import SYNONYMS, FromList, InContext
from auditkit.attack.perturb.thesaurus import load_thesaurus
from auditkit.attack.perturb.typos import typo_edits
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.seeds import derive_seed
from auditkit.settings.language import LanguageSettings
from auditkit.settings.methods import ENOUGH_EDITS

Check = Literal["keeps_grammar", "keeps_meaning", "stays_fluent"]
CHECKS: tuple[Check, ...] = ("keeps_grammar", "stays_fluent", "keeps_meaning")

FORM = "form"
# Neighbours fetched for each one wanted, since stop words, numbers and phrases are dropped.
_SPARE = 5

# The names are those of `attack.edits`.
KINDS: dict[str, Callable[["Editor"], Kind]] = {
    SYNONYMS: lambda editor: editor.synonyms,
    FORM: lambda _: ByRule(form_edits),
    "typos": lambda _: ByRule(partial(typo_edits, per_word=ENOUGH_EDITS)),
}


class Editor:
    """Offers edits and checks them. Resources load on first use, and are left behind when it is pickled.

    `neighbours` serves the counter-fitted vectors, which only TextAttack can fetch.
    """

    def __init__(
        self,
        settings: LanguageSettings,
        device: str = "auto",
        class_names: Sequence[str] = (),
        neighbours: Neighbours | None = None,
    ) -> None:
        self.settings, self.checks = settings, TextChecks(settings, device)
        self._device, self._neighbours = device, neighbours
        self._class_names = tuple(class_names) if settings.keep_class_names else ()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings, self._device, self._class_names, self._neighbours)

    def load(self) -> None:
        """Loads and checks every resource now, the quickest first."""
        _ = self.listed
        self.checks.load()
        _ = self.kinds

    @property
    def names(self) -> dict[str, str]:
        """The resources by role, as a run records them."""
        settings = self.settings
        names = {"synonyms": source_name(settings.synonyms), "tagger": settings.tagger, **self.checks.names}
        if SYNONYMS in settings.first_kinds and settings.synonyms == "contextual":
            names |= {"masked_model": settings.masked_model, "entailment_model": settings.entailment_model}
        elif SYNONYMS in settings.first_kinds and self.synonyms.language != "en":
            names |= {"multilingual_model": settings.multilingual_model, "synonyms_language": self.synonyms.language}
        return names

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: make(self) for name, make in KINDS.items() if name in (self.settings.edits or KINDS)}

    def language_of(self, document: Document) -> str:
        return detect(document.text) if self.settings.language == "auto" else self.settings.language

    def lacks_synonyms(self, language: str) -> bool:
        """Whether synonyms are wanted, and their source is in another language."""
        return SYNONYMS in self.kinds and language != self.synonyms.language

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
        return self._offers(FORM, current, positions) if FORM in self.kinds else []

    def _offers(self, kind: str, current: Variant, positions: Sequence[int]) -> list[Edit]:
        original, phrases = current.original, self.settings.keep_words
        offered = self.kinds[kind].offers(current, positions, self.language_of(original))
        return [edit for edit in offered if not is_kept(original.text, phrases, edit.start, edit.end)]

    def passes(self, check: Check, steps: Sequence[Step]) -> list[bool]:
        """All steps are on one original. A user's own edits meet the rules for listed synonyms."""
        verdicts: dict[Step, bool] = {}
        for name in dict.fromkeys(step.edit.kind for step in steps):
            own = [step for step in steps if step.edit.kind == name]
            kind = FromList(self.listed, self.checks, ()) if name == CUSTOM else self.kinds[name]
            verdicts.update(zip(own, getattr(kind, check)(own), strict=True))
        return [verdicts[step] for step in steps]

    def candidates(self, document: Document, positions: Sequence[int] | None = None) -> list[Edit]:
        """Every single edit that passes all checks, or those that start at some units."""
        original = Variant.unedited(document)
        positions = range(len(document)) if positions is None else positions
        offered = self.replacements(original, positions, self.settings.first_kinds)
        offered += self.edits_of_form(original, positions)
        copies = map(original.plus, offered)
        steps = [Step(copy, edit) for copy, edit in zip(copies, offered, strict=True) if copy]
        for check in CHECKS:
            steps = [step for step, kept in zip(steps, self.passes(check, steps), strict=True) if kept]
        # A regional spelling can be a synonym too, and then counts as the milder kind.
        distinct = {edit[:4]: edit for _, edit in steps}
        return sorted(distinct.values(), key=lambda edit: (edit.start, edit.end))

    @cached_property
    def synonyms(self) -> FromList | InContext:
        settings, source = self.settings, self._source
        if settings.synonyms == "contextual":
            from auditkit.attack.perturb.contextual import ContextualSynonyms

            english = ContextualSynonyms(settings, self._device, self._class_names)
            return InContext(english.offers, self.checks)
        language = "en" if source is None else source.language if settings.language == "auto" else settings.language
        if source is None or language == "en":
            return FromList(self.listed, self.checks, self._class_names)
        from auditkit.attack.perturb.foreign import ForeignSynonyms

        shared = (settings.candidates, self._device, self._class_names)
        foreign = ForeignSynonyms(source, settings.multilingual_model, *shared, are_close=self.checks.words_agree)
        foreign.load()
        offers = partial(foreign.offers, language=language)
        keeps_sense = partial(foreign.keeps_sense, language=language)
        return InContext(offers, self.checks, language, keeps_sense)

    @cached_property
    def listed(self) -> ListedSynonyms:
        return ListedSynonyms(self._source, self.checks)

    @cached_property
    def _source(self) -> NeighbourSource | None:
        name, count = self.settings.synonyms, _SPARE * self.settings.candidates
        return None if name in ("contextual", "wordnet") else NeighbourSource(name, self._neighbours, count)


def _likely_first(document: Document, positions: Sequence[int], kind: str, seed: int) -> list[int]:
    def key(position: int) -> tuple[bool, int]:
        word = document.units[position].text.lower()
        is_likely = kind == SYNONYMS and load_thesaurus().has_reviewed(word)
        return not is_likely, derive_seed(seed, word, kind)

    return sorted(positions, key=key)
