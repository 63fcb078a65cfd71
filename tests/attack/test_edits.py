"""`auditkit.edits` and its command."""

import json

import pytest
from functions import NO_NETWORKS
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app
from auditkit.settings.resolve import merge, resolve

TEXT = "I don't like the colour of this movie"


def found(text=TEXT, **settings):
    edits = auditkit.edits(text, NO_NETWORKS | {key.replace("__", "."): value for key, value in settings.items()})
    assert all(text[edit.start : edit.end] == edit.original != edit.substitute for edit in edits)
    return {(edit.kind, edit.original, edit.substitute) for edit in edits}


def test_synonyms_and_form_are_the_default_and_typos_come_on_request():
    assert found() >= {("synonyms", "movie", "film"), ("form", "don't", "do not"), ("form", "colour", "color")}
    assert {kind for kind, _, _ in found()} == {"synonyms", "form"}
    assert {kind for kind, _, _ in found(attack__edits="typos")} == {"typos"}


def test_no_substitute_is_a_class_name():
    assert found() - found(model__classes="books,Films") == {("synonyms", "movie", "film")}


def test_kept_words_and_phrases_get_no_edit_of_any_kind():
    every = {"attack__edits": "synonyms,form,typos"}
    assert {"colour", "movie", "don't"} <= {original for _, original, _ in found(**every)}
    left = {original for _, original, _ in found(attack__keep_words="COLOUR,I don’t,that movie,vie", **every)}
    assert "movie" in left
    assert left.isdisjoint({"colour", "don't", "'"})


def test_whoever_switched_both_networks_off_downloads_no_other():
    assert resolve({}).attack.synonyms == "contextual"
    assert resolve(merge(NO_NETWORKS)).attack.synonyms == "wordnet"
    assert resolve(merge(NO_NETWORKS, {"attack.synonyms": "contextual"})).attack.synonyms == "contextual"


def test_a_synonym_file_is_read_again_once_it_changes(tmp_path):
    path = tmp_path / "mine.json"
    for word in ("film", "picture"):
        path.write_text(json.dumps({"movie": [word]}))
        assert found(attack__synonyms=str(path), attack__edits="synonyms") == {("synonyms", "movie", word)}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (None, {}, "must be a string"),
        ("a " * 6000, {}, "too long"),
        ("a", {"attack.edits": "typo"}, "Did you mean 'typos'"),
        ("a", {"attack.language": "german"}, "two-letter code"),
    ],
    ids=["none", "long", "kind", "language"],
)
def test_bad_input_is_named(text, settings, message):
    with pytest.raises(auditkit.InputError, match=message):
        auditkit.edits(text, NO_NETWORKS | settings)


def test_the_command_prints_what_the_function_returns():
    offline = [part for key, value in NO_NETWORKS.items() for part in ("--set", f"{key}={value}")]
    as_json = CliRunner().invoke(app, ["edits", TEXT, "--json", *offline])
    assert json.loads(as_json.stdout) == [edit._asdict() for edit in auditkit.edits(TEXT, NO_NETWORKS)]
    shown = CliRunner().invoke(app, ["edits", "\x1b[2J" + TEXT, *offline]).stdout
    assert "[colour → color]" in shown
    assert "\x1b" not in shown
    german = CliRunner().invoke(app, ["edits", "Das Haus am See gefällt uns heute sehr gut", *offline])
    assert "No source of synonyms is in the text's language (de)" in german.stderr
