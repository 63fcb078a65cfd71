"""A model and explainers whose stability is known."""

import zlib

import numpy as np
from functions import words_of


class Hashed:
    """A weight for every word there is, so that each edit moves the model a little."""

    def __init__(self, salt=0):
        self.salt = salt

    def get(self, word, _default=0):
        return zlib.crc32(f"{self.salt}{word}".encode()) % 1000 / 2500 - 0.15


def exact(weights):
    def explain(task):
        return np.array([weights.get(word.casefold(), 0) for word in task.document.words]) * (1 if task.target else -1)

    return explain


def startled(weights, texts):
    """Puts first any word that the texts do not have."""
    known = {word for text in texts for word in words_of(text)}

    def explain(task):
        return exact(weights)(task) + [0 if word.casefold() in known else 9 for word in task.document.words]

    return explain
