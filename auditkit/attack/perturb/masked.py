"""What a masked language model expects in a gap."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch

from auditkit.attack.perturb.networks import Ids, Network

# The tokens that are read on each side of a word. Only emoji and rare scripts come near it.
REACH = 48


class Gap(NamedTuple):
    """A model's whole input, in which `ids[place]` is a mask."""

    ids: Ids
    place: int


class MaskedModel(Network):
    def __init__(self, name: str, device: str) -> None:
        super().__init__(name, device, "AutoModelForMaskedLM", "masked language model")

    def fill(self, gaps: Iterable[Gap]) -> Iterator[tuple[Gap, torch.Tensor]]:
        """Each distinct gap, with the log-probability there of every token of the vocabulary."""
        for batch in self.batches(gaps, lambda gap: len(gap.ids)):
            yield from zip(batch, self._predict(batch), strict=True)

    @torch.inference_mode()
    def _predict(self, batch: list[Gap]) -> torch.Tensor:
        rows, places = list(range(len(batch))), [gap.place for gap in batch]

        def keep_gaps(_module: Any, _inputs: Any, output: Any) -> None:
            # The output layer costs about as much as the rest of the network, and only the gap needs it.
            output["last_hidden_state"] = output["last_hidden_state"][rows, places][:, None]

        with self.model.base_model.register_forward_hook(keep_gaps):
            logits = self.model(**self.padded([gap.ids for gap in batch])).logits
        return logits[:, 0].log_softmax(-1).cpu()
