"""A tokenizer's pieces, found again in the text that they came from."""

import codecs
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import regex

from auditkit.document import count_words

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
