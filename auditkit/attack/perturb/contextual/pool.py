"""The words that might stand in for a word, from WordNet and from the masked model, with the evidence for each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from auditkit.attack.perturb.context import Context
from auditkit.attack.perturb.contextual import rules
from auditkit.attack.perturb.contextual.entailment import EntailmentModel
from auditkit.attack.perturb.contextual.masked import Guesses, MaskedModel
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


def gather(model: MaskedModel, context: Context, slot: Slot, guesses: Guesses) -> list[Candidate]:
    """Those that the rules allow, inflected like the word. A word that the model knows only in pieces is too rare."""
    senses, part, own = load_senses(), context.part, context.lemma or ""
    best = guesses.prompted.topk(min(_GUESSES, len(guesses.prompted)))
    lemmas = (lemma_of(model.word(token).lower(), context.tag) for token in best.indices.tolist())
    guessed = [lemma for lemma in dict.fromkeys(lemmas) if lemma and lemma != own]
    relatives, listed = senses.relatives(part, own), _listed_near(context.word, own)
    telling = relatives.intersection(guessed[:_TELLING_GUESSES])
    own_fit = float(guesses.blind[model.encoder.word_ids(context.word)[0]])
    found = {}
    for lemma in sorted(relatives.union(guessed)):
        substitute = inflect(lemma, context.tag)
        if substitute is None or (token := model.token(substitute)) is None:
            continue
        misfit, kinship = max(0.0, own_fit - float(guesses.blind[token])), senses.kinship(part, own, lemma)
        if misfit > _MAX_MISFIT or not rules.may_mean_the_same(context, substitute, lemma, kinship):
            continue
        is_listed_near = not listed.isdisjoint(_listed_near(substitute, lemma))
        # The networks find siblings as alike as synonyms (spicy, salty), so a dictionary must vouch for the pair.
        if (kinship.same.word or kinship.similar.word or is_listed_near) and rules.fits(context, substitute):
            evidence = {
                "rank": math.log1p(min(_LAST_RANK, _rank(guesses, token))),
                "misfit": misfit,
                "own_fit": own_fit,
                "cosine": model.cosine(context.word, substitute),
                "word_share": kinship.same.word**0.5,
                "substitute_share": kinship.same.substitute**0.5,
                "same": kinship.same.strength,
                "similar": kinship.similar.strength**0.5,
                "unrelated": float(not any(link.word for link in kinship)),
                "no_common_sense": float(not (kinship.same.word or kinship.similar.word or kinship.cluster.word)),
                "shared_guesses": math.log1p(len(telling & senses.relatives(part, lemma))),
                "listed_near": float(is_listed_near),
                "substitute_uses": math.log1p(senses.uses(part, lemma)),
                **{name.lower(): float(part == name) for name in ("NOUN", "VERB", "ADV")},
            }
            found[substitute] = Candidate(slot, substitute, evidence)
    return list(found.values())


def suits(model: MaskedModel, context: Context, guesses: Guesses, substitute: str) -> bool:
    """Whether a substitute from the reviewed list belongs here. That list was written for films.

    A noun's sense depends most on its field (a script, a plot), so its substitute must be among the model's guesses.
    """
    own, token = (model.encoder.word_ids(word)[0] for word in (context.word, substitute))
    if guesses.blind[own] - guesses.blind[token] > _MAX_MISFIT:
        return False
    return context.part != "NOUN" or _rank(guesses, token) < _GUESSES


def examine(masked: MaskedModel, entailment: EntailmentModel, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Adds the evidence that costs a pass of each network.

    A masked model finds words alike that fit the same places, opposites too. An entailment model learnt to part them.
    """
    swaps = [(candidate.slot, candidate.substitute) for candidate in candidates]
    added: list[dict[str, float]] = [{} for _ in candidates]
    for network, model in (("masked", masked), ("entailment", entailment)):
        for evidence, likeness in zip(added, model.encoder.compare(swaps), strict=True):
            evidence.update({f"{network}_{name}": cosine for name, cosine in likeness._asdict().items()})
    return [old._replace(evidence=old.evidence | new) for old, new in zip(candidates, added, strict=True)]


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
