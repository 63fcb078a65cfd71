"""How much of a long document a server reads. Its tokenizer is out of reach, so its answers must show that."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from auditkit.arrays import Floats
from auditkit.document import Document, Text
from auditkit.models.cutting import Cut, count_units
from auditkit.models.function import as_inputs
from auditkit.models.served.client import ServerError

Ask = Callable[[Sequence[Text]], Floats]

# Every server reads this many words and signs.
_SURELY_READ = 6
# How servers refuse a text that is too long for them.
_TOO_LONG = {400, 413, 422, 424, 500}
_WORDS_AT_ONCE = 8


@dataclass
class Window:
    """What the probes have shown of one server. `noise` is how far its answers to one text may differ."""

    noise: float
    has_limit: bool = False
    refuses_long: bool = False
    keeps_end: bool = False
    # It reads all of any text of up to so many bytes.
    safe_bytes: float = 0

    def fit(self, document: Document, ask: Ask) -> Document:
        """Gives the part of the document that the server reads. Otherwise a deletion would bring unread words in."""
        if len(document) <= _SURELY_READ or len(document.text.encode()) <= self.safe_bytes:
            return document
        if not self.has_limit:
            self._probe(document, ask)
        return self._read_part(document, ask) if self.has_limit else document

    def _probe(self, document: Document, ask: Ask) -> None:
        """Puts the text before and after a longer filler. A server has a limit if the text counts at one end only."""
        size = len(document.text.encode())
        filler = " ".join(["the"] * (size // 2))
        # The words that move the model may all be at one end of the text.
        texts = [document.text, " ".join(reversed(document.words))]
        probes = [filler, *(f"{text} {filler}" for text in texts), *(f"{filler} {text}" for text in texts)]
        try:
            alone, *answers = ask(as_inputs(probes, document.boundary is not None))
        except ServerError as error:
            if error.status not in _TOO_LONG:
                raise
            self.has_limit = self.refuses_long = True
            return
        reads_start, reads_end = not self._same(answers[:2], alone), not self._same(answers[2:], alone)
        if reads_start and reads_end:
            self.safe_bytes = max(self.safe_bytes, 1.25 * size)
        elif reads_start or reads_end:
            self.has_limit, self.keeps_end = True, reads_end

    def _read_part(self, document: Document, ask: Ask) -> Document:
        """Gives the shortest part that gets the whole text's answer, with any next words that the model ignores."""
        is_pair = document.boundary is not None

        def suffices(count: int) -> bool:
            part = Cut(count, self.keeps_end).apply(document, count_units)
            probes = [document.fields, part.fields]
            if not is_pair and not self.refuses_long:
                # Rounding can hide the rest of a text, but seldom further sentences too.
                more = document.text[:300]
                probes.append(f"{more} {part.text}" if self.keeps_end else f"{part.text} {more}")
            # They go into one request, so that the server rounds them alike.
            whole, *others = ask(probes)
            return self._same(others, whole)

        if not suffices(len(document) - 1):
            return document
        needed = bisect_left(range(len(document) - 1), True, lo=1, key=suffices)
        words = document.words[:: -1 if self.keeps_end else 1]
        for start in range(needed, len(words), _WORDS_AT_ONCE):
            empty, *answers = ask(as_inputs(["", *words[start : start + _WORDS_AT_ONCE]], is_pair))
            for count, answer in enumerate(answers, start):
                if not self._same(answer, empty):
                    return Cut(count, self.keeps_end).apply(document, count_units)
        return document

    def _same(self, answers: Floats | list[Floats], other: Floats) -> bool:
        # The difference is relative, since a model that is nearly certain moves only its small probabilities.
        return bool(np.allclose(answers, other, rtol=1e-4, atol=self.noise))
