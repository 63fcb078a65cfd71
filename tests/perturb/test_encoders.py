import math
import pickle
import sys

import numpy as np
import pytest
from perturb.swapping import light, passes

from auditkit.attack.perturb.checks import CALIBRATED
from auditkit.attack.perturb.networks import Memo
from auditkit.errors import InputError
from auditkit.metrics.similarity import angular
from auditkit.models.hub import fetch
from auditkit.settings.language import LanguageSettings

SMALL = "sentence-transformers/all-MiniLM-L6-v2"


def similarity(editor, first, second):
    return editor.checks.encoder.cosines([(first, second)])[0]


@pytest.mark.parametrize(("cosine", "expected"), [(1, 1), (0, 0.5), (-1, 0), (0.5, 2 / 3), (1.0000001, 1)])
def test_angular(cosine, expected):
    assert angular(cosine) == pytest.approx(expected)


def test_similarity_matches_the_stock_library():
    from sentence_transformers import SentenceTransformer

    texts = ["A dull film.", "The movie was boring, and far too long."]
    first, second = SentenceTransformer(fetch(SMALL), device="cpu").encode(texts, normalize_embeddings=True)
    assert similarity(light(encoder=SMALL), *texts) == pytest.approx(float(first @ second), abs=1e-5)


def test_a_change_beyond_the_encoder_s_context_is_seen(default):
    start = "fine " * 300
    assert similarity(default, start + "terrible", start + "terrible") == pytest.approx(1)
    assert similarity(default, start + "a terrible film", start + "a cheap kettle") < 0.999
    assert math.isfinite(similarity(default, start, ""))


def test_the_recorded_thresholds_are_the_calibrated_ones(default):
    assert default.checks.encoder.calibrate() == CALIBRATED[default.settings.encoder]
    assert default.names["encoder"] == LanguageSettings().encoder


def test_another_encoder_is_calibrated_openly_unless_both_thresholds_are_given():
    assert "calibrated on loading: min_similarity 0." in light(encoder=SMALL).names["encoder"]
    assert light(encoder=SMALL, min_similarity=0.8, min_word_similarity=0.7).names["encoder"] == SMALL


def test_unreviewed_words_must_be_close_by_themselves(default):
    frame = "After a long and tiring day at the office we found the hotel near the station {} and went to bed."
    assert passes(default, "keeps_meaning", frame.format("[colourful>colorful]"))
    assert not passes(default, "keeps_meaning", frame.format("[clean>empty]"))


def test_similarity_is_measured_against_the_original_and_in_the_paper_against_the_last_step():
    drifted = "The [kettle>senator] [boiled>resigned] during the long [movie>film]."
    strict = light(encoder=SMALL, min_similarity=0.8, min_word_similarity=-1)
    paper = light(encoder=SMALL, rules="paper")
    assert passes(strict, "keeps_meaning", "The kettle boiled during the long [movie>film].")
    assert not passes(strict, "keeps_meaning", drifted)
    assert passes(paper, "keeps_meaning", drifted)
    assert not passes(paper, "keeps_meaning", "The [kettle>senator] boiled.")


def test_a_loaded_language_pickles_without_its_networks(default):
    default.load()
    saved = pickle.dumps(default)
    assert len(saved) < 2000
    assert pickle.loads(saved).names == default.names


@pytest.mark.parametrize("setting", ["encoder", "language_model"])
@pytest.mark.parametrize("folder", [".", "missing"])
def test_an_unloadable_network_is_named_with_the_way_out(tmp_path, setting, folder):
    with pytest.raises(InputError, match=rf"{tmp_path.name}.*attack\.{setting}=FOLDER"):
        light(**{setting: str(tmp_path / folder)}).load()


def test_networks_can_be_switched_off(plain):
    assert plain.checks.encoder is plain.checks.language_model is None
    assert passes(plain, "stays_fluent", "a long [film>zebra]")


def test_use_names_the_library_that_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_hub", None)
    with pytest.raises(InputError, match=r"pip install tensorflow tensorflow-hub"):
        light(encoder="use").load()


def test_a_local_saved_model(tmp_path):
    pytest.importorskip("tensorflow_hub", reason="the tfhub extra is not installed")
    import tensorflow as tf

    class Lengths(tf.Module):
        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, texts):
            lengths = tf.cast(tf.strings.length(texts), tf.float32)
            return tf.stack([lengths, tf.ones_like(lengths)], axis=1)

    tf.saved_model.save(Lengths(), str(tmp_path))
    language = light(encoder=str(tmp_path))
    language.load()
    assert similarity(language, "a", "abc") == pytest.approx(4 / np.sqrt(20))


def test_the_memo_asks_once_and_answers_more_keys_than_it_holds():
    asked = []
    memo = Memo(lambda keys: asked.extend(keys) or [2 * key for key in keys], size=2)
    assert memo([1, 2, 1, 3]) == [2, 4, 2, 6]
    assert memo([3, 1]) == [6, 2]
    assert asked == [1, 2, 3, 1]
