"""How surprised a causal language model is by a text, and by a change to one."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from auditkit.attack.perturb.networks import Memo, Network, loading
from auditkit.attack.perturb.passages import Passage

_MAX_CONTEXT = 1024


class _Window(NamedTuple):
    """Token ids, of which the last `scored` count towards the loss."""

    ids: tuple[int, ...]
    scored: int


class LanguageModel(Network):
    def __init__(self, name: str, device: str) -> None:
        self._losses = Memo(self._run, size=16_384)
        with loading("language model", name, "language_model"):
            super().__init__(name, device, "AutoModelForCausalLM", "causal language model")
            self._context = min(_MAX_CONTEXT, getattr(self.model.config, "max_position_embeddings", _MAX_CONTEXT))
            self.perplexity("A first text shows that the model runs.")

    def count_tokens(self, text: str) -> int:
        return len(self.ids(text))

    def perplexity(self, text: str) -> float | None:
        """exp of the mean next-token loss."""
        ids = self.ids(text)
        if len(ids) < 2:
            return None
        return math.exp(sum(self._losses(list(self._windows(ids, 1)))) / (len(ids) - 1))

    def loss_rises(self, passages: Sequence[Passage]) -> list[float]:
        """For each passage, the nats by which its new wording costs more than its old."""
        jobs = [job for passage in passages for job in self._wordings(passage)]
        losses = iter(self._losses([window for job in jobs for window in job]))
        totals = [sum(next(losses) for _ in job) for job in jobs]
        return [new - old for old, new in zip(totals[::2], totals[1::2], strict=True)]

    def _wordings(self, passage: Passage) -> list[list[_Window]]:
        """The old and the new wording, scored from where their tokens part: the loss before that is the same."""
        # After a full stop, a text's first word has a loss too, and its usual tokens.
        old, new = (self.ids(". " + (passage.lead + text).lstrip()) for text in (passage.old, passage.new))
        shared = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        return [list(self._windows(ids, max(1, shared))) for ids in (old, new)]

    def _windows(self, ids: tuple[int, ...], first: int) -> Iterator[_Window]:
        """Scores each token from `first` on once. Beyond the model's context, each sees at least half of one."""
        while first < len(ids):
            start = 0 if first < self._context else first - self._context // 2
            end = min(len(ids), start + self._context)
            yield _Window(ids[start:end], end - first)
            first = end

    def _run(self, windows: list[_Window]) -> list[float]:
        losses: dict[_Window, float] = {}
        for batch in self.batches(windows, lambda window: len(window.ids)):
            losses.update(zip(batch, self._run_batch(batch), strict=True))
        return [losses[window] for window in windows]

    @torch.inference_mode()
    def _run_batch(self, batch: list[_Window]) -> list[float]:
        # Padding on the left puts the scored tokens last, so the costly output layer can skip the rest.
        width, scored = len(batch[0].ids), max(window.scored for window in batch)
        padded = torch.tensor([(-1,) * (width - len(ids)) + ids for ids, _ in batch], device=self.device)
        ids, mask = padded.clamp(min=0), (padded[:, :-1] >= 0).long()
        logits = self.model(
            input_ids=ids[:, :-1],
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0),
            logits_to_keep=scored,
            use_cache=False,
        ).logits[:, -scored:]
        losses = functional.cross_entropy(logits.flatten(0, 1), ids[:, -scored:].flatten(), reduction="none")
        firsts = torch.tensor([scored - window.scored for window in batch], device=self.device)
        counts = torch.arange(scored, device=self.device) >= firsts[:, None]
        return losses.view(-1, scored).where(counts, 0).sum(1).tolist()
