import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from perturb.swapping import light, offered

from auditkit.attack.perturb.words import is_stop_word
from auditkit.document import Document, cut_units
from auditkit.errors import InputError


@pytest.mark.parametrize(
    ("text", "substitute"),
    [
        ("It is a long [movie].", "film"),
        ("They are long [movies].", "films"),
        ("[Terrible] acting all round.", "Awful"),
        ("The acting is [TERRIBLE] here.", "AWFUL"),
        ("We [bought] a kettle.", "purchased"),
        ("She is [trying] to sing.", "attempting"),
        ("It has [begun] to rain.", "started"),
        ("I [love] this song.", "adore"),
        ("I didn't [like] the song.", "enjoy"),
        ("From the [beginning] to the end.", "start"),
        ("They need a new [researcher].", "investigator"),
    ],
)
def test_substitutes_are_inflected_and_cased_like_the_word(plain, text, substitute):
    assert substitute in offered(plain, text)


@pytest.mark.parametrize(
    "text",
    [
        "I saw The [Great] Escape again.",
        "[Great] Expectations is long.",
        'I saw "a [wonderful] life" again.',
        "A well-[written] and long tale.",
        "A [movie]-going public came.",
        "Send it to [movie]@home today.",
        "It has [two] parts.",
        "It has [10] parts.",
        "Ce [film] est vraiment très mauvais.",
        "Es una historia [terrible] y muy aburrida.",
        "It is [not] good.",
        "The [cast] is large.",
        "It looks [like] the sea.",
        "They uncover a [plot] to kill him.",
        "I had [great] difficulty walking.",
    ],
)
def test_nothing_is_offered_where_a_swap_would_mislead(plain, text):
    assert offered(plain, text) == []


@pytest.mark.parametrize("text", ["यह फिल्म अच्छी है", "这部电影很好看", "😡 !!!"])
def test_other_scripts_get_no_substitutes(plain, text):
    document = Document.of(text)
    assert not any(plain.listed.substitutes(document, position) for position in range(len(document)))


def test_the_second_field_of_a_pair_starts_a_sentence(plain):
    assert "Awful" in plain.listed.substitutes(Document.of(("It rained", "Terrible weather")), 2)


@pytest.mark.parametrize("word", ["The", "NOT", "never", "Didn’t", "dont", "it's", "very", "hardly", "too"])
def test_stop_words(word):
    assert is_stop_word(word)
    assert not is_stop_word("film")


WORDS = "I a an the was really great Great MOVIE movie films started to didn't watch awful , . - \" 😡 3 naïve \n"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=14))
def test_every_substitute_is_one_new_unit(words):
    language, document = light(candidates=3), Document.of(" ".join(words))
    for position, word in enumerate(document.words):
        found = language.listed.substitutes(document, position)
        assert len(found) == len(set(found)) <= 3
        for substitute in found:
            changed = document.replace(position, substitute)
            assert substitute.lower() != word.lower()
            assert changed.units == cut_units(changed.text)


def test_a_neighbours_file_is_cleaned_and_named_by_its_content(tmp_path):
    path = tmp_path / "near.json"
    listed = ["not_so_good", "well-made", "very good", "Good", "not", "7", "fine", "FINE", ["far", 0.2], ["nice", 0.5]]
    path.write_text(json.dumps({"good": listed}), encoding="utf-8-sig")
    language = light(synonyms=str(path))
    assert offered(language, "[Good] food here.") == ["Fine", "Nice"]
    before = language.names["synonyms"]
    path.write_text('{"good": ["fine"]}')
    assert before.startswith("near.json (sha256 ") and before != language.names["synonyms"]


@pytest.mark.parametrize("header", ["", "4 2\n"])
def test_word_vectors_give_neighbours_from_a_cosine_of_a_half(tmp_path, header):
    path = tmp_path / "vectors.txt"
    path.write_text(header + "good 2 0\nfine 0.6 0.8\nnice 8 6\ntable 0.4 0.9\n")
    language = light(synonyms=str(path))
    assert offered(language, "The food is [good].") == ["nice", "fine"]
    assert offered(language, "The [food] is good.") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", b"[1]"),
        ("a.json", b"{"),
        ("a.json", b"{}"),
        ("a.json", b'{"good": "fine"}'),
        ("a.txt", b""),
        ("a.txt", b"good fine\n"),
        ("a.txt", b"good 1 2\nfine 1\n"),
        ("a.txt", b"good nan 2\n"),
        ("a.bin", b"\xff\xfe\x00"),
    ],
)
def test_a_bad_synonym_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"synonym file .*{name}"):
        light(synonyms=str(tmp_path / name)).load()


def test_a_mistyped_source_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'wordnet'"):
        light(synonyms="wordnt").load()


def test_counter_fitted_comes_through_textattack_and_survives_pickling(monkeypatch):
    from textattack.shared import WordEmbedding

    def unreachable():
        raise OSError("no route")

    monkeypatch.setattr(WordEmbedding, "counterfitted_GLOVE_embedding", unreachable)
    with pytest.raises(InputError, match=r"counter-fitted.*local file"):
        light(synonyms="counter-fitted").load()
    words = ["good", "fine", "poor"]
    matrix = np.array([[1, 0], [0.8, 0.6], [0, 1]])
    vectors = WordEmbedding(
        matrix, {word: at for at, word in enumerate(words)}, dict(enumerate(words)), np.array([[0, 1, 2]])
    )
    monkeypatch.setattr(WordEmbedding, "counterfitted_GLOVE_embedding", lambda: vectors)
    language = light(synonyms="counter-fitted")
    language.load()
    assert offered(pickle.loads(pickle.dumps(language)), "The food is [good].") == ["fine"]
