"""The words that might stand in for a word, from WordNet and from the masked model, with the evidence for each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from auditkit.attack.perturb import thesaurus
from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.inflection import inflect, lemma_of
from auditkit.attack.perturb.masked import Guesses, MaskedModel, Slot
from auditkit.document import Unit

# The masked model's best guesses join the pool, and the very best show which sense the word has here.
_GUESSES, _TELLING_GUESSES = 40, 12
# Beyond this rank, one guess is as unlikely as another.
_LAST_RANK = 200
# In nats. A substitute that fits its surroundings this much worse than the word breaks a name, an idiom or a tense.
_MAX_MISFIT = 7.0


class Candidate(NamedTuple):
    unit: Unit
    slot: Slot
    substitute: str
    evidence: dict[str, float]


def gather(model: MaskedModel, unit: Unit, slot: Slot, context: Context, guesses: Guesses) -> Iterator[Candidate]:
    """Yields the substitutes that the rules allow, inflected like the word."""
    senses, part, own = load_senses(), context.part, context.lemma
    prompted, blind = guesses
    best = prompted.topk(min(_GUESSES, len(prompted))).indices.tolist()
    lemmas = (lemma_of(model.tokenizer.decode([token]).strip().lower(), context.tag) for token in best)
    guessed = [lemma for lemma in dict.fromkeys(lemmas) if lemma and lemma != own]
    relatives, reviewed = senses.relatives(part, own), thesaurus.reviewed(context)
    telling = relatives.intersection(guessed[:_TELLING_GUESSES])
    forms = {inflect(lemma, context.tag): lemma for lemma in sorted(relatives.union(guessed))}
    forms |= {word: lemma_of(word, context.tag) or word for word in reviewed}
    own_fit, listed = float(blind[model.word_ids(context.word)[0]]), thesaurus.listed_near(context.word, own)
    for substitute, lemma in forms.items():
        # Outside the reviewed list, a word that the model knows only in pieces is too rare.
        if substitute is None or (substitute not in reviewed and not model.is_one_token(substitute)):
            continue
        token = model.word_ids(substitute)[0]
        misfit = own_fit - float(blind[token])
        if misfit > _MAX_MISFIT:
            continue
        rank, kinship = int((prompted > prompted[token]).sum()), senses.kinship(part, own, lemma)
        is_listed_near = not listed.isdisjoint(thesaurus.listed_near(substitute, lemma))
        if substitute in reviewed:
            # The list was written for films, and a noun's sense depends most on its field: a script, a plot.
            allowed = part != "NOUN" or (rank < _GUESSES and not rules.names_another_thing(own, lemma, kinship))
        else:
            allowed = rules.may_mean_the_same(context, substitute, lemma, kinship, is_listed_near=is_listed_near)
        if allowed and rules.fits(context, substitute):
            evidence = {
                "rank": math.log1p(min(_LAST_RANK, rank)),
                "misfit": max(0.0, misfit),
                "better_fit": max(0.0, -misfit),
                "own_fit": own_fit,
                "cosine": model.cosine(context.word, substitute),
                "word_share": kinship.same_share**0.5,
                "same": kinship.same,
                "similar": kinship.similar**0.5,
                "shared_guesses": math.log1p(len(telling & senses.relatives(part, lemma))),
                "reviewed": float(substitute in reviewed),
                "listed_near": float(is_listed_near),
                "word_uses": math.log1p(senses.uses(part, own)),
                "substitute_uses": math.log1p(senses.uses(part, lemma)),
                **{name.lower(): float(part == name) for name in ("NOUN", "VERB", "ADV")},
            }
            yield Candidate(unit, slot, substitute, evidence)
