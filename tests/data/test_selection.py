import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from auditkit.data import choose, open_source, selection
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings, SelectSettings

# Row n has 1 + n % 5 words and the label n % 2, and is predicted as 1 if 3 divides n.
TABLE = [{"text": ("good" if n % 3 == 0 else "bad") + " film" * (n % 5) + "!", "label": n % 2} for n in range(60)]
SOURCE = open_source(DataSettings(), TABLE)
UNLABELLED = open_source(DataSettings(label_column="none"), TABLE)


def indices(model, source=SOURCE, seed=0, **select):
    settings = SelectSettings(**{"shuffle": False} | select)
    return [row.index for row in choose(source, settings, seed, model, predict=model.predict).rows]


@pytest.mark.parametrize(
    ("source", "select", "keeps"),
    [
        (SOURCE, {}, lambda n: True),
        (SOURCE, {"limit": 7}, lambda n: n < 7),
        (SOURCE, {"classes": "positive"}, lambda n: n % 2),
        (SOURCE, {"classes": 0}, lambda n: not n % 2),
        (SOURCE, {"correctness": "correct"}, lambda n: n % 6 in (2, 3, 4)),
        (SOURCE, {"correctness": "wrong", "classes": [1]}, lambda n: n % 6 in (1, 5)),
        (SOURCE, {"min_words": 2, "max_words": 3}, lambda n: n % 5 in (1, 2)),
        (SOURCE, {"min_tokens": 5, "max_tokens": 9}, lambda n: 5 <= len(TABLE[n]["text"]) <= 9),
        (UNLABELLED, {"classes": "POSITIVE"}, lambda n: n % 3 == 0),
    ],
)
def test_filters(judge, source, select, keeps):
    assert indices(judge(), source, **select) == [n for n in range(60) if keeps(n)]


@given(st.integers(0, 99), st.integers(1, 30), st.integers(0, 40), st.sampled_from(["any", "wrong"]), st.booleans())
def test_a_larger_limit_only_appends_and_every_row_is_counted(judge, seed, limit, more, correctness, shuffle):
    select = {"correctness": correctness, "shuffle": shuffle, "max_words": 4}
    small = choose(SOURCE, SelectSettings(limit=limit, **select), seed, judge(), predict=judge().predict)
    large = choose(SOURCE, SelectSettings(limit=limit + more, **select), seed, judge(), predict=judge().predict)
    assert large.rows[: len(small.rows)] == small.rows
    assert small.info.chosen + sum(small.info.left_out.values()) == small.info.rows == 60


def test_the_draw_is_even_and_does_not_depend_on_the_window(judge, monkeypatch):
    firsts = Counter(indices(judge(), seed=seed, shuffle=True, limit=1)[0] // 20 for seed in range(300))
    assert all(75 < firsts[third] < 125 for third in range(3))
    whole = indices(judge(), shuffle=True)
    assert sorted(whole) == list(range(60)) != whole
    monkeypatch.setattr(selection, "_WINDOW_BYTES", 4000)
    assert indices(judge(), shuffle=True) == whole


def test_the_model_sees_only_what_it_must(judge):
    model = judge()
    indices(model, classes="1", max_words=3)
    assert model.seen == []
    assert indices(model, correctness="correct", limit=4) == [2, 3, 4, 8]
    assert len(model.seen) == 9


def test_what_was_left_out_is_told(judge):
    info = choose(SOURCE, SelectSettings(limit=2, classes="1", max_words=2, shuffle=False), 0, judge()).info
    assert info.left_out == {"another class": 3, "more than 2 words": 1, "beyond the limit": 54}
    assert info.description == (
        "2 of the 60 rows of the list given in Python, in their own order. "
        "Only documents of at most 2 words, labelled POSITIVE were taken; 6 rows were looked at to find them."
    )


def test_a_bad_row_is_a_skip_in_order_and_left_out_of_a_draw(judge):
    source = open_source(DataSettings(), [{"text": "", "label": "total"}, {"text": "good", "label": 1}])
    assert choose(source, SelectSettings(), 0, judge()).labels == [None, 1]
    assert choose(source, SelectSettings(shuffle=True), 0, judge()).info.left_out == {"empty text": 1}


@pytest.mark.parametrize(
    ("source", "select", "model", "message"),
    [
        (SOURCE, {"min_words": 9, "classes": 1}, {}, "another class: 30; fewer than 9 words: 30"),
        (SOURCE, {"classes": "2"}, {}, "'NEGATIVE', 'POSITIVE'"),
        (SOURCE, {"classes": "1"}, {"classes": []}, "regression"),
        (SOURCE, {"max_tokens": 9}, {"has_tokens": False}, "select.max_words"),
        (UNLABELLED, {"correctness": "wrong"}, {}, "--label-column"),
    ],
)
def test_an_impossible_selection_is_refused(judge, source, select, model, message):
    with pytest.raises(InputError, match=message):
        indices(judge(**model), source, **select)


def test_an_empty_range_is_refused():
    with pytest.raises(ValidationError, match=r"min_words \(9\) is above"):
        SelectSettings(min_words=9, max_words=3)


def test_the_hash_follows_the_rows_and_not_the_format_or_the_limit(judge, saved):
    def digest(source, limit=None):
        return choose(source, SelectSettings(limit=limit), 0, judge()).info.sha256

    plain = digest(saved("a.csv", "text,label\ngood,1\nbad,0\n"))
    assert plain == digest(saved("a.json", '{"text": ["good", "bad"], "label": [1, 0]}'), limit=1)
    assert plain != digest(saved("a.csv", "text,label\ngood,1\nbad,1\n"), limit=1)


@pytest.mark.parametrize(("name", "line"), [("a.txt", "{}\n"), ("a.jsonl", '{{"text": "{}"}}\n')])
def test_a_draw_never_holds_the_whole_file(judge, saved, monkeypatch, name, line):
    monkeypatch.setattr(selection, "_WINDOW_BYTES", 100_000)
    source = saved(name, line.format("good " * 400) * 4000)
    tracemalloc.start()
    assert len(indices(judge(), source, shuffle=True, limit=20)) == 20
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_limit_on_a_file_sorted_by_class_is_a_seeded_draw(judge):
    source = open_source(DataSettings(), [{"text": f"text {row}", "label": row // 50} for row in range(100)])
    first, again, other = (choose(source, SelectSettings(limit=30), seed, judge()) for seed in (0, 0, 1))
    assert first.rows == again.rows != other.rows
    assert 10 <= sum(first.labels) <= 20
