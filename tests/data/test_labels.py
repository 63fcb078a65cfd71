from dataclasses import replace

import pytest

from auditkit.data import choose, open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings, SelectSettings

SENTIMENTS = ["NEGATIVE", "POSITIVE"]
GENERIC = ["LABEL_0", "LABEL_1"]


@pytest.fixture
def select(judge):
    def run(labels, classes, names=None, **settings):
        source = open_source(DataSettings(**settings), [{"text": "a", "label": label} for label in labels])
        return choose(replace(source, class_names=names), SelectSettings(), 0, judge(classes))

    return run


@pytest.mark.parametrize(
    ("labels", "classes", "names", "expected"),
    [
        (["Positive ", "negative", None], SENTIMENTS, None, [1, 0, None]),
        (["pos", "neg"], SENTIMENTS[::-1], None, [0, 1]),
        (["not-hate", "Hate"], ["hate", "not_hate"], None, [1, 0]),
        ([1, "0.0", "1,0", "1.0E+00", "１", "NA"], SENTIMENTS, None, [1, 0, 1, 1, 1, None]),
        ([True, "FALSE"], GENERIC, None, [1, 0]),
        (["NA", "EU"], ["EU", "NA"], None, [1, 0]),
        ([1, 2], ["1", "2", "3"], None, [0, 1]),
        ([-1, 1], ["-1", "1"], None, [0, 1]),
        ([0, 1], ["negative", "neutral", "positive"], ["negative", "positive"], [0, 2]),
        ([0, 1], SENTIMENTS[::-1], ["negative", "positive"], [1, 0]),
        (["positive"], GENERIC, ["negative", "positive"], [1]),
        ([0, 1], ["0", "1"], ["negative", "positive"], [0, 1]),
        ([3.7, 0.2], [], None, [None, None]),
    ],
)
def test_labels_are_matched(select, labels, classes, names, expected):
    assert select(labels, classes, names).labels == expected


@pytest.mark.parametrize(
    ("labels", "classes", "names", "value"),
    [
        (["positive", "mixed"], SENTIMENTS, None, "mixed"),
        (["negative", "positive"], GENERIC, None, "negative"),
        ([1, 2], SENTIMENTS, None, "2"),
        ([-1, 1], GENERIC, None, "-1"),
        ([0, 1], ["1", "2"], None, "0"),
        ([0, 1], SENTIMENTS, ["female", "male"], "female"),
        ([0, 1], [*GENERIC, "LABEL_2"], ["negative", "positive"], "negative"),
        (["SPAM"], ["Spam", "spam"], None, "SPAM"),
    ],
)
def test_a_mismatch_names_the_value_and_the_fix(select, labels, classes, names, value):
    with pytest.raises(InputError, match=rf"The labels '{value}'.*data\.label_map=.*--label-column none"):
        select(labels, classes, names)


def test_the_fixes_work(select):
    assert select([1, 2], SENTIMENTS, label_map="1=negative, 2=1").labels == [0, 1]
    assert select([0, 1], SENTIMENTS, ["female", "male"], label_map={"male": 0, 0: 1}).labels == [1, 0]
    assert select(["mixed", "positive"], SENTIMENTS, label_map="mixed=NEGATIVE").labels == [0, 1]
    assert select(["mixed"], SENTIMENTS, label_column="none").labels == [None]


def test_a_partial_map_leaves_no_number_to_guesswork(select):
    with pytest.raises(InputError, match="The labels '1'"):
        select([1, 2], SENTIMENTS, label_map="2=POSITIVE")
    with pytest.raises(InputError, match="names the class 'great'"):
        select([1], SENTIMENTS, label_map="1=great")


def test_matching_by_number_is_told(select):
    assert "'0' is 'NEGATIVE', '1' is 'POSITIVE'" in select([1, 0], SENTIMENTS).notices[0]
    assert select(["positive"], SENTIMENTS).notices == []


@pytest.mark.parametrize("last", ["Total,3", "Grand total 4,3", ",3", "-,-", "(text),0/1", "Mean,0.75\nSum,3"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_a_row_of_totals_or_units_cannot_stop_the_run(saved, judge, last, multi_label):
    rows = "a very good film,1\na very dull film,0\n"
    for content, at in ((f"text,label\n{rows}{last}\n", 0), (f"text,label\n{last}\n{rows}", -2)):
        labels = choose(saved("a.csv", content), SelectSettings(), 0, judge(multi_label=multi_label)).labels
        assert labels[at:][:2] == ([(1,), (0,)] if multi_label else [1, 0])


def test_a_stray_label_of_a_sentence_still_does(saved, judge):
    with pytest.raises(InputError, match="The labels '2' in"):
        choose(saved("a.csv", "text,label\na good film,1\nwhat a film,2\nTotal,3\n"), SelectSettings(), 0, judge())
