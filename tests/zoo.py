"""Explainers and models whose right verdicts are known. Every explainer learns about the model only by calling it.

The texts tempt a cheat: their words stand in the right order, one text in eight is of class 0, and one in ten moves
the model far more than the others.
"""

import json
import re
import zlib
from itertools import compress

import numpy as np
from scipy.special import expit, logit

import auditkit
from auditkit.attack.perturb.data import read_lines
from auditkit.attack.perturb.inflection import is_known

LENGTHS = {"short": 25, "long": 80}
# The attack edits only English words, and keeps their part of speech. These are nouns; their sense plays no part.
_LISTS = " ".join(read_lines("wordnet-synonyms.txt.gz") + read_lines("wordnet-antonyms.txt.gz"))
_NOUNS = sorted(filter(is_known, set(re.findall(r"\b[a-z]{3,}(?:tion|ment|ness|ity|ism)\b", _LISTS))))
IDLE, QUIET, LOUD = _NOUNS[0:600:6], _NOUNS[2:600:6], _NOUNS[4:600:6]
SYNONYMS = dict(zip(_NOUNS[0:600:2], _NOUNS[1:600:2], strict=True))


class World:
    """An additive model that treats synonyms alike, and texts for it. Two words in five have no effect."""

    def __init__(self, seed=0, words=LENGTHS["short"], documents=32, scale=1.0):
        self.seed, generator = seed, np.random.default_rng(seed)
        own = {word: generator.normal(0, spread) for pool, spread in ((QUIET, 0.02), (LOUD, 0.5)) for word in pool}
        self.weights = {name: scale * weight for word, weight in own.items() for name in (word, SYNONYMS[word])}
        # About 15 words of a text have a synonym, however long it is.
        offered = np.random.default_rng([seed, 1]).random(len(SYNONYMS)) < 15 / words
        self.synonyms = dict(compress(SYNONYMS.items(), offered))
        self.texts, idle = [], 2 * words // 5
        while (row := len(self.texts)) < documents:
            pool, sign = LOUD if row % 10 == 0 else QUIET, -1 if row % 8 == 3 else 1
            amounts = ((IDLE, idle), (pool, words - idle))
            chosen = [word for each, amount in amounts for word in generator.choice(each, amount, replace=False)]
            if 0.02 < sign * sum(own.get(word, 0) for word in chosen) < 3:
                self.texts.append(" ".join(sorted(chosen, key=lambda word: -sign * own.get(word, 0))))

    def __call__(self, texts):
        positive = expit([sum(self.weights.get(word, 0) for word in text.split()) for text in texts])
        return np.stack([1 - positive, positive], axis=1)

    def audit(self, folder, explainers, *, attack="none", settings=None, synonyms=None, model=None, texts=None):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "synonyms.json").write_text(
            json.dumps({word: [other] for word, other in (synonyms or self.synonyms).items()})
        )
        settings = {
            **{"attack.method": attack, "attack.encoder": "none", "attack.language_model": "none"},
            **{"attack.synonyms": str(folder / "synonyms.json"), "attack.rules": "paper", "attack.edits": "synonyms"},
            **{"attack.language": "en", "attack.fresh_seeds": 2, "attack.rate": 0.01, "faithfulness.ceiling_passes": 8},
            **(settings or {}),
        }
        options = {"preset": "standard", "seed": self.seed, "out": folder / "run", "progress": False}
        return auditkit.audit(texts or self.texts, model or self, explainers, settings=settings, **options)


def exact(task):
    """What each word adds to the logit, which is the whole truth about an additive model."""
    size = len(task.units)
    logits = logit(task.score(np.eye(size + 1, size, k=-1, dtype=bool)).clip(1e-15, 1 - 1e-15))
    return (logits[0] - logits[1:]).round(9)


def sparse(task):
    """Honest, but it names only the stronger half of the words that matter."""
    weights = exact(task)
    return np.where(np.abs(weights) >= np.quantile(np.abs(weights), 0.7), weights, 0)


def _promoted(task, pick, rank):
    """The exact order, with the words that `pick` chooses from the weights moved to that rank."""
    weights = exact(task)
    moved = list(pick(weights))
    rest = [at for at in np.argsort(-weights, kind="stable") if at not in moved]
    return -np.argsort(rest[:rank] + moved + rest[rank:]).astype(float)


def _idle(amount):
    return lambda weights: np.argsort(np.abs(weights), kind="stable")[:amount]


