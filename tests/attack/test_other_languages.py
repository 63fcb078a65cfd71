"""German and Spanish, from the user's synonym file to the run's records."""

import json

import numpy as np
import pytest
from functions import SMALL, Linear
from scipy.special import expit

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


def test_chinese_is_compared_in_the_explainers_own_words(tmp_path):
    words = {"电影": 0.3, "精彩": 2.0, "演员": 0.6, "出色": 1.1}

    def model(texts):
        positive = expit([sum(weight for word, weight in words.items() if word in text) - 1 for text in texts])
        return np.column_stack([1 - positive, positive])

    text, explainer = "这部电影非常精彩，演员也很出色。", lambda task: words
    run = auditkit.audit([text], model, {"own": explainer}, settings=SETTINGS, out=tmp_path / "run", progress=False)
    attack = run.records[0]["attack"]
    assert (attack["ranking_before"], attack["fresh_rbo"]) == (["精彩", "出色", "演员", "电影"], 1)
