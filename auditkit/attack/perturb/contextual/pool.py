"""The words that might stand in for a word, from WordNet and from the masked model, with the evidence for each."""

import math
from typing import NamedTuple

from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.masked import Guesses, MaskedModel
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.inflection import inflect, lemma_of

_GUESSES = 40
# Beyond this rank, one guess is as unlikely as another.
_LAST_RANK = 200


class Candidate(NamedTuple):
    slot: Slot
    substitute: str
    evidence: dict[str, float]


def gather(model: MaskedModel, context: Context, slot: Slot, guesses: Guesses) -> list[Candidate]:
    """Those that the rules allow, inflected like the word. A word that the model knows only in pieces is too rare."""
    senses, part, own = load_senses(), context.part, context.lemma or ""
    best = guesses.prompted.topk(min(_LAST_RANK, len(guesses.prompted)))
    guessed = (lemma_of(model.word(token).lower(), context.tag) for token in best.indices[:_GUESSES].tolist())
    own_token = model.token(context.word)
    found = {}
    for lemma in sorted(senses.relatives(part, own).union(filter(None, guessed))):
        substitute = inflect(lemma, context.tag)
        if substitute is None or (token := model.token(substitute)) is None:
            continue
        kinship = senses.kinship(part, own, lemma)
        if not (rules.may_mean_the_same(context, substitute, lemma, kinship) and rules.fits(context, substitute)):
            continue
        evidence = {
            "rank": math.log1p(int((best.values > guesses.prompted[token]).sum())),
            "misfit": 0.0 if own_token is None else max(0.0, float(guesses.blind[own_token] - guesses.blind[token])),
            "cosine": model.cosine(context.word, substitute),
            "synonym": float(kinship.same.word > 0),
            "word_share": kinship.same.word**0.5,
            "substitute_share": kinship.same.substitute**0.5,
            **{name: getattr(kinship, name).strength ** 0.5 for name in ("similar", "wider", "narrower", "sibling")},
            "substitute_uses": math.log1p(senses.uses(part, lemma)),
            "noun": float(part == "NOUN"),
            "verb": float(part == "VERB"),
        }
        found[substitute] = Candidate(slot, substitute, evidence)
    return list(found.values())
