"""Finds the spans that an explainer means by tokens, by words, or by LIME's features."""

import codecs
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import regex

from auditkit.document import LETTER, count_words

Span = tuple[int, int, float]
Tokens = Sequence[tuple[str, float]]

# What is left of part of a character when a byte-level token is decoded on its own.
_BROKEN = "\ufffd"
_UNKNOWN = regex.compile(rf"\[UNK\]|<unk>|{_BROKEN}", regex.IGNORECASE)
_SPECIAL = regex.compile(r"\[[A-Z]+\]|<[^<>\s]+>")
_END = regex.compile(r"\[SEP\]|</s>|<eos>|<sep>")
_PIECE_MARK = regex.compile(r"^(?:##(?=.)|[Ġ▁Ċ]+)|(?<=.)(?:</w>|@@)$")
_DROPPED = ("Mn", "Cf", "Cc")
# SentencePiece spells a character outside its vocabulary byte by byte.
_BYTE = regex.compile(r"<0x([0-9A-F]{2})>")
# Byte-level tokenizers show a printable byte as itself, and the others in order as the characters from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + number): byte for number, byte in enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)))
}
_IN_WORD = rf"[{LETTER}\p{{M}}_]"
# Python's `\W+`, which LIME and shap split at, ends a word at a vowel sign. Korean tools cut the particles off.
_IN_FRAGMENT = rf"[{LETTER}--\p{{Hangul}}]"


def locate_tokens(text: str, tokens: Tokens) -> list[Span] | None:
    """Return the spans of tokens that spell the text in order, but for case, accents and spaces; else None.

    They may stop early if the last is an end mark, since the tokenizer has then cut the text.
    """
    folded = [(char, index) for index, original in enumerate(text) for char in _fold(original)]
    spelling, places = "".join(char for char, _ in folded), [index for _, index in folded]
    # An unknown token stands for one word at most.
    breaks = [at > 0 and any(map(str.isspace, text[places[at - 1] : index])) for at, index in enumerate(places)]
    is_cut = any(_END.fullmatch(token) for token, _ in tokens[-1:])
    readings = [_joined_where_broken(_decoded(tokens, byte_level)) for byte_level in (False, True)]
    for whole, pieces in ((whole, pieces) for whole in (True, not is_cut) for pieces in readings):
        if ends := _ends(spelling, breaks, [piece for piece, _ in pieces], whole):
            cuts = zip([0, *ends], ends, pieces, strict=False)
            found = [(places[start], places[end - 1] + 1, *piece) for start, end, piece in cuts if start < end]
            if any(piece == _BROKEN and count_words(text[start:end]) > 1 for start, end, piece, _ in found):
                raise ValueError(
                    "The explanation's tokens were decoded one by one, which broke their characters. Give them as "
                    "convert_ids_to_tokens does, or give spans."
                )
            return [(start, end, weight) for start, end, _, weight in found]
    return None


def _decoded(tokens: Tokens, byte_level: bool) -> Iterator[tuple[str, float]]:
    """Yield the tokens as text. One with only part of a character adds its weight to the one that completes it."""
    decoder, carried = codecs.getincrementaldecoder("utf-8")("replace"), 0.0
    for token, weight in tokens:
        if byte := _BYTE.fullmatch(token):
            token = decoder.decode(bytes.fromhex(byte[1]))
        elif byte_level and _BYTE_OF.keys() >= set(token):
            token = decoder.decode(bytes(map(_BYTE_OF.__getitem__, token)))
        carried += weight
        if token.strip() or not decoder.getstate()[0]:
            yield token, carried
            carried = 0.0


