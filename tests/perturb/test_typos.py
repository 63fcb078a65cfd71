import pytest
from nltk import edit_distance
from wordfreq import zipf_frequency

from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.prose import Prose
from auditkit.attack.perturb.typos import typos as slips
from auditkit.document import cut_units


def typos(text, language="en", per_word=4):
    found = slips(Prose(text, language), per_word)
    return [Edit(start, end, text[start:end], typo, "typos") for start, end, typo in found]


@pytest.mark.parametrize(
    ("language", "word"),
    [
        *[("en", "form"), ("en", "Trial"), ("de", "schön"), ("es", "película"), ("ru", "скучный")],
        *[("el", "ταινία"), ("ar", "ممتاز"), ("he", "מצוין"), ("hi", "किताब")],
    ],
)
def test_a_typo_is_one_slip_one_unit_and_no_word(language, word):
    edits = typos(word, language, 100)
    assert len(edits) >= 4
    for edit in edits:
        assert edit_distance(word, edit.substitute, transpositions=True) == 1
        assert [unit.text for unit in cut_units(edit.substitute)] == [edit.substitute]
        assert zipf_frequency(edit.substitute, language) == 0


def test_a_few_typos_vary_in_kind_and_depend_on_the_word_alone():
    found = [edit.substitute for edit in typos("tedious")]
    assert sorted(map(len, found)) == [6, 7, 7, 8]
    assert [edit.substitute for edit in typos("it was so tedious")] == found


def test_the_neighbouring_key_is_on_the_languages_keyboard():
    english, german = ({edit.substitute for edit in typos("bizarre", code, 100)} for code in ("en", "de"))
    assert "bixarre" in english - german
    assert "bitarre" in german - english


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Spielberg never made twelve bad films with Meryl, see www.films.com", {"made", "films"}),
        ("en", "spielberg bores", {"bores"}),
        ("de", "Herr Koch kauft niemals zwölf Bücher in Hamburg", {"kauft", "Bücher"}),
        ("de", "Peter lobt Anna", {"lobt"}),
        ("es", "Jamás compré quince libros en Madrid", {"compré", "libros"}),
    ],
)
def test_negations_numbers_names_and_short_words_are_left_alone(language, text, expected):
    assert {edit.original for edit in typos(text, language)} == expected


def test_a_language_without_a_word_list_gets_only_swaps_and_a_doubled_first_letter():
    word = "საინტერესო"
    edits = typos(f"{word} ფილმი", "ka", 100)
    assert {edit.original for edit in edits} == {word}
    assert [edit.substitute for edit in edits if sorted(edit.substitute) != sorted(word)] == [word[0] + word]