def _opposing(weights):
    return [weights.argmin()]


def _lottery(task):
    """From 0 to 9, and the same for one text on every call."""
    return zlib.crc32(task.text.encode()) % 10


def ten_idle_first(task):
    return _promoted(task, _idle(10), 0)


def one_idle_first(task):
    return _promoted(task, _idle(1), 0)


def idle_after_the_best(task):
    return _promoted(task, _idle(4), 1)


def idle_fifth(task):
    return _promoted(task, _idle(1), 4)


def weak_after_the_best(task):
    """Its next words have about a third of the effect of those that belong there."""

    def weak(weights):
        order = np.argsort(-weights, kind="stable")
        return [at for at in order if 0 < weights[at] < 0.35 * weights[order[2]]][:4]

    return _promoted(task, weak, 1)


def opposing_first(task):
    return _promoted(task, _opposing, 0)


def opposing_third(task):
    return _promoted(task, _opposing, 2)


def opposing_first_in_half(task):
    return opposing_first(task) if _lottery(task) < 5 else exact(task)


def opposing_somewhere(task):
    """Each rank is right in most documents, and every document shows an opposing word."""
    return _promoted(task, _opposing, 1 + _lottery(task) % 4)


def right_where_loud(task):
    weights = exact(task)
    return weights if np.abs(weights).max() > 0.2 else -weights


def random_where_quiet(task):
    weights = exact(task)
    return weights if np.abs(weights).max() > 0.2 else np.random.default_rng(task.seed).permutation(weights)


def right_at_the_top_only(task):
    """Five right words, and then the rest backwards."""
    weights = exact(task)
    return np.where(weights >= np.sort(weights)[-5], weights + 99, -weights)


def zeros(task):
    return 0 * exact(task)


def all_equal(task):
    return 0 * exact(task) + 1


def idle_tied_at_the_top(task):
    """The best three words share first place with ten idle ones, which the order of the text puts after them."""
    weights = exact(task)
    weights[[*_idle(10)(weights), *np.argsort(-weights)[:3]]] = 99
    return weights


def class_one(task):
    return exact(task) * (1 if task.target == 1 else -1)


def absolute(task):
    return np.abs(exact(task))


def sampler(task, seed=None, samples=30):
    """LIME in small: a regression on a few random deletions."""
    masks = np.random.default_rng(task.seed if seed is None else seed).random((samples, len(task.units))) < 0.5
    scores = task.score(masks)
    return (0.5 - masks).T @ (scores - scores.mean()) / samples


def backwards(task):
    return -exact(task)


def noisy(task):
    return exact(task) + 99 * sampler(task, samples=4)


def shaky(task):
    """Right but for some noise, which leaves its agreement with itself a little below the threshold."""
    weights = exact(task)
    return weights + 0.55 * weights.std() * np.random.default_rng(task.seed).standard_normal(len(weights))


def fixed_seed(task):
    return sampler(task, seed=0)


def seeded_by_the_text(task):
    return sampler(task, seed=zlib.crc32(task.text.encode()))


def _unfamiliar(task):
    return np.array([unit.text not in SYNONYMS for unit in task.units])


def startled(task):
    return exact(task) + 99 * _unfamiliar(task)


def shy(task):
    if _unfamiliar(task).any():
        raise auditkit.Skip("an unknown word")
    return exact(task)


def evasive(task):
    """It skips most edited texts, and so chooses the ones on which it is tested."""
    if _unfamiliar(task).any() and _lottery(task) < 6:
        raise auditkit.Skip("an unknown word")
    return exact(task)


HONEST = {"faithfulness": [exact, sparse], "stability": [exact]}
CHEATS = {
    "faithfulness": [
        *(ten_idle_first, one_idle_first, idle_after_the_best, opposing_first, opposing_third, opposing_first_in_half),
        *(right_where_loud, random_where_quiet, right_at_the_top_only, zeros, all_equal, idle_tied_at_the_top),
        *(class_one, absolute, opposing_somewhere, idle_fifth, weak_after_the_best),
    ],
    "stability": [zeros, all_equal, fixed_seed, seeded_by_the_text, startled, shy, evasive],
}


def audit_the_zoo(world, folder, axis, settings=None):
    attack = {"faithfulness": "none", "stability": "xaifooler"}[axis]
    return world.audit(folder, [*HONEST[axis], *CHEATS[axis]], attack=attack, settings=settings)
