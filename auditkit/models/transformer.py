"""Hugging Face sequence classifiers."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, groupby
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from auditkit.acceleration import is_out_of_memory
from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.errors import InputError, describe
from auditkit.models.base import Model, name_classes
from auditkit.models.copying import has_integer_layers
from auditkit.models.cutting import NO_LIMIT
from auditkit.models.head import read_head
from auditkit.models.packed import can_pack, packed_logits
from auditkit.models.serving import Comparison, Serving, cut_for, has_segments
from auditkit.models.stock import StockPass
from auditkit.models.tokens import ID_BITS, SEGMENT_SHIFT, ZEROED, Tokens
from auditkit.settings.explainers import Corruption
from auditkit.settings.model import ModelSettings

# A backward pass keeps about 64 bytes for each token, layer and dimension. This many of those take 2 GB.
_GRADIENT_CELLS = 2**25


class TransformerModel(Model[bytes]):
    """Never pads: the stock network gets inputs of one length at a time, the packed pass all of them end to end."""

    def __init__(
        self, network: Any, tokenizer: Any, settings: ModelSettings, serving: Serving, *, pairs: bool, name: str = ""
    ) -> None:
        """The network is ours to hook, in evaluation mode and on its device."""
        super().__init__()
        config = network.config
        self.name = name or config.name_or_path or type(network).__name__
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(
                f"{self.name} has no fast tokenizer (tokenizer.json), which is needed for character spans. Give it "
                "as a pipeline, which is audited on strings."
            )
        self.network, self.device = network, str(network.device)
        self.tokens = Tokens(tokenizer, serving.options)
        head = read_head(config, self.name, settings, serving.activation, serving.name)
        self.classes, self.multi_label = name_classes(head.classes, settings.classes), head.multi_label
        self.notices += filter(None, [head.notice])
        self.cut = replace(serving.cut, tokens=min(serving.cut.tokens, settings.max_tokens or NO_LIMIT))
        own_cut = serving.cut != cut_for(network, tokenizer, tokenizer.model_max_length)
        self._departures = [*self.tokens.departures, *[repr(serving.cut)] * own_cut]
        self.batch_size = 1 if has_integer_layers(network) else settings.batch_size
        width, depth = getattr(config, "hidden_size", 768), getattr(config, "num_hidden_layers", 12)
        # On a CPU, a batch's activations should stay in the cache.
        self.batch_tokens = 65536 if network.device.type != "cpu" else 2048 if width <= 256 else 1024
        self.gradient_tokens = _GRADIENT_CELLS // (width * depth * (1 + config.is_encoder_decoder))
        self._has_segments = has_segments(network, tokenizer, serving.options)
        self._stock = StockPass(network, self._has_segments)
        # A network may look for its padding or end token, so a zeroed token must pass for neither.
        taken = {*tokenizer.all_special_ids, *np.ravel(config.eos_token_id), config.pad_token_id}
        self._stand_in = next(each for each in count() if each not in taken)
        self._packed = False
        self.corruptions = ("zero", "delete") if self.tokens.mask_id is None else ("zero", "mask", "delete")
        self._check(serving, pairs)

    @cached_property
    def sha256(self) -> str:  # type: ignore[override]
        digest = hashlib.sha256(self.tokens.fingerprint() + "".join(self._departures).encode())
        for name, tensor in sorted(self.network.named_parameters()):
            digest.update(name.encode())
            digest.update(tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    def encode(self, texts: Sequence[Text]) -> list[bytes]:
        inputs = self.tokens.encode(texts)
        for index, encoded in enumerate(inputs):
            # Deleting a word can lengthen its neighbour's pieces, in a text that only just fits.
            if self.tokens_in(encoded) > self.cut.tokens:
                inputs[index] = self.tokens.encode([self.fit(Document.of(texts[index])).fields])[0]
        return inputs

    def corrupt(self, document: Document, masks: Masks, corruption: Corruption) -> list[bytes]:
        if corruption not in self.corruptions:
            raise InputError(f"{self.name} allows the corruptions {', '.join(self.corruptions)}, not {corruption}.")
        if corruption == "delete" and not self.tokens.deletes_whole_tokens(document):
            return super().corrupt(document, masks, corruption)
        return self.tokens.corrupt(document, masks, corruption)

    def tokens_in(self, encoded: bytes) -> int:
        return len(encoded) // 4

    def count_tokens(self, text: Text) -> int:
        return self.tokens.count(text, special=False)

    def token_spans(self, document: Document) -> list[tuple[int, int]]:
        return self.tokens.piece_spans(document)

    def fit(self, document: Document) -> Document:
        return self.cut.apply(document, self.tokens.count)

    @torch.inference_mode()
    def run(self, inputs: Sequence[bytes]) -> Floats:
        try:
            logits = self._packed_logits(inputs) if self._packed else self._stock_logits(inputs)
        except RuntimeError as error:
            if len(inputs) == 1 or not is_out_of_memory(error):
                raise
            logits = None
        if logits is None:
            # Outside the handler, whose traceback would keep the failed batch's tensors alive.
            half = len(inputs) // 2
            self.batch_tokens = min(self.batch_tokens, sum(map(self.tokens_in, inputs)) // 2)
            return np.concatenate([self.run(inputs[:half]), self.run(inputs[half:])])
        values = self._per_class(logits).cpu().double().numpy()
        if not np.isfinite(values).all():
            raise ValueError("The model returned NaN or infinity.")
        return values if self.regression else expit(values) if self.multi_label else softmax(values, axis=1)

    def word_embeddings(self, encoded: bytes) -> Tensor:
        """Tokens by dimensions."""
        with torch.no_grad():
            return self.network.get_input_embeddings()(self._unpack([encoded])[0])

    def logits_from(self, encoded: bytes, embeddings: Tensor) -> Tensor:
        """The stock network's logits, one per class, for a batch of word embeddings in place of the input's own."""
        ids, segments, _ = (part.expand(len(embeddings), -1) for part in self._unpack([encoded]))
        return self._per_class(self._stock(ids, segments, lambda own: embeddings[:, : own.shape[1]]))

    def _unpack(self, inputs: Sequence[bytes]) -> tuple[Tensor, Tensor, Tensor]:
        """The ids, the segment ids and the zeroed positions, end to end."""
        # On the CPU, since MPS takes some operations on integers through float32.
        codes = torch.frombuffer(bytearray().join(inputs), dtype=torch.int32).long()
        ids, segments = codes & ID_BITS, (codes >> SEGMENT_SHIFT) * self._has_segments
        zeroed = ids == ZEROED
        return ids.masked_fill(zeroed, self._stand_in).to(self.device), segments.to(self.device), zeroed.to(self.device)

    def _packed_logits(self, inputs: Sequence[bytes]) -> Tensor:
        return packed_logits(self.network, *self._unpack(inputs), [self.tokens_in(each) for each in inputs])

    def _stock_logits(self, inputs: Sequence[bytes]) -> Tensor:
        return torch.cat([self._stock_batch(list(same)) for _, same in groupby(inputs, self._shape)])

    def _shape(self, encoded: bytes) -> tuple[int, int]:
        """What a batch's rows must share: their length and, for T5's and BART's heads, their number of end tokens."""
        config = self.network.config
        ends = np.frombuffer(encoded, np.int32) == config.eos_token_id if config.is_encoder_decoder else 0
        return len(encoded), int(np.count_nonzero(ends))

    def _stock_batch(self, inputs: list[bytes]) -> Tensor:
        ids, segments, zeroed = (part.view(len(inputs), -1) for part in self._unpack(inputs))
        if not zeroed.any():
            return self._stock(ids, segments)
        return self._stock(ids, segments, lambda own: own * ~zeroed[:, : own.shape[1], None])

    def _per_class(self, logits: Tensor) -> Tensor:
        """A single logit becomes two, with the same probabilities."""
        return torch.cat([-logits, logits], 1) / 2 if logits.shape[1] == 1 and not self.regression else logits

    def _check(self, serving: Serving, pairs: bool) -> None:
        """Our scores must be the served ones, and the packed pass is used only if it agrees with the stock one."""
        is_half = any(each.dtype in {torch.float16, torch.bfloat16} for each in self.network.parameters())
        comparison = Comparison(serving, self.tokens, self._raw_logits, 0.05 if is_half else 1e-3)
        comparison.run(pairs)
        self.probes += comparison.probes
        self.notices += comparison.notices
        self.deterministic = not comparison.noise
        text = "A warm, unbelievably funny film"
        document = self.fit(Document.of((text, "I liked it") if pairs else text))
        masks = np.arange(len(document)) % 3 < np.arange(3)[:, None]
        inputs = self.corrupt(document, masks, "delete")
        try:
            stock = self._probe(inputs)
        except Exception as error:
            raise InputError(f"{self.name} failed on a short text: {describe(error)}") from error
        try:
            zeroed = self.corrupt(document, masks[1:], "zero")
            self.probes.append(inputs[0])
            self._stock.find_lookups(*(part[None] for part in self._unpack(inputs[:1])[:2]))
            stock, inputs = np.concatenate([stock, self._probe(zeroed)]), inputs + zeroed
        except Exception as error:
            self.corruptions = self.corruptions[1:]
            cause = error if isinstance(error, NotImplementedError) else describe(error)
            self.notices.append(f"The zero corruption and gradients are not available for this model: {cause}.")
        if self.deterministic and can_pack(self.network):
            self._packed = True
            self._packed = bool(np.allclose(self._probe(inputs), stock, rtol=0, atol=0.05 if is_half else 1e-4))
            if not self._packed:
                self.notices.append("The shortened forward pass disagreed with the stock one, so the stock one ran.")

    @torch.inference_mode()
    def _raw_logits(self, encoded: bytes) -> Floats:
        try:
            return self._stock_batch([encoded])[0].cpu().double().numpy()
        except Exception as error:
            raise InputError(f"{self.name} failed on a probe text: {describe(error)}") from error

    def _probe(self, inputs: list[bytes]) -> Floats:
        self.probes += inputs
        return self.run(inputs)
