import json

import pytest

from auditkit.attack.perturb.checks import Step
from auditkit.attack.perturb.foreign import ForeignSynonyms
from auditkit.attack.perturb.languages import detect
from auditkit.attack.perturb.neighbours import load_neighbours
from auditkit.attack.perturb.variant import Variant
from auditkit.document import Document
from auditkit.errors import InputError
from auditkit.settings.language import LanguageSettings

THESAURUS = """ISO8859-1
rápido|2
(adj.)|ligero|raudo (p. us.)|lento (Antónimo)|a toda prisa|veloz
(fig.)|listo
coche|1
-|automóvil|vehículo (generic term)|Seat|forcaz
película|1
-|cinta|película
"""
GERMAN = {
    "Film": ["Streifen", "Verfilmung", "filmen"],
    "gut": ["prima", "ungut"],
    "schnell": ["rasch"],
    "nicht": ["keineswegs"],
    "und": ["sowie"],
    "zwei": ["einige"],
    "Koch": ["Küchenchef"],
    "kam": ["gelangte"],
}


def source(tmp_path, name, content, encoding="utf-8"):
    (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding=encoding)
    return load_neighbours(str(tmp_path / name), 50)


def swaps(source, text, model="none", classes=(), are_close=None):
    settings = LanguageSettings(encoder="none", multilingual_model=model)
    synonyms = ForeignSynonyms(settings, "cpu", classes, source.language, source)
    synonyms.words_agree = are_close or synonyms.words_agree
    original = Variant.unedited(Document.of(text))
    edits = synonyms.offers(original, range(len(original.document)), source.language)
    assert all(original.document.text[edit.start : edit.end] == edit.original for edit in edits)
    kept = synonyms.keeps_meaning([Step(original.plus(edit), edit) for edit in edits])
    return {f"{edit.original}>{edit.substitute}" for _, edit in kept}


def test_a_thesaurus_is_read_in_its_encoding_without_marked_words(tmp_path):
    thesaurus = source(tmp_path, "th.dat", THESAURUS, "latin-1")
    assert thesaurus.language == "es"
    assert thesaurus.nearest("rápido") == ["ligero", "veloz"]


def test_a_thesaurus_gives_common_words_in_the_form_of_the_original(tmp_path):
    thesaurus = source(tmp_path, "th.dat", THESAURUS, "latin-1")
    assert swaps(thesaurus, "Son películas rápidas sobre un coche") == {
        "películas>cintas",
        "rápidas>ligeras",
        "coche>automóvil",
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [("KLINGON\ngut|1\n-|prima\n", "KLINGON"), ("UTF-8\ngut|2\n-|prima\n", "middle"), ("UTF-8\ngut\n", "senses")],
)
def test_a_broken_thesaurus_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        source(tmp_path, "th.dat", content)


def test_vectors_may_still_end_in_dat(tmp_path):
    vectors = source(tmp_path, "vectors.dat", "film 1 0\nmovie 1 0.1\n")
    assert (vectors.nearest("film"), vectors.language) == (["movie"], "en")


def test_a_german_file_keeps_nouns_apart_and_spares_function_words_and_names(tmp_path):
    german = source(tmp_path, "de.json", GERMAN)
    text = ("Herr Koch kam nicht mit zwei Freunden an.", "Schnelle Schnitte, und der Film war gut.")
    assert swaps(german, text) == {"Schnelle>Rasche", "Film>Streifen", "Film>Verfilmung", "gut>prima"}


def test_a_german_verb_that_would_fall_apart_is_not_offered(tmp_path):
    german = source(
        tmp_path, "th.dat", "UTF-8\npräsentieren|1\n-|aufzeigen|vorstellen|demonstrieren\nschön|1\n-|hübsch"
    )
    assert swaps(german, "Sie präsentiert das Bild.") == {"präsentiert>demonstriert"}


def test_class_names_and_distant_words_are_kept_out(tmp_path):
    german, text = source(tmp_path, "de.json", GERMAN), "Der Film war gut."
    assert swaps(german, text, classes=["sehr_gut", "Verfilmungen"]) == {"Film>Streifen"}
    close = swaps(german, text, are_close=lambda pairs: [step for step, (_, new) in pairs.items() if new == "prima"])
    assert close == {"gut>prima"}


def test_vectors_in_another_alphabet(tmp_path):
    russian = source(tmp_path, "ru.vec", "скучный 1 0\nнудный 1 0.1\nхороший 0 1\n")
    assert swaps(russian, "очень скучный фильм") == {"скучный>нудный"}


@pytest.mark.parametrize(
    ("table", "text", "expected"),
    [
        ({"Zimmer": ["Kammer", "Raum", "Hotelzimmer"]}, "Leider war das Zimmer sehr klein.", "Zimmer>Hotelzimmer"),
        ({"aparato": ["máquina", "dispositivo", "comer"]}, "Compré el aparato hace un mes.", "aparato>dispositivo"),
    ],
)
def test_the_masked_model_refuses_a_wrong_gender_or_part_of_speech(tmp_path, table, text, expected):
    listed = source(tmp_path, "listed.json", table)
    assert listed.language == detect(text)
    assert len(swaps(listed, text)) == 3
    assert swaps(listed, text, "FacebookAI/xlm-roberta-base") == {expected}
