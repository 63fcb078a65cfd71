import pytest

from auditkit.attack.perturb.languages import detect, is_function_word


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["", "12345", "lol meh", "omg dis movie sux lmao", "Terrible", "pt c/o sob hx copd"]),
        ("en", ["dyspnea, tachycardia, pleural effusion", "carcinoma in situ", "I loved La Vita è Bella so much"]),
        ("de", ["Das war gut", "Die Ware kam defekt an"]),
        ("es", ["Muy bueno", "No me gusta", "La película fue larga y aburrida."]),
        ("ru", ["отлично"]),
        ("zh", ["这部电影很好看"]),
        ("sw", ["Filamu hii ilikuwa nzuri sana na ya kusisimua"]),
    ],
)
def test_a_text_is_english_unless_it_is_clearly_not(language, texts):
    assert [detect(text) for text in texts] == [language] * len(texts)


@pytest.mark.parametrize(
    ("language", "function_words", "other"),
    [("en", "The don’t twelve", "film"), ("de", "Der niemals zwölf", "Film"), ("es", "los jamás quince", "libro")],
)
def test_function_words(language, function_words, other):
    assert all(is_function_word(word, language) for word in function_words.split())
    assert not is_function_word(other, language)
    assert not is_function_word(other, "xx")
