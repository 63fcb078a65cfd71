"""Hugging Face sequence classifiers."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, groupby
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, softmax
from torch import Tensor

from auditkit.acceleration import is_out_of_memory
from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.errors import InputError, describe
from auditkit.models.agreement import Serving, check_agreement
from auditkit.models.base import Model
from auditkit.models.networks import cut_for, has_integer_layers, has_segments
from auditkit.models.packed import can_pack, packed_logits
from auditkit.models.stock import StockPass
from auditkit.models.tokens import ID_BITS, SEGMENT_SHIFT, ZEROED, Tokens
from auditkit.settings.explainers import Corruption
from auditkit.settings.model import ModelSettings

# A backward pass keeps about 64 bytes for each token, layer and dimension. This many of those take 2 GB.
_GRADIENT_CELLS = 2**25

# A batch's inputs lie end to end, or are padded on one side, or those of each length are a batch of their own.
Batching = Literal["packed", "padded right", "padded left", "by length"]


class TransformerModel(Model[bytes]):
    """It runs a batch in the quickest way that agreed at loading with running the inputs of each length apart."""

    def __init__(self, serving: Serving, settings: ModelSettings, pairs: bool, name: str = "") -> None:
        """Raise InputError unless the network gives the scores with which it is served."""
        network, tokenizer, config = serving.network, serving.tokenizer, serving.network.config
        name = name or config.name_or_path or type(network).__name__
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(
                f"{name} has no fast tokenizer (tokenizer.json), which is needed for character spans. Give it "
                "as a pipeline, which is audited on strings."
            )
        self.network, self.tokenizer, self.device = network, tokenizer, str(network.device)
        self.tokens = Tokens(tokenizer, serving.options)
        super().__init__(name, settings, serving.cut, self.tokens.count)
        read_head = self._read_one_output if config.num_labels == 1 else self._read_outputs
        self.name_classes(read_head(serving, settings), settings)
        is_usual = serving.cut == cut_for(network, tokenizer, tokenizer.model_max_length)
        self._unusual_cut = "" if is_usual else repr(serving.cut)
        self.has_integer_layers = has_integer_layers(network)
        self.batch_size = 1 if self.has_integer_layers else settings.batch_size
        width, depth = getattr(config, "hidden_size", 768), getattr(config, "num_hidden_layers", 12)
        # On a CPU, a batch's activations should stay in the cache. Batches halve when memory runs out.
        self.batch_tokens = 65536 if network.device.type != "cpu" else 8192 if width <= 256 else 1024
        self.gradient_tokens = _GRADIENT_CELLS // (width * depth * (1 + config.is_encoder_decoder))
        self._has_segments = has_segments(network, tokenizer, serving.options)
        self._stock = StockPass(network, self._has_segments)
        # A network may look for its padding or end token, so a zeroed token must pass for neither.
        taken = {*tokenizer.all_special_ids, *np.ravel(config.eos_token_id), config.pad_token_id}
        self._stand_in = next(each for each in count() if each not in taken)
        self.batching: Batching = "by length"
        self.corruptions = ("zero", "delete") if self.tokens.mask_id is None else ("zero", "mask", "delete")
        self._check(serving, pairs)
        self.caller.take(len(self.probes))

    @cached_property
    def sha256(self) -> str:  # type: ignore[override]
        digest = hashlib.sha256((self.tokens.fingerprint() + self._unusual_cut).encode())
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
        if corruption != "delete" and corruption in self.corruptions:
            return self.tokens.corrupt(document, masks, corruption)
        return super().corrupt(document, masks, corruption)

    def tokens_in(self, encoded: bytes) -> int:
        return len(encoded) // 4

    def count_tokens(self, text: Text) -> int:
        return self.tokens.count(text, special=False)

    def token_spans(self, document: Document) -> list[tuple[int, int]]:
        return self.tokens.piece_spans(document)

    @torch.inference_mode()
    def run(self, inputs: Sequence[bytes]) -> Floats:
        try:
            logits = self._logits(inputs)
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
        if self.regression:
            return values
        return expit(values) if self.multi_label else softmax(values, axis=1)

    @torch.no_grad()
    def word_embeddings(self, encoded: bytes) -> Tensor:
        """Return a row of the network's table for each token."""
        return self.network.get_input_embeddings()(self._unpack(_codes_of([encoded]))[0])

    def logits_from(self, encoded: bytes, embeddings: Tensor) -> Tensor:
        """Return the logits, one per class, for a batch of word embeddings in place of the input's own."""
        ids, segments, _ = (part.expand(len(embeddings), -1) for part in self._unpack(_codes_of([encoded])))
        logits = self._stock(ids, segments, torch.ones_like(ids), lambda own: embeddings[:, : own.shape[1]])
        return self._per_class(logits)

    def _unpack(self, packed: NDArray[np.int32]) -> tuple[Tensor, Tensor, Tensor]:
        """Return the ids, the segment ids and the zeroed positions of an array of codes, on the device."""
        # On the CPU, since MPS takes some operations on integers through float32.
        codes = torch.from_numpy(packed.astype(np.int64))
        ids, segments = codes & ID_BITS, (codes >> SEGMENT_SHIFT) * self._has_segments
        zeroed = ids == ZEROED
        return ids.masked_fill(zeroed, self._stand_in).to(self.device), segments.to(self.device), zeroed.to(self.device)

    def _logits(self, inputs: Sequence[bytes]) -> Tensor:
        if self.batching == "packed":
            return packed_logits(self.network, *self._unpack(_codes_of(inputs)), list(map(self.tokens_in, inputs)))
        return torch.cat([self._stock_batch(list(alike)) for _, alike in groupby(inputs, self._shape)])

    def _shape(self, encoded: bytes) -> tuple[int, int]:
        """Return what a batch's rows must share: their length, and for T5 and BART their number of end tokens."""
        config = self.network.config
        ends = np.frombuffer(encoded, np.int32) == config.eos_token_id if config.is_encoder_decoder else 0
        return len(encoded) if self.batching == "by length" else 0, int(np.count_nonzero(ends))

    def _stock_batch(self, inputs: list[bytes]) -> Tensor:
        own = _codes_of(inputs)
        lengths = np.array([self.tokens_in(each) for each in inputs])
        attended = np.arange(lengths.max()) < lengths[:, None]
        if self.batching == "padded left":
            attended = attended[:, ::-1]
        filler = self.network.config.pad_token_id
        if filler is None:
            # A decoder's head reads the last token that is not this one.
            used = {self._stand_in, *np.unique(own & ID_BITS).tolist()}
            filler = next(each for each in count() if each not in used)
        codes = np.full(attended.shape, filler, dtype=np.int32)
        codes[attended] = own
        ids, segments, zeroed = self._unpack(codes)
        mask = torch.from_numpy(attended.astype(np.int64)).to(self.device)
        # Asking the device whether anything is zeroed would wait for it.
        if not (own & ID_BITS == ZEROED).any():
            return self._stock(ids, segments, mask, None, filler)
        return self._stock(ids, segments, mask, lambda rows: rows * ~zeroed[:, : rows.shape[1], None], filler)

    def _per_class(self, logits: Tensor) -> Tensor:
        """A single logit becomes two, with the same probabilities."""
        return torch.cat([-logits, logits], 1) / 2 if logits.shape[1] == 1 and not self.regression else logits

    def _read_one_output(self, serving: Serving, settings: ModelSettings) -> list[str]:
        """Return two classes if the network's single output is a logit, and none if it is a value."""
        if serving.activation == "softmax":
            raise InputError(f"The model has one output and {serving.name} applies a softmax, so every score is 1.")
        is_value = settings.output == "regression"
        if settings.output == "auto":
            by_config = self.network.config.problem_type == "regression"
            is_value = by_config if serving.activation is None else serving.activation == "none"
            reading, other = ("a regression value", "logits") if is_value else ("a logit", "regression")
            self.notices.append(f"The model's single output is read as {reading}; model.output={other} says otherwise.")
        return [] if is_value else ["0", "1"]

    def _read_outputs(self, serving: Serving, settings: ModelSettings) -> list[str]:
        """Return the classes, and note whether they are independent. The wrapper's activation outweighs the config."""
        config, served = self.network.config, serving.activation
        is_raw = served in {None, "none"}
        if settings.output == "regression" or (config.problem_type == "regression" and is_raw):
            raise InputError(
                f"{self.name} has {config.num_labels} regression outputs. Audit one at a time through a function that "
                "returns it: --model file.py:function --set model.output=regression."
            )
        shown = config.problem_type == "multi_label_classification" if is_raw else served == "sigmoid"
        self.multi_label = shown if settings.multi_label is None else settings.multi_label
        applied = "sigmoid" if self.multi_label else "softmax"
        if not is_raw and applied != served:
            raise InputError(
                f"model.multi_label asks for a {applied}, and {serving.name} applies a {served}. Build it as you serve "
                "it, or give (model, tokenizer)."
            )
        if served == "none":
            self.notices.append(f"Since {serving.name} returns logits, their {applied} is audited.")
        return [str(config.id2label[index]) for index in range(config.num_labels)]

    def _check(self, serving: Serving, pairs: bool) -> None:
        """Refuse a model whose served scores are not ours, and find out which corruptions and batches it allows."""
        is_half = any(each.dtype in {torch.float16, torch.bfloat16} for each in self.network.parameters())
        self.note_noise(check_agreement(serving, self.tokens, self._compared_logits, 0.05 if is_half else 1e-3, pairs))
        text = f"A warm, unbelievably funny film {' '.join(self.tokens.special[:8])} and a good cast"
        document = self.fit(Document.of((text, "I liked it") if pairs else text))
        masks = np.arange(len(document)) % 3 < np.arange(3)[:, None]
        inputs = self.corrupt(document, masks, "delete")
        try:
            stock = self._probe(inputs)
        except Exception as error:
            raise InputError(f"{self.name} failed on a short text: {describe(error)}") from error
        try:
            zeroed = self.corrupt(document, masks[1:], "zero")
            stock, inputs = np.concatenate([stock, self._probe(zeroed)]), inputs + zeroed
        except Exception as error:
            self.corruptions = self.corruptions[1:]
            cause = error if isinstance(error, NotImplementedError) else describe(error)
            self.notices.append(f"The zero corruption and gradients are not available for this model: {cause}.")
        if self.deterministic:
            self._choose_batching(inputs, stock, is_half)

    def _choose_batching(self, inputs: list[bytes], expected: Floats, is_half: bool) -> None:
        """Keep the first way of batching that gives the expected outputs for these inputs of several lengths."""
        ways: list[Batching] = ["packed"] if can_pack(self.network) else []
        # Padding moves the rounding of half precision, which only an accelerator's gain is worth.
        if self._stock.may_pad and self.batch_size != 1 and not (is_half and self.device == "cpu"):
            ways += ["padded right", "padded left"]
        for way in ways:
            self.batching = way
            # A network that cannot take padding on this side may also raise.
            with suppress(ValueError, RuntimeError, IndexError):
                if np.allclose(self._probe(inputs), expected, rtol=0, atol=0.05 if is_half else 1e-4):
                    return
        self.batching = "by length"

    @torch.inference_mode()
    def _compared_logits(self, encoded: bytes) -> Floats:
        # The wrapper has run the same input.
        self.probes += [encoded, encoded]
        try:
            return self._stock_batch([encoded])[0].cpu().double().numpy()
        except Exception as error:
            raise InputError(f"{self.name} failed on a probe text: {describe(error)}") from error

    def _probe(self, inputs: list[bytes]) -> Floats:
        self.probes += inputs
        return self.run(inputs)


def _codes_of(inputs: Sequence[bytes]) -> NDArray[np.int32]:
    """Return the codes of the inputs' tokens, end to end."""
    return np.frombuffer(b"".join(inputs), np.int32)
