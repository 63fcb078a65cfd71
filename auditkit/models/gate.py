"""The one way to the model: it removes duplicates, caches, batches by length and counts."""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from operator import itemgetter
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from cachetools import LRUCache

from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.errors import InputError
from auditkit.models.base import Guard, Model
from auditkit.models.replacement import replaced
from auditkit.settings.explainers import Corruption

if TYPE_CHECKING:
    from torch import Tensor

    from auditkit.data import Row
    from auditkit.models.served.chat import ChatModel
    from auditkit.models.transformer import TransformerModel

# What an entry of the cache takes besides its input and its probabilities.
_ENTRY_BYTES = 350


@dataclass
class Spending:
    """What really reached the model, and the time taken, by purpose."""

    passes: Counter[str] = field(default_factory=Counter)
    tokens: Counter[str] = field(default_factory=Counter)
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


class Gate:
    clock: Callable[[], float] = time.perf_counter

    def __init__(self, model: Model[Any], cache_megabytes: float = 256) -> None:
        self.model, self.caller = model, model.caller
        # Inputs asked for so far, cached or not. Unlike the passes, its growth does not depend on what ran before.
        self.asked = 0
        # Entered around each call of the model. A run puts its timeout here.
        self.guard: Guard = nullcontext
        # For each input: the model's answer, and the bytes that the entry takes.
        self._cache: LRUCache[Hashable, tuple[Floats, int]] = LRUCache(cache_megabytes * 2**20, itemgetter(1))
        self._spent = Spending()
        self._purpose = "other"
        self._since = self.clock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": LRUCache(self._cache.maxsize, itemgetter(1))}

    def predict(self, texts: Sequence[Text]) -> Floats:
        """Return a row of probabilities for each text. A regression model's rows hold one value."""
        return self._answer(self.model.encode(texts))

    def set_context(self, context: Mapping[str, object]) -> None:
        """Give a model that reads other columns these values beside every text from now on."""
        if self.model.table and context:
            self.model.table.context = context
            self.forget()

    def predict_row(self, row: "Row") -> Floats:
        """Return the output for a row of the data as an audit sees it: cut to fit, and beside its context columns."""
        self.set_context(row.context)
        return self.predict([self.model.fit(Document.of(row.fields)).fields])[0]

    def own_quotes(self, text: Text) -> list[str]:
        """Return the phrases that a served language model gives as its reasons. It is asked anew each time."""
        self.asked += 1
        return cast("ChatModel", self.model).quotes([text])

    def corrupted(self, document: Document, masks: Masks, corruption: Corruption) -> Floats:
        """`predict` for the document with the marked units corrupted, one row per mask."""
        if corruption == "replace":
            return self.predict(replaced(document, masks))
        if corruption == "delete":
            return self._answer(self.model.encode([document.without(mask) for mask in masks.tolist()]))
        if corruption not in self.model.corruptions:
            allowed = ", ".join(self.model.corruptions)
            raise InputError(f"{self.model.name} allows the corruptions {allowed}, not {corruption}.")
        return self._answer(cast("TransformerModel", self.model).tokens.corrupt(document, masks, corruption))

    @property
    def white_box(self) -> "TransformerModel":
        """The adapter, for an explainer that needs the network's insides. Forward passes go through `logits_from`."""
        if "zero" not in self.model.corruptions:
            raise InputError(f"{self.model.name} does not show its word embeddings, so it has no gradients to give.")
        return cast("TransformerModel", self.model)

    def logits_from(self, document: Document, embeddings: "Tensor") -> "Tensor":
        """Return differentiable logits for a batch of the document's word embeddings, of at most `rows_per_batch`."""
        encoded = self.white_box.tokens.of(document).codes.tobytes()
        self.caller.take(len(embeddings))
        self.asked += len(embeddings)
        self.model.reached += [self.model.tokens_in(encoded)] * len(embeddings)
        with self.guard():
            return self.white_box.logits_from(encoded, embeddings)

    def rows_per_batch(self, tokens: int) -> int:
        rows = max(1, self.model.batch_tokens // tokens) if tokens else sys.maxsize
        return min(rows, self.model.batch_size or rows)

    @contextmanager
    def spending_on(self, purpose: str) -> Iterator[None]:
        outer = self._switch(purpose)
        try:
            yield
        finally:
            self._switch(outer)

    def take_spending(self) -> Spending:
        """Return all that was spent since the last call."""
        self._switch(self._purpose)
        spent, self._spent = self._spent, Spending()
        return spent

    def restart_clock(self) -> None:
        self._since = self.clock()

    def forget(self) -> None:
        """Empty the cache. One document's inputs are of no use to the next, so a long run's memory stays flat."""
        self._cache.clear()

    def _switch(self, purpose: str) -> str:
        """Book the time and the inputs since the last switch under the purpose that ends, and return that one."""
        now, previous = self.clock(), self._purpose
        reached, self.model.reached = self.model.reached, []
        self._spent.seconds[previous] += now - self._since
        self._spent.passes[previous] += len(reached)
        self._spent.tokens[previous] += sum(reached)
        self._purpose, self._since = purpose, now
        return previous

    def _answer(self, inputs: Sequence[Hashable]) -> Floats:
        rows = {each: self._cache[each][0] if each in self._cache else None for each in inputs}
        self.asked += len(rows)
        missing = sorted((each for each, row in rows.items() if row is None), key=self.model.tokens_in, reverse=True)
        start = 0
        while start < len(missing):
            batch = missing[start : start + self.rows_per_batch(self.model.tokens_in(missing[start]))]
            rows.update(zip(batch, self.model.call(self.model.run, batch, self.guard), strict=True))
            start += len(batch)
        for each in missing:
            row = cast(Floats, rows[each])
            parts = each if isinstance(each, tuple) else (each,)
            size = sum(map(sys.getsizeof, parts)) + row.nbytes + _ENTRY_BYTES
            if size <= self._cache.maxsize:
                self._cache[each] = row.copy(), size
        return np.array([rows[each] for each in inputs]).reshape(len(inputs), len(self.model.classes) or 1)
