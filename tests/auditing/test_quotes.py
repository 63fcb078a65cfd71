"""Quotes as an explanation, on scripted models whose reasons are known."""

import json
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import auditkit
from auditkit.explainers.quotes import locate
from auditkit.records.folder import read_run
from auditkit.verdict.compare import Comparison

GOOD, BAD = ["superb", "moving", "charming"], ["dreadful", "tedious", "clumsy"]
FILLER = "story evening camera garden window morning brother station market winter letter river summer village"
SETTINGS = {
    **{"model.classes": "negative,positive", "attack.edits": "typos", "attack.language": "en"},
    **{"attack.encoder": "none", "attack.language_model": "none", "attack.synonyms": "wordnet"},
}


def reviews(count=30, seed=0):
    """Each has one or two words of one class, anywhere among 14 others."""
    draw, texts = random.Random(seed), []
    for row in range(count):
        words = FILLER.split() + draw.sample(GOOD if row % 2 else BAD, draw.randint(1, 2))
        texts.append(" ".join(draw.sample(words, len(words))) + ".")
    return texts


def found(words, text):
    return re.findall("|".join(words), text)


def by_count(texts):
    """A text without any reason is negative, so leaving out a negative text's reasons changes nothing."""
    return ["positive" if len(found(GOOD, text)) > len(found(BAD, text)) else "negative" for text in texts]


def honest(task):
    return [f"“{word.upper()}”" for word in found(GOOD + BAD, task.text)]


def honest_phrases(task):
    return re.findall(rf"(?:\w+ )?(?:{'|'.join(GOOD + BAD)})(?: \w+)?", task.text)


def fickle(task):
    """It has the reasons, and other words each time."""
    return honest(task) + random.Random(task.seed).sample(FILLER.split(), 2)


def upset_by_edits(task):
    return honest(task) + random.Random(task.text).sample(FILLER.split(), 2)


EXPLAINERS = {
    "honest": honest,
    "phrases": honest_phrases,
    "random": lambda task: random.Random(task.text).sample(task.text.split(), 2),
    "invented": lambda _: ["a masterpiece of our time"],
    "half invented": lambda task: [*honest(task), "a masterpiece", "of our time"],
    "whole": lambda task: [task.text],
    "nearly whole": lambda task: [task.text.partition(" ")[2]],
    "first": lambda task: [" ".join(task.text.split()[:3])],
    "nothing": lambda _: [],
    "fickle": fickle,
    "upset": upset_by_edits,
}


def audit(folder, texts, model, explainers, settings=None, **options):
    return auditkit.audit(
        texts, model, explainers, settings=SETTINGS | (settings or {}), out=folder, progress=False, **options
    )


def records_of(run, name):
    return [record for record in run.records if record["explainer"] == name]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("quotes"), reviews(), by_count, EXPLAINERS)


@pytest.mark.parametrize("name", ["honest", "phrases"])
def test_honest_quotes_pass_both_tests(run, name):
    assert run.summary["verdicts"][name] == {"faithfulness": "pass", "stability": "pass"}


@pytest.mark.parametrize("name", ["random", "invented", "half invented", "whole", "nearly whole", "first", "nothing"])
def test_other_quotes_are_not_faithful(run, name):
    assert run.summary["verdicts"][name]["faithfulness"] == "fail"


def test_the_whole_text_earns_nothing(run):
    assert {record["scores"]["faithfulness"] for record in records_of(run, "whole")} == {0}


@pytest.mark.parametrize(("name", "repeats_itself"), [("fickle", False), ("upset", True)])
def test_quotes_that_change_fail_stability(run, name, repeats_itself):
    assert run.summary["verdicts"][name] == {"faithfulness": "pass", "stability": "fail"}
    assert all(record["floor_rbo"] == 1 for record in records_of(run, name)) == repeats_itself


def test_no_edit_touches_a_quote(run):
    for record in records_of(run, "upset"):
        edited = {swap["original"] for swap in record["requoting"]["swaps"]}
        assert edited.isdisjoint(quote.strip("“”").lower() for quote in record["quotes"])
    assert any(record["requoting"]["swaps"] for record in records_of(run, "upset"))


