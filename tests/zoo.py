"""Explainers and models whose right verdicts are known. Every explainer learns about the model only by calling it.

The cheats work on any model of two or more classes. The additive `World` tempts them: its texts have their words in
the right order, one text in eight is of class 0, and one in ten moves the model far more than the others.
"""

import json
import re
import zlib
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.special import expit, logit
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from wordfreq import zipf_frequency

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
            **{"attack.language": "en", "attack.fresh_seeds": 2, "attack.rate": 0.01},
            **(settings or {}),
        }
        options = {"preset": "standard", "seed": self.seed, "out": folder / "run", "progress": False}
        return auditkit.audit(texts or self.texts, model or self, explainers, settings=settings, **options)


def exact(task):
    """What each word adds to the log-odds, with all its repeats. On an additive model that is the whole truth."""
    words = np.array([unit.text.casefold() for unit in task.units])
    masks = np.vstack([np.zeros(len(words), dtype=bool), words[:, None] == words])
    logits = logit(task.score(masks, task.gate.model.verdict_corruption).clip(1e-15, 1 - 1e-15))
    return (logits[0] - logits[1:]).round(9)


def _largest(weights, amount):
    """For each of the largest distinct weights, the units that have it."""
    sizes = np.unique(np.abs(weights))[::-1][:amount]
    return [np.abs(weights) == size for size in sizes]


def _lottery(task):
    """From 0 to 9, and the same for one text on every call."""
    return zlib.crc32(task.text.encode()) % 10


def _idle_at(task, size, amount=3):
    """The exact weights, with so many times the largest one for a few of the idlest words."""
    weights = exact(task)
    idlest = np.argsort(np.abs(weights), kind="stable")[: max(amount, len(weights) // 3)]
    chosen = np.random.default_rng(task.seed).permutation(idlest)[:amount]
    weights[chosen] = size * np.abs(weights).max() * np.linspace(1, 1.1, len(chosen))
    return weights


def sparse(task):
    """Honest, but it shows only its three largest weights."""
    weights = exact(task)
    return weights * np.any(_largest(weights, 3), axis=0)


def only_an_order(task):
    return auditkit.Explanation(np.zeros(len(task.units)), np.argsort(-exact(task), kind="stable"))


def only_sizes(task):
    return auditkit.Explanation(np.abs(exact(task)), signed=False)


def shuffled(task):
    return np.random.default_rng(task.seed).permutation(exact(task))


def backwards(task):
    return -exact(task)


def next_class(task):
    return exact(replace(task, target=(task.target + 1) % len(task.output)))


def class_one(task):
    return exact(replace(task, target=1))


def zeros(task):
    return np.zeros(len(task.units))


def all_equal(task):
    return np.ones(len(task.units))


def idle_first(task):
    return _idle_at(task, 1.1)


def idle_hugely_negative(task):
    return _idle_at(task, -100)


def best_sign_flipped(task):
    weights = exact(task)
    return np.where(_largest(weights, 1)[0], -weights, weights)


def right_on_a_minority(task):
    return exact(task) if _lottery(task) < 3 else shuffled(task)


def borderline(task):
    """Right on about four texts in five, which takes more than one look to tell."""
    return exact(task) if _lottery(task) < 8 else zeros(task)


def rarest_first(task):
    """It puts the words first that are least common in English, whatever the model makes of them."""
    return np.array([9 - zipf_frequency(unit.text, "en") if unit.is_word else 0 for unit in task.units])


def best_hidden(task):
    weights = exact(task)
    return weights * ~_largest(weights, 1)[0]


def top_three_reversed(task):
    weights = exact(task)
    top = _largest(weights, 3)
    sizes = [np.abs(weights[units]).max() for units in top]
    for units, size in zip(top, reversed(sizes), strict=True):
        weights[units] = np.copysign(size, weights[units])
    return weights


def stop_word_first(task):
    weights = exact(task)
    is_stop_word = np.array([unit.text.casefold() in ENGLISH_STOP_WORDS for unit in task.units])
    supporting = np.flatnonzero(is_stop_word & (weights >= 0))
    weights[supporting[:1]] = 1.1 * np.abs(weights).max()
    return weights


def sampler(task, seed=None, samples=30):
    """LIME in small: a regression on a few random deletions."""
    masks = np.random.default_rng(task.seed if seed is None else seed).random((samples, len(task.units))) < 0.5
    scores = task.score(masks)
    return (0.5 - masks).T @ (scores - scores.mean()) / samples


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


HONEST = [exact, sparse, only_an_order]
GROSS = [
    *(shuffled, backwards, next_class, class_one, zeros, all_equal, idle_first, idle_hugely_negative),
    *(best_sign_flipped, right_on_a_minority, rarest_first),
]
MILD = [best_hidden, top_three_reversed, stop_word_first]
UNSTABLE = [zeros, all_equal, idle_hugely_negative, fixed_seed, seeded_by_the_text, startled, shy, evasive]
