import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from perturb.swapping import spliced

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.rankings import Ranker, words_of
from auditkit.document import Document
from auditkit.explainers.base import Explanation


def edited(text, *changes, kind="form"):
    original = Document.of(text)
    starts = [original.text.rindex(old) for old, _ in changes]
    edits = [Edit(at, at + len(old), old, new, kind) for at, (old, new) in zip(starts, changes, strict=True)]
    return Variant.unedited(original).with_all(edits)


def test_a_substitute_inherits_its_words_identity_except_as_in_the_paper():
    swapped, explanation = edited("Good big film good", ("big", "large")), Explanation(np.array([0.1, -0.9, 0.3, 0.5]))
    assert Ranker().rank(swapped, explanation) == [("big", True), ("good", False), ("film", False)]
    assert words_of(Ranker(as_paper=True).rank(swapped, explanation)) == ["large", "good", "film"]


@pytest.mark.parametrize(
    ("text", "features", "edits"),
    [
        ("a very big movie", "a very big film", [("", "very"), ("film", "movie")]),
        # As many units as before, and not in the same places.
        ("quite a film", "quite a film", [("", "quite"), ("big", "")]),
        ("big film indeed", "big film indeed", [("a", ""), ("", "indeed")]),
        ("a large movie", "a big film", [("big", "large"), ("film", "movie")]),
    ],
)
def test_a_users_insertions_and_deletions_leave_the_other_words_aligned(text, features, edits):
    variant = Variant.between(Document.of("a big film"), Document.of(text))
    assert Ranker().features(variant) == features.split()
    assert [(edit.original, edit.substitute) for edit in variant.edits] == edits


@pytest.mark.parametrize(
    ("text", "changes", "sources"),
    [
        ("I don't care.", [("don't", "do not")], [[0], [1], [1], [2], [3]]),
        ("I do not care.", [("do not", "don't"), (".", "")], [[0], [1, 2], [3]]),
        ("it's odd, I do not go", [("it's", "it is"), ("do not", "don't")], [[0], [0], [1], [2], [3], [4, 5], [6]]),
        ('a "big one" here', [('"big one"', "“big one”")], [[0], [1], [2], [3], [4], [5]]),
        ("so good", [("", ".")], [[0], [1], []]),
        ("(so good)", [("", ".")], [[0], [1], [2], [3]]),
        (("I am", "it is"), [("I am", "I'm"), ("is", "was")], [[0, 1], [2], [3]]),
    ],
)
def test_edits_that_change_the_number_of_units_are_aligned_by_span(text, changes, sources):
    variant = edited(text, *changes)
    assert [list(each) for each in variant.sources] == sources
    assert variant.document == Document.of(variant.document.fields)


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [("a very big film", "a big film indeed", "a very big film indeed"), ("so a big film", "a film", "so a film")],
)
def test_a_users_insertions_and_deletions_can_be_joined(first, second, both):
    one, other = (Variant.between(Document.of("a big film"), Document.of(text)) for text in (first, second))
    assert one.with_all(other.edits).document.text == other.with_all(one.edits).document.text == both


def test_an_edit_cannot_overlap_an_earlier_one():
    assert edited("I do not care", ("do not", "don't"), ("not", "never")) is None


@given(st.data())
def test_edits_give_the_same_copy_in_any_order(data):
    original = Document.of(" ".join(f"w{number}" for number in range(8)))
    units = data.draw(st.lists(st.sampled_from(original.units), unique=True, max_size=5))
    substitutes = st.sampled_from(["x", "longer", "two words"])
    edits = [Edit(start, end, word, data.draw(substitutes), "form") for word, start, end in units]
    first, second = (Variant.unedited(original).with_all(order) for order in (edits, edits[::-1]))
    assert first.document.text == spliced(original.text, edits)
    assert (first.document, first.sources) == (second.document, second.sources)
    assert {first.sources[position][0] for position in first.changed} == {original.units.index(each) for each in units}
