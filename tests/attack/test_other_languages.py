"""German and Spanish, from the user's synonym file to the run's records."""

import json

import pytest
from functions import SMALL, Linear

import auditkit

SETTINGS = SMALL | {"attack.multilingual_model": "none"}
GERMAN = (
    "Der Film war langweilig, die Handlung albern, die Musik furchtbar und das Ende dumm, aber das Auto fuhr schnell."
)
SPANISH = "La película fue aburrida, la trama absurda, la música horrible y el final tonto, pero el coche era bonito."
SYNONYMS = {
    "de": {"Auto": ["Fahrzeug"], "schnell": ["rasch", "zügig"], "Film": ["Streifen"], "und": ["sowie"]},
    "es": {"coche": ["automóvil"], "bonito": ["hermoso", "bello"], "película": ["cinta"], "pero": ["aunque"]},
}
KNOWN = [
    *["langweilig", "albern", "furchtbar", "dumm", "handlung", "musik"],
    *["aburrida", "absurda", "horrible", "tonto", "trama", "música"],
]


def settings_for(language, tmp_path, edits):
    path = tmp_path / "synonyms.json"
    path.write_text(json.dumps(SYNONYMS[language]))
    return SETTINGS | {"attack.synonyms": str(path), "attack.edits": edits}


def fickle(task):
    """Ranks the words backwards once the text has been edited."""
    sign = 1 if task.document.text in (GERMAN, SPANISH) else -1
    return [sign * (KNOWN.index(word.lower()) + 1) if word.lower() in KNOWN else 0 for word in task.document.words]


@pytest.mark.parametrize(("language", "text", "other"), [("de", GERMAN, SPANISH), ("es", SPANISH, GERMAN)])
def test_a_synonym_file_attacks_the_texts_of_its_own_language(tmp_path, language, text, other):
    model, settings = Linear(dict.fromkeys(KNOWN, -0.4)), settings_for(language, tmp_path, "synonyms")
    run = auditkit.audit([text, other], model, fickle, settings=settings, out=tmp_path / "run", progress=False)
    own, foreign = sorted(run.records, key=lambda record: record["row"])
    assert own["language"] == language != foreign["language"]
    assert own["attack"]["swaps"]
    assert all(swap["substitute"] in SYNONYMS[language][swap["original"]] for swap in own["attack"]["swaps"])
    assert own["attack"]["fresh_rbo"] < own["attack"]["floor_rbo"] == 1
    assert foreign["attack"] is None
    assert foreign["floor_rbo"] == 1


@pytest.mark.parametrize(("language", "text"), [("de", GERMAN), ("es", SPANISH)])
def test_every_kind_of_edit_is_offered(tmp_path, language, text):
    edits = auditkit.edits(text, settings_for(language, tmp_path, "synonyms,form,typos"))
    assert {edit.kind for edit in edits} == {"synonyms", "form", "typos"}
    assert {edit.original for edit in edits if edit.kind == "synonyms"} == set(list(SYNONYMS[language])[:3])
