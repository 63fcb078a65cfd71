"""Synonyms in languages other than English, from a user's file or a thesaurus."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.foreign import rules
from auditkit.attack.perturb.foreign.agreement import WordGuesser, fits, load_word_guesser
from auditkit.attack.perturb.neighbours import NeighbourSource
from auditkit.attack.perturb.prose import Prose
from auditkit.document import Document


class ForeignSynonyms:
    """Dictionaries decide what is offered, and a multilingual masked model whether it fits its sentence.

    `are_close` tells for pairs of bare words whether they mean the same. Without it, the source is trusted on that.
    """

    def __init__(
        self,
        source: NeighbourSource,
        masked_model: str,
        candidates: int,
        device: str,
        class_names: Sequence[str],
        are_close: Callable[[list[tuple[str, str]]], list[bool]] | None = None,
    ) -> None:
        self._source, self._candidates, self._class_names = source, candidates, tuple(class_names)
        self._model_name, self._device, self._are_close = masked_model, device, are_close

    def load(self) -> WordGuesser | None:
        """Loads the network now, and not on first use."""
        return None if self._model_name == "none" else load_word_guesser(self._model_name, self._device)

    def offers(self, document: Document, positions: Iterable[int], language: str) -> list[Edit]:
        """Substitutes for the words at these positions, in their form and case. No network runs."""
        spans = {(document.units[position].start, document.units[position].end) for position in positions}
        edits = []
        for prose in Prose.fields(document, language):
            for word in prose.words:
                if (prose.offset + word.start, prose.offset + word.end) in spans:
                    found = rules.substitutes(prose, word, self._source, self._class_names)[: self._candidates]
                    edits += [prose.edit(word.start, word.end, other, "synonyms") for other in found]
        return edits

    def keeps_sense(self, document: Document, edits: Sequence[Edit], language: str) -> list[bool]:
        """Each edit is judged alone, in the original text."""
        kept = [edit for edit in edits if rules.may_share_meaning(edit.original, edit.substitute, language)]
        if kept and self._are_close:
            kept = list(compress(kept, self._are_close([(edit.original, edit.substitute) for edit in kept])))
        model = self.load()
        if kept and model:
            kept = list(compress(kept, fits(model, document, kept, language)))
        passed = set(kept)
        return [edit in passed for edit in edits]
