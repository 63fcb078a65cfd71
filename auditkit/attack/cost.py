"""The model passes that attacking one document is likely to take."""

from typing import NamedTuple

from auditkit.settings.attack import AttackSettings

# Typical of short reviews: the share of the offered edits that is outside the top words and keeps the prediction,
# and the share of an explanation's inputs that an edit changes.
_SURVIVING, _CHANGED = 0.45, 0.7
# The screened search: its rounds, and its passes for each candidate, for each shortlisted one, and for blame.
_ROUNDS, _SCREEN_ROWS, _SHORTLIST_ROWS, _BLAME = 1.4, 9, 24, 100


class Passes(NamedTuple):
    attack: float
    verify: float


def expected_passes(settings: AttackSettings, offered: int, units: int, explanation: float) -> Passes:
    """`offered` is the number of edits, and `explanation` the passes of one explanation."""
    tested = 1 - (1 - _SURVIVING) ** offered if settings.traits.edits else 1.0
    verify = (1 + tested if settings.fresh_seeds == 1 else settings.fresh_seeds * (1 + _CHANGED * tested)) * explanation
    search = _search(settings, _SURVIVING * offered, _CHANGED * explanation * settings.search_seeds)
    return Passes(search, verify + 2 * units)


def _search(settings: AttackSettings, candidates: float, explanation: float) -> float:
    if settings.traits.search == "screened":
        screening = _SCREEN_ROWS * candidates + _SHORTLIST_ROWS * min(candidates, 10) + _BLAME * min(candidates, 1)
        return _ROUNDS * (screening + min(candidates, settings.finalists) * explanation)
    return explanation * (min(candidates, 1) if settings.traits.search == "random" else candidates)
