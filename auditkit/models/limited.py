"""A model that takes strings, and reads only so many tokens of each."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from auditkit.document import Document, Text
from auditkit.models.cutting import NO_LIMIT, Cut
from auditkit.models.function import Function, FunctionModel
from auditkit.models.given import Given


class LimitedFunction(FunctionModel):
    """Without the cut, words that the model never sees would be explained, and deleting others would bring them in."""

    def __init__(
        self,
        given: Given,
        function: Function,
        cut: Cut,
        count: Callable[[Text], int],
        classes: Sequence[str] | None = None,
    ) -> None:
        super().__init__(function, given.name, given.settings, pairs=given.pairs, classes=classes, source=given.source)
        self.cut = replace(cut, tokens=min(cut.tokens, given.settings.max_tokens or NO_LIMIT))
        self._count = count
        if isinstance(count, TokenCount) and getattr(count.tokenizer, "is_fast", False):
            self.tokenizer = count.tokenizer

    def fit(self, document: Document) -> Document:
        return self.cut.apply(document, self._count)


class TokenCount:
    """A text's tokens under a Hugging Face tokenizer, with those of a second text that always goes `beside` it."""

    def __init__(self, tokenizer: Any, beside: str | None = None) -> None:
        # A call changes a fast tokenizer's truncation, so the caller's is not used.
        self.tokenizer, self._beside = deepcopy(tokenizer), beside

    def __call__(self, text: Text) -> int:
        first, second = (text, self._beside) if isinstance(text, str) else text
        return len(self.tokenizer([first], None if second is None else [second], verbose=False)["input_ids"][0])
