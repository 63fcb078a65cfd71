import pytest
from perturb.swapping import light, marked, passes

from auditkit.attack.perturb.checks import Step, paper_windows
from auditkit.attack.perturb.editor import CHECKS
from auditkit.attack.perturb.fluency import Passage, changed_passages
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document


@pytest.mark.parametrize(
    ("text", "strict", "paper"),
    [
        ("It is a [great>wonderful] film.", True, True),
        ("It is a [great>excellent] film.", False, True),
        ("It is an [awful>terrible] film.", False, True),
        ("It is a [rare>unique] film.", True, True),
        ("It is a [rare>unusual] film.", False, True),
        ("It is an [open>honest] film.", True, True),
        ("It is the most [difficult>tough] film.", False, True),
        ("It is the most [plain>simple] film.", True, True),
        ("It is a long [movie>films].", False, True),
        ("She [walked>strolls] home.", False, True),
        ("She [walked>strolled] home.", True, True),
        ("They [picked>chose] it up.", False, True),
        ("She is [fond>affectionate] of him.", False, True),
        ("Dogs [eat>meals] often.", False, True),
        ("It is [slow>slowly] today.", False, False),
    ],
)
def test_grammar(plain, text, strict, paper):
    assert passes(plain, "keeps_grammar", text) is strict
    assert passes(light(rules="paper"), "keeps_grammar", text) is paper


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It is a long [movie>film].", True),
        ("The soup is [hot>cold].", False),
        ("She [loves>hates] it.", False),
        ("It is [not>quite] good.", False),
        ("We ate hot [dogs>hounds].", False),
        ("It is no [large>big] deal.", False),
        ("The [cast>mould] is large.", False),
    ],
)
def test_meaning_without_an_encoder(plain, text, kept):
    assert passes(plain, "keeps_meaning", text) is kept


def test_passages_are_set_in_the_original():
    original = Document.of("Good food, a b c d e f g h and good wine too.")
    both = original.replace(0, "Fine").replace(12, "nice").replace(13, "beer")
    first, second = changed_passages(Variant.between(original, both))
    assert first == Passage("Good food, a b c d", "Fine food, a b c d", 1)
    assert second == Passage(", a b c d e f g h and good wine too.", ", a b c d e f g h and nice beer too.", 2)


@pytest.mark.parametrize(("between", "changes"), [("b", [2]), ("b c", [2]), ("b c d", [1, 1])])
def test_near_changes_share_a_passage(between, changes):
    variant = Variant.between(Document.of(f"a good {between} film"), Document.of(f"a fine {between} movie"))
    assert [passage.changes for passage in changed_passages(variant)] == changes


def test_passages_of_documents_of_other_lengths():
    short, long = Document.of("a dull film"), Document.of("a rather dull film")
    assert changed_passages(Variant.between(short, long)) == [Passage("a dull film", "a rather dull film", 1)]
    assert changed_passages(Variant.between(long, short)) == [Passage("a rather dull film", "a dull film", 1)]
    assert changed_passages(Variant.between(short, short)) == []


@pytest.mark.parametrize(("text", "window"), [("[a] b, c d e", "a b, c"), ("a b, [c] d e", "b, c d"), ("a [b]", "a b")])
def test_the_window_counts_words_and_shifts_at_the_ends(text, window):
    document, [(position, _)] = marked(text)
    assert paper_windows(document, document, position, 3) == (window, window)


def test_filters_take_a_candidate_with_more_units(default):
    original = Document.of("The movie was far too long for the children.")
    longer = Variant.between(original, Document.of("The new film was far too long for the children."))
    steps = [Step(longer, edit) for edit in longer.edits]
    for check in CHECKS:
        assert default.passes(check, []) == []
        assert len(default.passes(check, steps)) == 2
    assert default.passes("keeps_grammar", steps)[1]
