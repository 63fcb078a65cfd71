"""The corruption `replace`: each corrupted unit gives way to an ordinary word. Any model can be given the result."""

from collections.abc import Iterator

from auditkit.arrays import Masks
from auditkit.document import Document, Text, count_words
from auditkit.seeds import derive_seed

# Everyday words that neither judge nor negate. Each is drawn as often as any other. Changing the list would change
# every recorded score under `replace`.
_LISTED = """
the a an this that these those some each other such its their his her our your my it they we you he she them one
two three of to in on at by for from with about into over after before between through during under around and or
as when while where which who then there here now also is are was were be been has have had do does did will would
can may say said go went come came take took make made get put see saw use used find give tell ask call turn move
keep hold bring begin stand walk open read write carry send follow set time year day week month hour morning people
man woman person group name number part place way thing point side end line form kind case fact area house room
door window table chair wall floor road street town city country water paper book page letter word car box train
tree field river office school list size level order item first second next last same several usual general local
small large long short early recent
"""
WORDS = tuple(_LISTED.split())


def replaced(document: Document, masks: Masks) -> list[Text]:
    """One text for each row of `masks`. A unit has the same stand-in in every row, and for every explainer."""
    stand_ins = list(_stand_ins(document))
    texts: list[Text] = []
    for mask in masks.tolist():
        fields = [_field(document, stand_ins, mask, start, end) for start, end in document.extents]
        texts.append(fields[0] if document.boundary is None else (fields[0], fields[1]))
    return texts


def _stand_ins(document: Document) -> Iterator[str]:
    """As many words as the unit has, so that the text keeps its length."""
    seed = derive_seed(document.text, "replace")
    for position, unit in enumerate(document.units):
        others = [word for word in WORDS if word != unit.text.casefold()]
        draws = (derive_seed(seed, position, number) for number in range(count_words(unit.text) or 1))
        yield " ".join(others[draw % len(others)] for draw in draws)


def _field(document: Document, stand_ins: list[str], mask: list[bool], start: int, end: int) -> str:
    parts, cursor = [], start
    for unit, stand_in, is_corrupted in zip(document.units, stand_ins, mask, strict=True):
        if is_corrupted and start <= unit.start < end:
            parts += [document.text[cursor : unit.start], stand_in]
            cursor = unit.end
    joined: list[str] = []
    for part in filter(None, [*parts, document.text[cursor:end]]):
        # A word that stands for a comma must not grow together with its neighbour.
        touches = bool(joined) and joined[-1][-1].isalnum() and part[0].isalnum()
        joined.append(" " + part if touches else part)
    return "".join(joined)