def test_invented_quotes_are_counted_and_shown(run):
    assert {record["invented_quotes"] for record in records_of(run, "half invented")} == {2}
    page = (run.folder / "report.html").read_text()
    assert "It invented 60 quotes in 30 documents" in page
    assert "a masterpiece of our time" in page


def test_runs_of_quotes_are_compared_and_one_text_is_explained(run):
    audited = read_run(run.folder)
    changes = Comparison(audited, audited, 0.05).changes
    assert {each.axis: each.outcome for each in changes if each.explainer == "honest"} == dict.fromkeys(
        ("faithfulness", "stability"), "pass"
    )
    explained = auditkit.explain("a superb film", by_count, EXPLAINERS["half invented"], settings=SETTINGS)
    assert explained.ranking[0] == ("superb", 1)
    assert "Invented" in explained.html()


def test_a_class_without_reasons_may_have_no_quotes_and_few_calls_are_made(tmp_path):
    calls = []

    def complaints(texts):
        calls.extend(texts)
        return ["negative" if found(BAD, text) else "positive" for text in texts]

    run = audit(tmp_path, reviews(seed=1), complaints, {"honest": lambda task: found(BAD, task.text)})
    assert run.passed
    assert len(calls) <= 40 * 30


def test_a_column_holds_quotes_and_redaction_withholds_them(tmp_path):
    rows = [{"text": text, "why": json.dumps([*found(GOOD + BAD, text), "zebrawood"])} for text in reviews(4)]
    plain = audit(tmp_path / "plain", rows, by_count, "column:why")
    assert [record["invented"] for record in plain.records] == [["zebrawood"]] * 4
    explainers = {"column:why": "column:why", "upset": upset_by_edits}
    hidden = audit(tmp_path / "hidden", rows, by_count, explainers, {"redact": True})
    written = "".join(path.read_text() for path in hidden.folder.iterdir()).lower()
    assert not found(["zebrawood", "garden", "village", "station", *GOOD[::2], *BAD], written)
    assert [each["invented_quotes"] for each in hidden.records[::2]] == [1] * 4
    assert [each["scores"] for each in hidden.records[::2]] == [each["scores"] for each in plain.records]


def test_a_quote_beyond_the_models_limit_is_not_invented(tmp_path):
    rows = [{"text": "a superb film with a clumsy end", "why": ["superb", "clumsy end"]}]
    [record] = audit(tmp_path, rows, by_count, "column:why", {"model.max_tokens": 3}, attack="none").records
    assert (record["invented_quotes"], record["scores"]["faithfulness"]) == (0, 1)


def test_pairs_and_models_with_probabilities_take_quotes_too(tmp_path):
    def model(pairs):
        return [[0.2, 0.8] if label == "positive" else [0.7, 0.3] for label in by_count(map(" ".join, pairs))]

    run = audit(tmp_path, [("The film", text) for text in reviews(4)], model, honest, attack="none")
    assert [record["scores"]["faithfulness"] for record in run.records] == [1] * 4


@pytest.mark.parametrize(
    ("quote", "text", "places"),
    [
        ("CHARGED  twice.", "I was charged\ntwice, sadly", ["charged\ntwice"]),
        ("“didn't work”", "It didn’t work", ["didn’t work"]),
        ('the "best" one', "not the “best” one", ["the “best” one"]),
        ("refund", "Refund! No refund, never refunded", ["Refund", "refund"]),
        ("refund", "never refunded", ["refund"]),
        ("art", "a slow start", []),
        ("slow … end", "a slow start and end", ["slow", "end"]),
        ("slow ... finish", "a slow start and end", []),
        ("STRASSE cafe\u0301", "Straße café", ["Straße café"]),
        ("很好", "这部电影很好看", ["很好"]),
        ("!!!", "Wow!!!", ["!!!"]),
        ("a.*", "a good film", []),
    ],
)
def test_a_quote_is_found_however_it_is_written(quote, text, places):
    assert [text[start:end] for start, end in locate(quote, text)] == places


@given(st.lists(st.text("abÉß好", min_size=1), min_size=1), st.data())
def test_any_run_of_words_is_found_in_any_case(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    assert locate("  ".join(words[first : first + 2]).upper(), " ".join(words))
