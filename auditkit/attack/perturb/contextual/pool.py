"""The words that might stand in for a word, from WordNet and from the masked model, with the evidence for each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.entailment import EntailmentModel
from auditkit.attack.perturb.contextual.guesses import Guesser, Guesses
from auditkit.attack.perturb.contextual.senses import load_senses
from auditkit.attack.perturb.contextual.slots import Slot
from auditkit.attack.perturb.inflection import inflect, lemma_of
from auditkit.attack.perturb.thesaurus import load_thesaurus

# The masked model's best guesses join the pool, and the very best show which sense the word has here.
_GUESSES, _TELLING_GUESSES = 40, 12
# Beyond this rank, one guess is as unlikely as another.
_LAST_RANK = 200
# In nats. A substitute that fits its surroundings this much worse than the word breaks a name, an idiom or a tense.
_MAX_MISFIT = 7.0


class Candidate(NamedTuple):
    slot: Slot
    substitute: str
    evidence: dict[str, float]


def gather(model: Guesser, context: Context, slot: Slot, guesses: Guesses) -> list[Candidate]:
    """Those that the rules allow, inflected like the word."""
    senses, part, own = load_senses(), context.part, context.lemma or ""
    best = guesses.prompted.topk(min(_GUESSES, len(guesses.prompted)))
    lemmas = (lemma_of(model.tokenizer.decode([token]).strip().lower(), context.tag) for token in best.indices.tolist())
    guessed = [lemma for lemma in dict.fromkeys(lemmas) if lemma and lemma != own]
    relatives, listed = senses.relatives(part, own), _listed_near(context.word, own)
    telling, reviewed = relatives.intersection(guessed[:_TELLING_GUESSES]), load_thesaurus().reviewed(context)
    forms = {inflect(lemma, context.tag): lemma for lemma in sorted(relatives.union(guessed))}
    forms |= {word: lemma_of(word, context.tag) or word for word in reviewed}
    own_fit, found = float(guesses.blind[model.word_ids(context.word)[0]]), []
    for substitute, lemma in forms.items():
        # Outside the reviewed list, a word that the model knows only in pieces is too rare.
        if substitute is None or (substitute not in reviewed and not model.is_one_token(substitute)):
            continue
        token = model.word_ids(substitute)[0]
        misfit = own_fit - float(guesses.blind[token])
        if misfit > _MAX_MISFIT:
            continue
        rank, kinship = _rank(guesses, token), senses.kinship(part, own, lemma)
        is_listed_near = not listed.isdisjoint(_listed_near(substitute, lemma))
        if substitute in reviewed:
            # The list was written for films, and a noun's sense depends most on its field: a script, a plot.
            allowed = (part != "NOUN" or rank < _GUESSES) and not rules.names_another_thing(context, substitute)
        else:
            allowed = rules.may_mean_the_same(context, substitute, lemma, kinship, is_listed_near=is_listed_near)
        if allowed and rules.fits(context, substitute):
            evidence = {
                "rank": math.log1p(min(_LAST_RANK, rank)),
                "misfit": max(0.0, misfit),
                "better_fit": max(0.0, -misfit),
                "own_fit": own_fit,
                "cosine": model.cosine(context.word, substitute),
                "word_share": kinship.same.word**0.5,
                "same": kinship.same.strength,
                "similar": kinship.similar.strength**0.5,
                "shared_guesses": math.log1p(len(telling & senses.relatives(part, lemma))),
                "reviewed": float(substitute in reviewed),
                "listed_near": float(is_listed_near),
                "word_uses": math.log1p(senses.uses(part, own)),
                "substitute_uses": math.log1p(senses.uses(part, lemma)),
                **{name.lower(): float(part == name) for name in ("NOUN", "VERB", "ADV")},
            }
            found.append(Candidate(slot, substitute, evidence))
    return found


def examine(entailment: EntailmentModel, candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates with the entailment model's evidence added."""
    likenesses = entailment.likenesses([(each.slot, each.substitute) for each in candidates])
    forward = entailment.log_odds([(each.slot.word, each.substitute) for each in candidates])
    backward = entailment.log_odds([(each.substitute, each.slot.word) for each in candidates])
    return [
        each._replace(evidence=each.evidence | likeness | {"entails": entails, "is_entailed": is_entailed})
        for each, likeness, entails, is_entailed in zip(candidates, likenesses, forward, backward, strict=True)
    ]


def _rank(guesses: Guesses, token: int) -> int:
    return int((guesses.prompted > guesses.prompted[token]).sum())


def _listed_near(*words: str) -> set[str]:
    return {other for word in words for other in _listed().get(word, ())}


@cache
def _listed() -> dict[str, set[str]]:
    """For each word of the reviewed list, itself and the words that it is paired with, in either direction."""
    near: defaultdict[str, set[str]] = defaultdict(set)
    for word, *others in load_thesaurus().groups():
        for other in others:
            near[word] |= {word, other}
            near[other] |= {word, other}
    return dict(near)
