from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import tiny_tokenizer

from auditkit.document import Document
from auditkit.errors import Skip
from auditkit.explainers.answers import on_units

DOCUMENT = Document.of("Naïve film, good film")
_tokenizer = cache(tiny_tokenizer)


def unit_weights(document, answer):
    return on_units(document, answer).weights


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (np.array([1, 2, 0, 3, 4.0]), [1, 2, 0, 3, 4]),
        ([1, 2, 3, 4], [1, 2, 0, 3, 4]),
        ({"film": 2, "naïve": -1}, [-1, 2, 0, 0, 2]),
        ([("good", 3), ("film", 2)], [0, 2, 0, 3, 2]),
        ([("good", 3), ("<BIAS>", 9)], [0, 0, 0, 3, 0]),
        ([("[CLS]", 9), ("na", 1), ("##ive", 2), ("film", 2), (",", 5), ("good", 3), ("film", 4)], [3, 2, 5, 3, 4]),
        ([("Naïve", 1), ("Ġfilm", 2), (",", 0), ("Ġgo", 1), ("od", 2), ("Ġfilm", 4), ("</s>", 9)], [1, 2, 0, 3, 4]),
        ([(0, 2, 1), (2, 5, 2), (12, 21, 4)], [3, 0, 0, 2, 2]),
        ([{"start": 6, "end": 10, "weight": 2}], [0, 2, 0, 0, 0]),
        ([{"token": "good", "score": 2}], [0, 0, 0, 2, 0]),
    ],
)
def test_each_form_becomes_a_weight_per_unit(answer, expected):
    assert unit_weights(DOCUMENT, answer).tolist() == expected


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([1, 2], "2 numbers, and the text has 5 units"),
        ({"goo": 1}, "not in the text"),
        ([("film", 1), ("film", 2)], "repeats a token"),
        ([1, 2, float("nan"), 4, 5], "NaN"),
        ([(50, 60, 1)], "outside the text"),
        (None, "NoneType"),
    ],
)
def test_an_answer_that_does_not_fit_is_never_padded_with_zeros(answer, message):
    with pytest.raises(ValueError, match=message):
        unit_weights(DOCUMENT, answer)


