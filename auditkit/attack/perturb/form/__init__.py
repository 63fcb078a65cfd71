"""Edits of form: the same words, written another way."""

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.form.contractions import contractions, expansions
from auditkit.attack.perturb.form.full_stop import full_stop
from auditkit.attack.perturb.form.numbers import small_numbers
from auditkit.attack.perturb.form.spellings import regional_spellings
from auditkit.attack.perturb.form.typography import apostrophes, dashes_and_ellipses, quotes
from auditkit.attack.perturb.prose import Prose
from auditkit.document import Document

# Each reads one field, and yields a start, an end and a substitute for every edit.
_RULES = (
    contractions,
    expansions,
    regional_spellings,
    quotes,
    apostrophes,
    dashes_and_ellipses,
    small_numbers,
    full_stop,
)


def form_edits(document: Document, language: str) -> list[Edit]:
    """Each stands alone on the original text, so two may overlap. An added full stop has an empty span."""
    fields = Prose.fields(document, language)
    return sorted({prose.edit(*change, "form") for prose in fields for rule in _RULES for change in rule(prose)})
