"""Edits of form: the same words, written another way."""

from auditkit.attack.perturb.edit import FORM, Edit
from auditkit.attack.perturb.form.contractions import contractions
from auditkit.attack.perturb.form.punctuation import full_stop, typography
from auditkit.attack.perturb.form.spellings import spellings
from auditkit.attack.perturb.prose import Prose
from auditkit.document import Document


def form_edits(document: Document, language: str) -> list[Edit]:
    """Each stands alone on the original text, so two may overlap. An added full stop has an empty span."""
    changes: set[tuple[int, int, str]] = set()
    for prose in Prose.fields(document, language):
        # Each rule yields a start, an end and a substitute for every edit.
        changes.update(contractions(prose), spellings(prose), typography(prose), full_stop(prose))
    return [Edit(start, end, document.text[start:end], other, FORM) for start, end, other in sorted(changes)]
