"""Hugging Face sequence classifiers."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from auditkit.acceleration import within_memory
from auditkit.arrays import Floats, Masks
from auditkit.document import Document, Text
from auditkit.errors import InputError, describe, refusing
from auditkit.models.agreement import Serving, check_agreement
from auditkit.models.base import Given, Model
from auditkit.models.networks import cut_for, has_integer_layers
from auditkit.models.packed import PackedPass, can_pack
from auditkit.models.stock import StockPass
from auditkit.models.tokens import Tokens, codes_of

# A backward pass keeps about 64 bytes for each token, layer and dimension. This many of those take 2 GB.
_GRADIENT_CELLS = 2**25


class TransformerModel(Model[bytes]):
    """It runs a batch in the quickest way that agreed at loading with running the inputs of each length apart."""

    def __init__(self, given: Given, serving: Serving) -> None:
        """Raise InputError unless the network gives the scores with which it is served."""
        network, tokenizer, config = serving.network, serving.tokenizer, serving.network.config
        if given.thing is not None:
            given = replace(given, name=config.name_or_path or type(network).__name__)
        if not getattr(tokenizer, "is_fast", False):
            raise InputError(
                f"{given.name} has no fast tokenizer (tokenizer.json), which is needed for character spans. Give it "
                "as a pipeline, which is audited on strings."
            )
        self.network, self.tokenizer, self.device = network, tokenizer, str(network.device)
        self.tokens = Tokens(tokenizer, serving.options)
        super().__init__(given, serving.cut, self.tokens.count)
        self.name_classes(self._read_one_output(serving) if config.num_labels == 1 else self._read_outputs(serving))
        is_usual = serving.cut == cut_for(network, tokenizer, tokenizer.model_max_length)
        self._unusual_cut = "" if is_usual else repr(serving.cut)
        self.has_integer_layers = has_integer_layers(network)
        self.batch_size = 1 if self.has_integer_layers else given.settings.batch_size
        width, depth = getattr(config, "hidden_size", 768), getattr(config, "num_hidden_layers", 12)
        # On a CPU, a batch's activations should stay in the cache. Batches halve when memory runs out.
        self.batch_tokens = 65536 if network.device.type != "cpu" else 8192 if width <= 256 else 1024
        self.gradient_tokens = _GRADIENT_CELLS // (width * depth * (1 + config.is_encoder_decoder))
        self._stock = StockPass(network, tokenizer, serving.options)
        # "packed" lays a batch's inputs end to end. The other ways are those of `StockPass.logits`.
        self.batching = "by length"
        self.corruptions = ("zero", "delete") if self.tokens.mask_id is None else ("zero", "mask", "delete")
        self._check(serving)
        self.caller.take(len(self.reached))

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

    def tokens_in(self, encoded: bytes) -> int:
        return len(encoded) // 4

    def count_tokens(self, text: Text) -> int:
        return self.tokens.count(text, special=False)

    def token_spans(self, document: Document) -> list[tuple[int, int]]:
        """Return the word pieces as disjoint spans. The bytes of one character make one span."""
        spans: list[tuple[int, int]] = []
        for start, end in filter(None, self.tokens.of(document).spans):
            start = max(start, spans[-1][1] if spans else 0)
            piece = document.text[start:end]
            if piece.strip():
                start += len(piece) - len(piece.lstrip())
                spans.append((start, start + len(piece.strip())))
        return spans

    @torch.inference_mode()
    def run(self, inputs: Sequence[bytes]) -> Floats:
        logits = within_memory(partial(self._logits, inputs), len(inputs))
        if logits is None:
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
    def embeddings(self, document: Document) -> tuple[Tensor, Masks]:
        """Return the word embeddings, a row per token, and which tokens (columns) each unit (row) overlaps."""
        codes, _, incidence = self.tokens.of(document)
        return self.network.get_input_embeddings()(self._stock.unpack(codes)[0]), incidence

    def logits_from(self, encoded: bytes, embeddings: Tensor) -> Tensor:
        """Return the logits, one per class, for a batch of word embeddings in place of the input's own."""
        inputs = [encoded] * len(embeddings)
        return self._per_class(self._stock.logits(inputs, edit=lambda own: embeddings[:, : own.shape[1]]))

    def _logits(self, inputs: Sequence[bytes]) -> Tensor:
        if self.batching != "packed":
            return self._stock.logits(inputs, self.batching)
        return self._packed.logits(*self._stock.unpack(codes_of(inputs)), list(map(self.tokens_in, inputs)))

    def _per_class(self, logits: Tensor) -> Tensor:
        """A single logit becomes two, with the same probabilities."""
        return torch.cat([-logits, logits], 1) / 2 if logits.shape[1] == 1 and not self.regression else logits

    def _read_one_output(self, serving: Serving) -> list[str]:
        """Return two classes if the network's single output is a logit, and none if it is a value."""
        if serving.activation == "softmax":
            raise InputError(f"The model has one output and {serving.name} applies a softmax, so every score is 1.")
        is_value = self.settings.output == "regression"
        if self.settings.output == "auto":
            by_config = self.network.config.problem_type == "regression"
            is_value = by_config if serving.activation is None else serving.activation == "none"
            reading, other = ("a regression value", "logits") if is_value else ("a logit", "regression")
            self.notices.append(f"The model's single output is read as {reading}; model.output={other} says otherwise.")
        return [] if is_value else ["0", "1"]

    def _read_outputs(self, serving: Serving) -> list[str]:
        """Return the classes, and note whether they are independent. The wrapper's activation outweighs the config."""
        config, settings, served = self.network.config, self.settings, serving.activation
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

    def _check(self, serving: Serving) -> None:
        """Refuse a model whose served scores are not ours, and find out which corruptions and batches it allows."""
        is_half = any(each.dtype in {torch.float16, torch.bfloat16} for each in self.network.parameters())
        tolerance = 0.05 if is_half else 1e-3
        self.note_noise(check_agreement(serving, self.tokens, self._compared_logits, tolerance, self.pairs))
        text = f"A warm, unbelievably funny film {' '.join(self.tokens.special[:8])} and a good cast"
        document = self.fit(Document.of((text, "I liked it") if self.pairs else text))
        masks = np.arange(len(document)) % 3 < np.arange(3)[:, None]
        inputs = self.encode([document.without(mask) for mask in masks])
        with refusing(f"{self.name} failed on a short text"):
            stock = self._probe(inputs)
        try:
            zeroed = self.tokens.corrupt(document, masks[1:], "zero")
            stock, inputs = np.concatenate([stock, self._probe(zeroed)]), inputs + zeroed
        except Exception as error:
            self.corruptions = self.corruptions[1:]
            cause = error if isinstance(error, NotImplementedError) else describe(error)
            self.notices.append(f"The zero corruption and gradients are not available for this model: {cause}.")
        if self.deterministic:
            self._choose_batching(inputs, stock, is_half)

    def _choose_batching(self, inputs: list[bytes], expected: Floats, is_half: bool) -> None:
        """Keep the first way of batching that gives the expected outputs for these inputs of several lengths."""
        ways = ["packed"] if can_pack(self.network) else []
        # Padding moves the rounding of half precision, which only an accelerator's gain is worth.
        if self._stock.may_pad and self.batch_size != 1 and not (is_half and self.device == "cpu"):
            ways += ["padded right", "padded left"]
        for way in ways:
            self.batching = way
            # A network that has other layers, or cannot take padding on this side, may also raise.
            with suppress(ValueError, RuntimeError, LookupError):
                if way == "packed":
                    self._packed = PackedPass(self.network)
                if np.allclose(self._probe(inputs), expected, rtol=0, atol=0.05 if is_half else 1e-4):
                    return
        self.batching = "by length"

    @torch.inference_mode()
    def _compared_logits(self, encoded: bytes) -> Floats:
        # The wrapper has run the same input.
        self.reached += 2 * [self.tokens_in(encoded)]
        with refusing(f"{self.name} failed on a probe text"):
            return self._stock.logits([encoded])[0].cpu().double().numpy()

    def _probe(self, inputs: list[bytes]) -> Floats:
        self.reached += map(self.tokens_in, inputs)
        return self.run(inputs)
