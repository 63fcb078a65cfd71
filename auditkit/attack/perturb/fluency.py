"""How surprised a causal language model is by a text, and by the changes to one."""

import math
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import torch
from torch.nn import functional

from auditkit.attack.perturb.networks import Ids, Memo, Network
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document

_MAX_CONTEXT = 1024
# The units that are read on each side of a change, beyond its neighbour. A model's surprise has died away by then.
_BEFORE, _AFTER = 9, 5


class Passage(NamedTuple):
    """A place where two documents differ, in the wording of each, and the number of units that changed there."""

    old: str
    new: str
    changes: int


class LanguageModel(Network):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device, "AutoModelForCausalLM", "causal language model")
        self._context = min(_MAX_CONTEXT, getattr(self.model.config, "max_position_embeddings", _MAX_CONTEXT))
        self._losses = Memo(self._find_losses)
        self.perplexity("A first text shows that the model runs.")

    def perplexity(self, text: str) -> float | None:
        """exp of the mean next-token loss, or None for a text of fewer than two tokens."""
        scored = len(self.ids(text)) - 1
        return math.exp(self._losses([text])[0] / scored) if scored > 0 else None

    def loss_rises(self, passages: Sequence[Passage]) -> dict[Passage, float]:
        """For each passage, the nats by which its new wording costs more than its old."""
        # After a full stop, a text's first word has a loss too, and its usual tokens.
        losses = self._losses([f". {text}" for passage in passages for text in (passage.old, passage.new)])
        return {passage: new - old for passage, old, new in zip(passages, losses[::2], losses[1::2], strict=True)}

    def _find_losses(self, texts: list[str]) -> list[float]:
        """The total next-token loss of each text."""
        windows = [list(self._windows(self.ids(text))) for text in texts]
        rows = dict(self.read(ids for own in windows for ids, _ in own))
        return [sum(float(rows[ids][scored].sum()) for ids, scored in own) for own in windows]

    def _windows(self, ids: Ids) -> Iterator[tuple[Ids, slice]]:
        """Cuts a text into inputs that overlap by half a context, each with the part of its losses that counts."""
        half = self._context // 2
        for start in range(0, max(1, len(ids) - half), half):
            window = ids[start : start + 2 * half]
            yield window, slice(half - 1 if start else 0, len(window) - 1)

    def forward(self, ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        """The loss of each token but the first."""
        logits = self.model(input_ids=ids[:, :-1], attention_mask=attention_mask[:, :-1], use_cache=False).logits
        return functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="none").view(len(ids), -1)


def changed_passages(variant: Variant) -> list[Passage]:
    """Each change, set in the original's text. So a passage stays the same when a word elsewhere is swapped.

    Changes with at most two units between them share a passage, because the one may spoil the other.
    """
    original, copy = variant.original, variant.document
    # With its position in the original, each word is unique, and so is matched in linear time.
    placed = [(*sources, word) for sources, word in zip(variant.sources, copy.words, strict=True)]
    passages = []
    for group in SequenceMatcher(None, list(enumerate(original.words)), placed).get_grouped_opcodes(1):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = group[0], group[-1]
        lead = _text(original, max(0, start - _BEFORE), start)
        tail = _text(original, end, min(len(original), end + _AFTER))
        old = lead + _text(original, start, end) + tail
        new = lead + _text(copy, new_start, new_end) + tail
        changes = sum(max(b - a, d - c) for kind, a, b, c, d in group if kind != "equal")
        passages.append(Passage(old.lstrip(), new.lstrip(), changes))
    return passages


def _text(document: Document, start: int, end: int) -> str:
    """The text of those units, with the space before them."""
    first, last = (document.units[i - 1].end if i else 0 for i in (start, end))
    return document.text[first:last]
