"""Documents as token ids, corrupted by unit."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from auditkit.arrays import Masks
from auditkit.document import Document, Text
from auditkit.models.cutting import Cut
from auditkit.settings.explainers import Corruption

# An input is the bytes of one int32 per token: the segment id in the top byte, the token id below it.
SEGMENT_SHIFT = 24
ID_BITS = (1 << SEGMENT_SHIFT) - 1
# Stands for a token whose word embedding is zeroed.
ZEROED = ID_BITS

_USUAL = {"add_special_tokens": True, "split_special_tokens": False}


class Tokenised(NamedTuple):
    codes: NDArray[np.int32]
    # Spans in the document's text; None for a special token.
    spans: list[tuple[int, int] | None]
    # Units by tokens: True where they overlap.
    incidence: Masks


class Tokens:
    """A private copy of a fast tokenizer, which gives the ids that the served one gives for any text."""

    def __init__(self, tokenizer: Any, options: Mapping[str, Any]) -> None:
        """`options` are the arguments with which the tokenizer is called where the model is served."""
        self._made_from = tokenizer, {key: options[key] for key in _USUAL if key in options}
        self._adds_special = options.get("add_special_tokens", True)
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = options.get("split_special_tokens", tokenizer.split_special_tokens)
        self.mask_id: int | None = tokenizer.mask_token_id if tokenizer.mask_token else None
        # A decoder's tokenizer adds no special token, and no network takes an empty sequence.
        start = tokenizer.bos_token_id if tokenizer.bos_token else tokenizer.eos_token_id
        self._empty = np.array([start or 0], np.int32).tobytes()
        added = self._backend.get_added_tokens_decoder().values()
        # The tokens that it knows whole, such as [SEP].
        self.special = [token.content for token in added if token.special]
        self.of = lru_cache(maxsize=16)(self._tokenise)
        self._chunk = lru_cache(maxsize=2**14)(self._encode_chunk)
        # The special tokens around a text, such as [CLS] and [SEP].
        self._frame, letter = self._encode_whole(["", "a"])
        self._reads_by_chunk = (
            isinstance(self._backend.pre_tokenizer, BertPreTokenizer)
            and isinstance(self._backend.normalizer, BertNormalizer)
            and not any(" " in token.content for token in added)
            and self._encode_by_chunks("a") == letter
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Neither the caches nor `encode_special_tokens` survive pickling, so the copy is made anew."""
        return Tokens, self._made_from

    def encode(self, texts: Sequence[Text]) -> list[bytes]:
        """Return each text's input for the network."""
        if self._reads_by_chunk and all(isinstance(text, str) for text in texts):
            return [self._encode_by_chunks(str(text)) for text in texts]
        return self._encode_whole(texts)

    def encode_cut(self, text: Text, cut: Cut) -> bytes:
        """Return the input for a text that the tokenizer itself cuts, as a wrapper has it do."""
        side = "left" if cut.keeps_end else "right"
        self._backend.enable_truncation(cut.tokens, strategy=cut.strategy, direction=side)
        try:
            return self._encode_whole([text])[0]
        finally:
            self._backend.no_truncation()

    def count(self, text: Text, *, special: bool = True) -> int:
        return len(self._backend.encode_batch_fast([text], add_special_tokens=special and self._adds_special)[0])

    def fingerprint(self) -> str:
        """Return the vocabulary, and the options that make it another model than the tokenizer's defaults do."""
        departures = [key for key, value in self._made_from[1].items() if value != _USUAL[key]]
        return json.dumps(self._backend.get_vocab(), sort_keys=True) + "".join(departures)

    def corrupt(self, document: Document, masks: Masks, corruption: Corruption) -> list[bytes]:
        """Mask or zero every token that overlaps a corrupted unit."""
        tokenised = self.of(document)
        hit = masks.astype(np.float32) @ tokenised.incidence.astype(np.float32) > 0
        substitute = (tokenised.codes & ~ID_BITS) | (ZEROED if corruption == "zero" else self.mask_id or 0)
        return [row.tobytes() or self._empty for row in np.where(hit, substitute, tokenised.codes).astype(np.int32)]

    def _encode_whole(self, texts: Sequence[Text]) -> list[bytes]:
        encodings = self._backend.encode_batch_fast(texts, add_special_tokens=self._adds_special)
        return [_codes(encoding).tobytes() or self._empty for encoding in encodings]

    def _encode_chunk(self, chunk: str) -> bytes:
        return _codes(self._backend.encode(chunk, add_special_tokens=False)).tobytes()

    def _encode_by_chunks(self, text: str) -> bytes:
        """WordPiece reads what lies between two spaces on its own, and an explainer's samples repeat those chunks."""
        return self._frame[:4] + b"".join(map(self._chunk, text.split(" "))) + self._frame[4:]

    def _tokenise(self, document: Document) -> Tokenised:
        encoding = self._backend.encode_batch([document.fields], add_special_tokens=self._adds_special)[0]
        shifts = (0, (document.boundary or 0) + 1)
        spans = [
            None if field is None else (start + shifts[field], end + shifts[field])
            for field, (start, end) in zip(encoding.sequence_ids, encoding.offsets, strict=True)
        ]
        starts, ends = np.array([span or (0, 0) for span in spans]).reshape(-1, 2).T
        unit_starts, unit_ends = np.array([(unit.start, unit.end) for unit in document.units]).reshape(-1, 2).T
        incidence = (starts < unit_ends[:, None]) & (ends > unit_starts[:, None])
        return Tokenised(_codes(encoding), spans, incidence)


def codes_of(inputs: Sequence[bytes]) -> NDArray[np.int32]:
    """Return the codes of the inputs' tokens, end to end."""
    return np.frombuffer(b"".join(inputs), np.int32)


def _codes(encoding: Encoding) -> NDArray[np.int32]:
    return np.array(encoding.ids, np.int32) | (np.array(encoding.type_ids, np.int32) << SEGMENT_SHIFT)