def _joined_where_broken(tokens: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    """Neighbouring tokens with broken characters become one unknown token, with the sum of their weights."""
    joined: list[tuple[str, float]] = []
    for token, weight in tokens:
        if _BROKEN in token and joined and joined[-1][0] == _BROKEN and not token[0].isspace():
            weight += joined.pop()[1]
        joined.append((_BROKEN if _BROKEN in token else token, weight))
    return joined


def _ends(spelling: str, breaks: list[bool], pieces: list[str], whole: bool) -> list[int] | None:
    """Return where each piece ends, or None. An unknown one could end at several places, so all are followed."""
    # For each piece: the places where it can end, and where it then starts.
    steps: list[dict[int, int]] = [{0: 0}]
    for piece in pieces:
        starts, step = sorted(steps[-1]), dict[int, int]()
        spelt = [_fold(piece), "" if _SPECIAL.fullmatch(piece) else _fold(_PIECE_MARK.sub("", piece))]
        for start, following in zip(starts, [*starts[1:], len(spelling)], strict=True):
            if (spelt[0] and spelling.startswith(spelt[0], start)) or not _UNKNOWN.fullmatch(piece):
                matched = next((each for each in spelt if spelling.startswith(each, start)), None)
                step.update({} if matched is None else {start + len(matched): start})
                continue
            # It may stand for a character that folding drops.
            step.setdefault(start, start)
            for end in range(start + 1, following + 1):
                step[end] = start
                if end < len(spelling) and breaks[end]:
                    break
        if not step:
            return None
        steps.append(step)
    ends = [max(steps[-1])]
    # shap's own tokenizer drops the punctuation at the end.
    if not ends[0] or (whole and any(map(str.isalnum, spelling[ends[0] :]))):
        return None
    for step in steps[:1:-1]:
        ends.append(step[ends[-1]])
    return ends[::-1]


def _fold(text: str) -> str:
    """Return the text without what tokenizers change or drop."""
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()).replace(_BROKEN, "")
    return "".join(each for each in decomposed if not each.isspace() and unicodedata.category(each) not in _DROPPED)


def locate_words(text: str, pairs: Tokens) -> tuple[list[Span], int]:
    """Return a span for each occurrence of each weighted word, and the number of words that have none.

    A word is not found inside a longer listed word. It is found inside a listed phrase, since a model of word pairs
    gives weights to both. A list without capitals stands for any case, and one with capitals for its own spellings.
    """
    if len({word for word, _ in pairs}) < len(pairs):
        raise ValueError(
            "The explanation repeats a token, and its tokens in order do not spell the text. Give spans, or LIME's "
            "result object in place of its as_list()."
        )
    has_capitals = any(word != word.lower() for word, _ in pairs)
    folded = text.casefold()
    taken = np.zeros(len(text), dtype=bool)
    spans: list[Span] = []
    missing = 0
    stripped = [(word.strip(), weight) for word, weight in pairs]
    for word, weight in sorted(stripped, key=lambda pair: (-len(pair[0]), pair[0] not in text)):
        found = _occurrences(text, word, has_capitals) if word and word.casefold() in folded else []
        if len(word.split()) == 1:
            found = [(start, end) for start, end in found if not taken[start:end].any()]
            for start, end in found:
                taken[start:end] = True
        spans += [(start, end, weight) for start, end in found]
        missing += not found
    return spans, missing


def _occurrences(text: str, word: str, keeps_case: bool) -> list[tuple[int, int]]:
    """Return the spans of the word as a whole word or, if it never is one, as a fragment that other tools cut."""
    for inside in (_IN_WORD, _IN_FRAGMENT):
        before = f"(?<!{inside})" if regex.match(inside, word[0], regex.V1) else ""
        after = f"(?!{inside})" if regex.match(inside, word[-1], regex.V1) else ""
        matches = list(regex.finditer(before + regex.escape(word) + after, text, regex.V1 | regex.IGNORECASE))
        exact = [match for match in matches if match[0] == word]
        if matches:
            return [match.span() for match in (exact if exact and keeps_case else matches)]
    return []


def lime_spans(result: Any, text: str, target: int) -> list[Span] | list[tuple[str, float]]:
    """Return the weights for the target class in the object that LIME's `explain_instance` returns.

    They come as spans, with a weight of 0 for the words that LIME does not show. If LIME was given another text,
    such as a cleaned one, its positions say nothing and its words are returned.
    """
    if target in result.local_exp:
        weights = dict(result.local_exp[target])
    elif len(result.predict_proba) == 2:
        # LIME explains class 1 by default, and the other class's probability is one minus that.
        weights = {feature: -weight for feature, weight in result.local_exp[1 - target]}
    else:
        raise ValueError("LIME's result is for another class. Call explain_instance with labels=[task.target].")
    indexed = result.domain_mapper.indexed_string
    if len(indexed.raw) != len(text) or indexed.raw.casefold() != text.casefold():
        return [(str(indexed.word(feature)), weight) for feature, weight in weights.items()]
    return word_spans(indexed, weights)


def word_spans(indexed: Any, weights: dict[int, float]) -> list[Span]:
    """Return a span for each word in LIME's `IndexedString`, with its weight or else 0."""
    starts = np.cumsum([0, *map(len, indexed.as_list)]).tolist()
    spans = []
    for feature, pieces in enumerate(indexed.positions):
        spans += [(starts[piece], starts[piece + 1], weights.get(feature, 0.0)) for piece in np.ravel(pieces)]
    return spans
