"""The default source of synonyms, with its real networks. XAIFooler's two checks are off, so they hide no fault."""

import pytest
from perturb.swapping import marked
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import auditkit
from auditkit.attack.candidates import editor_for
from auditkit.attack.perturb.contextual.entailment import EntailmentModel
from auditkit.attack.perturb.kept import ClassNames
from auditkit.attack.perturb.masked import Slot, slot_at
from auditkit.attack.perturb.networks import load
from auditkit.settings.resolve import merge, resolve

SETTINGS = {
    **{"attack.synonyms": "contextual", "attack.edits": "synonyms", "model.device": "cpu"},
    **{"attack.encoder": "none", "attack.language_model": "none"},
}


def offered(text, settings=None):
    """The candidates for the word in brackets."""
    document, [(position, _)] = marked(text)
    editor = editor_for(resolve(merge(SETTINGS, settings or {})))
    return {edit.substitute for edit in editor.candidates(document, [position])}


def allowed(text):
    """With no bar on the score, only the rules and the entailment model refuse a word."""
    return offered(text, {"attack.min_confidence": 0})


@pytest.mark.parametrize(
    ("text", "substitute"),
    [
        ("The defendant failed to [provide] sufficient evidence.", "supply"),
        ("Quarterly revenue [rose] sharply, but the bank warned of losses.", "climbed"),
        ("I had been through many local parts [stores] that week.", "shops"),
        ("I cannot understand what is [happening].", "occurring"),
        ("[Maybe] the printer is broken.", "Perhaps"),
    ],
)
def test_a_substitute_is_found_in_any_field_and_takes_the_words_form(text, substitute):
    assert substitute in offered(text)


def test_the_sentence_decides_the_sense():
    assert "screenplay" in offered("The [script] was weak and the film was long.")
    assert "screenplay" not in allowed("The deployment [script] fails when the server restarts.")
    assert "story" not in allowed("We bought a small [plot] near the river.")


@pytest.mark.parametrize(
    ("text", "unsound"),
    [
        ("It was the [worst] meal of the trip.", {"best", "coolest", "greatest"}),
        ("Profits [rose] last year.", {"fell", "dropped", "declined"}),
        ("He is a [famous] actor.", {"infamous"}),
        ("My [knees] hurt when I walk.", {"thighs", "ankles", "legs", "joints"}),
        ("I get heartburn after [spicy] food.", {"salty", "sweet", "sour"}),
        ("She wore a [blue] coat.", {"green", "red", "purple"}),
        ("She left her [car] near the station.", {"vehicle", "truck"}),
        ("The [actress] left early.", {"performer", "actor"}),
        ("I saw it before reading the [book].", {"novel"}),
        ("I [love] the mermaids too.", {"like"}),
    ],
)
def test_never_an_opposite_a_sibling_or_a_wider_term(text, unsound):
    assert not allowed(text) & unsound


@pytest.mark.parametrize(
    "text",
    [
        "We watched The [Great] Escape again.",
        "It weighs three [pounds] at most.",
        "I waited [two] hours.",
        "They [quit] smoking.",
        "They [gave] up early.",
    ],
    ids=["name", "measure", "number", "unclear tense", "phrasal verb"],
)
def test_words_that_are_left_alone(text):
    assert allowed(text) == set()


@pytest.mark.parametrize("classes", ["stores,other", "Shop_Owner,other"])
def test_a_class_name_is_neither_removed_nor_brought_in(classes):
    assert "shops" not in offered("I had been through many local parts [stores] that week.", {"model.classes": classes})


def test_class_names_are_read_as_words_in_any_form():
    names = ClassNames(["Sci/Tech", "VeryNegative", "Chicken pox", "woman"])
    assert all(word in names for word in ("tech", "negative", "chickenpox", "Women"))
    assert "positive" not in names


def test_a_lower_confidence_adds_substitutes():
    text = "Investors sold their shares after the company announced [large] losses."
    assert set() < offered(text, {"attack.min_confidence": 0.85}) < offered(text)
    text = "I cannot understand what is [happening]."
    assert set() < offered(text) < allowed(text)


def test_the_networks_read_one_sentence():
    document, [(position, _)] = marked("It rained. Dr. Lee was very [Tired] today! We left.")
    assert slot_at(document, document.units[position]) == Slot("Dr. Lee was very ", "tired", " today!")


def test_edits_gives_spans_and_finds_more_than_the_list():
    text = "The defendant failed to provide sufficient evidence."
    found, listed = (auditkit.edits(text, SETTINGS | {"attack.synonyms": name}) for name in ("contextual", "wordnet"))
    assert all(text[edit.start : edit.end] == edit.original and edit.kind == "synonyms" for edit in found)
    assert {edit.original for edit in found} > {edit.original for edit in listed}


def test_a_missing_network_is_named_with_the_way_out(tmp_path):
    with pytest.raises(auditkit.InputError, match=r"attack\.masked_model=FOLDER.*attack\.synonyms=wordnet"):
        auditkit.edits("A good film.", SETTINGS | {"attack.masked_model": str(tmp_path / "absent")})


def test_the_shortened_attention_gives_the_stock_entailment_models_answers():
    name = resolve({}).attack.entailment_model
    pairs = [("big", "large"), ("She bought a dog. " * 20, "She sold a cat, " * 20)]
    stock, tokenizer = AutoModelForSequenceClassification.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    model = load(EntailmentModel, name, "cpu", "entailment_model", "attack.synonyms=wordnet")
    for pair in pairs:
        inputs = tokenizer([pair], return_tensors="pt")
        expected = stock(**inputs).logits.softmax(-1)[0, stock.config.label2id["entailment"]].logit().item()
        assert model.log_odds([pair]) == pytest.approx([expected], abs=1e-3)