@pytest.mark.parametrize("answer", [[], {}, {"<BIAS>": 1}])
def test_an_empty_answer_is_a_skip(answer):
    with pytest.raises(Skip, match="empty"):
        unit_weights(DOCUMENT, answer)


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [
        ("a 😡 film", "[CLS] a [UNK] film [SEP]", [2, 3, 4]),
        ("ẞxa ẞy a", "[UNK] [UNK] a", [1, 2, 3]),
        ("好看 film", "[UNK] [UNK] film", [1, 2, 3]),
        ("so 😡!", "▁so ▁ <unk> !", [1, 3, 4]),
        ("say [UNK] now", "say [UNK] now", [1, 2, 3]),
        ("a café", "<s> a ĠcafÃ© </s>", [2, 3]),
        ("café 😡 it’s", "caf Ã © ĠðŁĺ ¡ Ġit âĢ Ļ s", [6, 9, 30]),
        ("a é b", "▁a ▁ <0xC3> <0xA9> ▁b", [1, 7, 5]),
        ("ﬁne… so\u00adon", "▁fine ... ▁soon", [1, 2, 3]),
        ("unwell now", "un@@ well now</w>", [3, 3]),
        ("so so.", "so so", [1, 2, 0]),
        ("it \ufffd so", "[CLS] it so [SEP]", [2, 0, 3]),
        ("so so long", "[CLS] so so [SEP]", [2, 3, 0]),
    ],
)
def test_a_tokenizers_pieces_are_found_in_the_text(text, tokens, expected):
    answer = [(token, number) for number, token in enumerate(tokens.split(), 1)]
    assert unit_weights(Document.of(text), answer).tolist() == expected


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2"])
@given(
    st.lists(st.sampled_from(["good", "café", "😡", "好", "Ünï", "it’s", "film,", "Привет"]), min_size=1, max_size=8)
)
def test_real_tokens_land_where_their_offsets_say(kind, words):
    document = Document.of(" ".join(words))
    encoding = _tokenizer(kind).backend_tokenizer.encode(document.text)
    pieces = list(zip(encoding.tokens, encoding.offsets, strict=True))
    weighed = [
        (token, span, 2.0**at * bool(document.text[slice(*span)].strip())) for at, (token, span) in enumerate(pieces)
    ]
    by_offsets = unit_weights(document, [(*span, weight) for _, span, weight in weighed])
    assert unit_weights(document, [(token, weight) for token, _, weight in weighed]) == pytest.approx(by_offsets)


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("好像服务很好", [("好", 0.9), ("服务", 0.2), ("好像", 0.01)], [0.005, 0.005, 0.1, 0.1, 0, 0.9]),
        ("東京都と京都", {"京都": 2, "東京都": 3}, [1, 1, 1, 0, 1, 1]),
        ("well-made and well", {"well": 1, "well-made": 4}, [2, 0, 2, 0, 1]),
        ("it's it", {"it": 1, "it's": 2}, [2, 1]),
        ("कमी कम", {"कम": 1}, [0, 1]),
        ("max_size max", {"max": 1}, [0, 1]),
        ("这个iPhone好", {"iphone": 1}, [0, 0, 1, 0]),
        ("영화가 좋다", {"영화": 1}, [1, 0]),
        ("didn't go", {"didn": 1, "t": 2}, [3, 0]),
        ("not good", {"good": 1, "not good": -4}, [-2, -1]),
        ("Good good film", {"Good": 1, "film": 2}, [1, 0, 2]),
        ("Good good film", {"good": 1, "film": 2}, [1, 1, 2]),
    ],
)
def test_a_listed_word_is_not_found_inside_a_longer_one(text, answer, expected):
    assert unit_weights(Document.of(text), answer) == pytest.approx(expected)


@given(
    st.lists(st.sampled_from(["好", "好像", "很好看", "服务", "は", "はなし", "art", "smart", "कम", "कमी"]), min_size=1)
)
def test_each_occurrence_gets_its_own_words_weight(words):
    document = Document.of("，".join(words))
    weights = {word: 2.0**number for number, word in enumerate(sorted(set(words)))}
    explanation = on_units(document, weights)
    assert explanation.weights.sum() == pytest.approx(sum(weights[word] for word in words))
    assert document.with_words(explanation.words).words[::2] == words


def test_overlapping_pieces_are_no_words():
    assert on_units(Document.of("很好看"), [(0, 2, 1), (1, 3, 1)]).words == ()


def test_words_that_are_not_in_the_text_are_left_out_and_counted():
    explanation = on_units(DOCUMENT, {"good": 3, "goo": 9, "awful": -5})
    assert (explanation.weights.tolist(), explanation.details) == ([0, 0, 0, 3, 0], {"words_not_in_text": 2})
    assert on_units(DOCUMENT, {"good": 3}).details == {}


def test_an_unknown_token_stands_for_one_word_at_most():
    explanation = on_units(DOCUMENT, [("[UNK]", 1), ("good", 2), ("film", 3)])
    assert (explanation.weights.tolist(), explanation.details) == ([0, 3, 0, 2, 3], {"words_not_in_text": 1})


def test_tokens_that_were_decoded_one_by_one():
    tokens = ["so", " \ufffd", "\ufffd", " it", "\ufffd", "\ufffd", "s", " \ufffd", "\ufffd", "!"]
    answer = [(token, number) for number, token in enumerate(tokens, 1)]
    assert unit_weights(Document.of("so 😡 it’s 好!"), answer).tolist() == [1, 5, 22, 17, 10]
    with pytest.raises(ValueError, match="convert_ids_to_tokens"):
        unit_weights(Document.of("so 😡 it’s 好看!"), answer)
