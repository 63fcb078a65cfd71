import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from perturb.swapping import light, spliced

from auditkit.document import Document


def form_edits(document, language, kinds="form"):
    return light(edits=kinds, language=language).candidates(document)


def edited(text, language="en"):
    return {spliced(text, [edit]) for edit in form_edits(Document.of(text), language)}


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("en", "I do not like it!", "I don't like it!"),
        ("en", "Do not buy this!", "Don't buy this!"),
        ("en", "We cannot stay!", "We can't stay!"),
        ("en", "It will not work!", "It won't work!"),
        ("en", "I think it is good!", "I think it's good!"),
        ("en", "It has been fun!", "It's been fun!"),
        ("en", "I have seen it!", "I've seen it!"),
        ("en", "She would like it!", "She'd like it!"),
        ("en", "She had never seen it!", "She'd never seen it!"),
        ("en", "I’m sure we are late!", "I’m sure we’re late!"),
        ("en", "IT IS AWFUL!", "IT'S AWFUL!"),
        ("en", "My favorite one!", "My favourite one!"),
        ("en", "Diarrhea again!", "Diarrhoea again!"),
        ("en", "The dog's bowl!", "The dog’s bowl!"),
        ("en", 'A "real <b>hero</b>" here!', "A “real <b>hero</b>” here!"),
        ("en", "A 'twist' here!", "A ‘twist’ here!"),
        ("en", "Good - but long!", "Good – but long!"),
        ("en", "Good--but long!", "Good—but long!"),
        ("en", "Well... fine!", "Well… fine!"),
        ("en", "It broke after 3 days!", "It broke after three days!"),
        ("en", "Dull. 2 long hours!", "Dull. Two long hours!"),
        ("en", "A good film", "A good film."),
        ("de", 'Ein "tolles" Buch!', "Ein „tolles“ Buch!"),
        ("de", "Es kam nach 3 Tagen!", "Es kam nach drei Tagen!"),
        ("es", '¡Un "gran" libro!', "¡Un «gran» libro!"),
        ("es", "¡Esperé 2 horas!", "¡Esperé dos horas!"),
        ("zh", "这部电影很好看", "这部电影很好看。"),
        ("hi", "फिल्म अच्छी थी", "फिल्म अच्छी थी।"),
    ],
)
def test_an_edit_of_form_goes_both_ways(language, first, second):
    assert second in edited(first, language)
    assert first in edited(second, language)


@pytest.mark.parametrize(
    "text",
    [
        *["Good, isn't it?", "Why don't people like it?", "Don't you dare!", "Isn't the end great!"],
        *["I know what it is!", "How good it is on stage!", "Watching it is fun!", "All of you are wrong!"],
        *[
            "I have a car!",
            "I have to go!",
            "I have mixed feelings!",
            "We had fun!",
            "Yes, I am!",
            "Neither she nor I have seen it!",
        ],
        *["The dog's bowl!", "It's finished!", "He'd put it there!", "What's it mean?", "I adore it's plot!"],
        *["We saw Don't Look Up!", "The Color Purple!", "Check the tire, the story and the meter!"],
        *['A 5" by 7" print!', "A well-made toy!", "It was 5 - 3!", "It hit -5 there!", "Get 'em, the boys' way!"],
        *["8/10 stars!", "8 out of 10 stars!", "On 3 May!", "At 5 pm!", "For 2.5 hours!", "In 2-3 days!"],
        *["In 2 or 3 days!", "Just $5 bills!", "For 5 dollars!", "Rocky 2 rocks!", "My size 8 shoes!", "One day!"],
        *["Pens, paper, etc.", "Made in the U.S.", "Nice :D", "See https://example.com/color", "Really?", ""],
        *['<a href="color">!', "Run `it is color`!", "Call f(color)!"],
    ],
)
def test_what_could_change_the_sense_is_left_alone(text):
    edits = form_edits(Document.of(text), "en")
    assert [edit for edit in edits if edit.original != "'"] == []


@pytest.mark.parametrize(
    ("language", "text"),
    [("de", "Am 3. Mai um 5 Uhr!"), ("de", "Nur 1 Tag!"), ("es", "¡El 3 de mayo!"), ("ru", "всего 2 дня!")],
)
def test_dates_and_numbers_that_inflect_stay(language, text):
    assert edited(text, language) == set()


def test_each_field_of_a_pair_stands_alone():
    document = Document.of(('He said "it', 'is good" today.'))
    assert [edit[:4] for edit in form_edits(document, "en")] == [(11, 11, "", "."), (26, 27, ".", "")]


PIECES = ["it", "is", "not", "don't", "I", "color", "3", "days", " ", " ", " ", '"', "'", "...", "-", ".", "\n", "<b>"]
FIELD = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=15).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(FIELD, FIELD, st.sampled_from(["en", "de", "zh", "xx"]))
def test_an_edit_names_its_span_and_stays_in_one_field(first, second, language):
    document = Document.of((first, second))
    for edit in form_edits(document, language, "form,typos"):
        assert document.text[edit.start : edit.end] == edit.original != edit.substitute
        assert edit.end <= document.boundary or edit.start > document.boundary
