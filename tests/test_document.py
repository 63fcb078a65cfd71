from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auditkit.document import Document, cut_units


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("unbelievably naïve 😡", ["unbelievably", "naïve", "😡"]),
        ("यह फिल्म अच्छी है", ["यह", "फिल्म", "अच्छी", "है"]),
        ("这部电影很好看", list("这部电影很好看")),
        ("I didn't, really!!!", ["I", "didn't", ",", "really", "!!!"]),
        ("joint-pain costs 1,200.50", ["joint", "-", "pain", "costs", "1,200.50"]),
        ("a![SEP]</s><|end|> [sic] 1<2", ["a", "!", "[SEP]", "</s>", "<|end|>", "[", "sic", "]", "1", "<", "2"]),
        ("👨‍👩‍👧👍🏽", ["👨‍👩‍👧", "👍🏽"]),
        (" \n", []),
    ],
)
def test_units(text, units):
    assert Document.of(text).words == units


@given(st.text())
def test_units_are_disjoint_spans_of_the_text(text):
    units = cut_units(text)
    assert all(text[unit.start : unit.end] == unit.text for unit in units)
    assert all(first.end <= second.start for first, second in pairwise(units))
    assert Document.of(text).without([False] * len(units)) == text


PIECES = [
    *("good", "didn't", "é", "1", "200", "Привет", "अच्छी", "ि", "فيلم", "영화", "好", "像", "です", "ー", "ดี"),
    *("😡", "👍🏽", "🇫🇷", "🇩", ",", ".", "...", "!", "'", "_", "-", "。", "[", "A", "]", "[SEP]", "<s>"),
    *(" ", " ", " ", "\n", "\u00a0", "\u200b", "\u200d", "\u00ad"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def touching(units):
    return [left.end == right.start for left, right in pairwise(units)]


@settings(max_examples=400)
@given(TEXTS, st.integers(0, 2**28))
def test_deleting_a_unit_changes_no_other_unit_and_joins_no_neighbours(text, bits):
    document = Document.of(text)
    deleted = [bool(bits >> position & 1) for position in range(len(document))]
    kept = [unit for unit, gone in zip(document.units, deleted, strict=True) if not gone]
    left = cut_units(document.without(deleted))
    assert [unit.text for unit in left] == [unit.text for unit in kept]
    assert touching(left) == touching(kept)


@pytest.mark.parametrize(
    ("text", "gone", "left"),
    [
        ("a wonderful film!", "film", "a wonderful !"),
        ("a wonderful film!", "!", "a wonderful film"),
        ("dull...boring", "...", "dull boring"),
        ("one.\nTwo", ".", "one\nTwo"),
        ("好人像", "人", "好 像"),
    ],
)
def test_white_space_stands_where_a_unit_stood(text, gone, left):
    document = Document.of(text)
    assert document.without([word == gone for word in document.words]) == left


def test_only_unspaced_words_are_joined():
    document = Document.of("好像服务，a good 很好").with_words([(0, 2), (2, 5), (5, 11), (12, 14)])
    assert document.words == ["好像", "服", "务", "，", "a", "good", "很好"]


def test_a_swap_touches_only_its_own_word():
    swapped = Document.of("the cabin in winter").replace(2, "during")
    assert swapped == Document.of("the cabin during winter")


def test_a_pairs_fields_stay_apart():
    pair = Document.of(("It rained", "I got wet"))
    assert pair.replace(1, "poured").fields == ("It poured", "I got wet")
    assert pair.without([True, True, False, True, False]) == ("", "I wet")
    assert [pair.head(units) for units in (1, 2, 4)] == [("It", ""), ("It", "I"), ("It rained", "I got")]
    assert pair.head(9) == pair.fields
