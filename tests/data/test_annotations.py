"""Annotation tools' exports, in the shapes that their exporters write, and texts that come as tokens."""

import json

import numpy as np
import pandas as pd
import pytest

from auditkit.data import choose, open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings, SelectSettings

GOOD, BAD = "😀 a good film ", "a very dull story"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def csv(records):
    return pd.DataFrame(records).to_csv(index=False)


def read(source):
    return [
        (row.text, row.label, [[row.text[start:end] for start, end in spans] for spans in row.rationales])
        for row in source.rows()
    ]


def choice(label, name="mood"):
    return {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": [label]}}


def span(start, end, text):
    value = {"start": start, "end": end, "text": text, "labels": ["Evidence"]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


def task(text, *annotations):
    done = [{"result": each, "was_cancelled": False} if isinstance(each, list) else each for each in annotations]
    return {"id": 1, "data": {"text": text}, "annotations": done, "predictions": [{"result": [choice("other")]}]}


MARK, DULL = {"start": 4, "end": 8, "label": "WHY"}, {"start": 7, "end": 11, "label": "WHY"}
BOTH = [(GOOD, "positive", MARK), (BAD, "negative", DULL)]
FLAT = {"id": 1, "annotator": 1, "annotation_id": 1, "lead_time": 2.5}
STUDIO_MIN = [{"text": text, "sentiment": label, "label": [mark], **FLAT} for text, label, mark in BOTH]
ARGILLA_FLAT = [
    {
        "text": text,
        "mood.responses": [label, "other"],
        "mood.responses.status": ["submitted", "draft"],
        "mood.suggestion": "other",
        "why.responses": [[mark]],
    }
    for text, label, mark in BOTH
]
EXPORTS = {
    "label studio.json": json.dumps(
        [
            task(text, [choice(label), span(m["start"], m["end"], text[m["start"] : m["end"]])])
            for text, label, m in BOTH
        ]
    ),
    "label studio storage.jsonl": lines(
        {"task": {"data": {"text": text}}, "result": [choice(label), span(m["start"], m["end"], word)]}
        for (text, label, m), word in zip(BOTH, ("good", "dull"), strict=True)
    ),
    "label studio min.json": json.dumps(STUDIO_MIN),
    "label studio.csv": csv([row | {"label": json.dumps(row["label"])} for row in STUDIO_MIN]),
    "doccano intents.jsonl": lines(
        {"text": text, "cats": [label], "entities": [list(mark.values())], "Comments": []} for text, label, mark in BOTH
    ),
    "prodigy binary.jsonl": lines(
        {"text": text, "_input_hash": 1, "label": label, "spans": [mark], "answer": "accept"}
        for text, label, mark in BOTH
    ),
    "prodigy choice.jsonl": lines(
        {
            "text": text,
            "options": [{"id": label, "text": label}],
            "accept": [label],
            "spans": [mark],
            "answer": "accept",
        }
        for text, label, mark in BOTH
    ),
    "argilla.json": json.dumps(
        [
            {
                "fields": {"text": text},
                "suggestions": {"label": {"value": "other", "score": 0.9, "agent": None}},
                "responses": {"label": [{"value": label, "user_id": "a"}], "why": [{"value": [mark], "user_id": "a"}]},
            }
            for text, label, mark in BOTH
        ]
    ),
    "argilla.parquet": pd.DataFrame(ARGILLA_FLAT).to_parquet(),
    "argilla.csv": csv(ARGILLA_FLAT),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_texts_labels_and_rationales_are_read(saved, name):
    source = saved(name, EXPORTS[name])
    assert read(source) == [(GOOD.strip(), "positive", [["good"]]), (BAD, "negative", [["dull"]])]
    assert "read as rationales" in " ".join(source.table.notices)


@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "text": BAD, "label": ["negative"], "Comments": []},
        {"id": 1, "data": BAD, "label": ["negative"]},
        {"text": BAD, "cats": {"positive": 0.0, "negative": 1.0}},
        {"text": BAD, "labels": ["negative", "positive", "negative"]},
        {"text": BAD, "prediction": None, "annotation": "negative", "annotation_agent": "a"},
        {"text": BAD, "mood": [{"user_id": "a", "value": "negative", "status": "submitted"}], "mood-suggestion": "x"},
    ],
    ids=str,
)
def test_a_label_in_a_list_or_an_object(saved, record):
    assert (
        read(saved("a.jsonl", lines([record] * 2)))
        == read(saved("a.csv", csv([record] * 2)))
        == [(BAD, "negative", [])] * 2
    )


def test_doccanos_spans_are_no_labels(saved):
    records = [{"text": GOOD, "label": []}, {"text": BAD, "label": [[7, 11, "WHY"]]}]
    assert read(saved("a.jsonl", lines(records))) == [(GOOD.strip(), None, []), (BAD, None, [["dull"]])]


def test_label_studios_annotators_are_counted(saved, judge):
    yes, no = [choice("positive")], [choice("negative")]
    tasks = [
        task(GOOD, yes, no, yes),
        task(GOOD, yes, no),
        task(GOOD, yes, yes, {"result": no, "ground_truth": True}),
        task(GOOD, {"result": no, "was_cancelled": True}),
        task(GOOD),
    ]
    chosen = choose(saved("a.json", json.dumps(tasks)), SelectSettings(), 0, judge())
    assert chosen.labels == [1, None, 0, None, None] and "no single label" in " ".join(chosen.notices)


def test_label_studios_spans_are_checked_against_their_text(saved):
    marks = [span(5, 9, "good"), span(9, 14, "film "), span(0, 3, "another field")]
    rows = list(saved("a.json", json.dumps([task(GOOD, [mark]) for mark in marks])).rows())
    assert [row.text[slice(*row.rationales[0][0])] for row in rows[:2]] == ["good", "film"]
    assert rows[2].problem == "a rationale that does not fit the text"


def test_of_two_questions_one_must_be_chosen(saved):
    content = json.dumps([task(GOOD, [choice("positive"), choice("films", "topic")])])
    with pytest.raises(InputError, match="'mood', 'topic' could be meant"):
        saved("a.json", content)
    (row,) = saved("a.json", content, label_column="mood", group_column="topic").rows()
    assert (row.label, row.group) == ("positive", "films")


def test_a_label_that_prodigys_annotator_rejected_is_not_the_texts(saved, judge):
    content = lines({"text": GOOD, "label": "POSITIVE", "answer": each} for each in ("accept", "reject", "ignore"))
    for label_map, labels in ({}, [1, None, None]), ({"(rejected)": "NEGATIVE"}, [1, 0, None]):
        assert choose(saved("a.jsonl", content, label_map=label_map), SelectSettings(), 0, judge()).labels == labels


def test_columns_that_only_share_a_tools_names_are_left_alone(saved):
    record = {
        "text": BAD,
        "label": "0",
        "answer": "Paris",
        "cats": 2,
        "data": "x",
        "annotations": "none",
        "annotators": 3,
    }
    source = saved("a.jsonl", lines([record] * 2))
    assert (read(source), source.table.notices) == ([(BAD, "0", [])] * 2, [])


TOKENS, MASKS = ["it's", "New York", "dull", "!"], [[0, 1, 0, 0], [0, 0, 1, 1]]
VOTES = ["bad", "good", "bad"]
POST = {"post_id": "a", "annotators": [{"label": each} for each in VOTES], "rationales": MASKS, "post_tokens": TOKENS}
PLAIN = {"tokens": TOKENS, "tags": ["A"] * 4, "label": "bad", "rationales": MASKS}
TOKENISED = {
    "hatexplain.json": json.dumps({"a": POST, "b": POST}),
    "hatexplain.parquet": pd.DataFrame([POST | {"annotators": {"label": VOTES}}] * 2).to_parquet(),
    "text.jsonl": lines([{"text": TOKENS, "label": "bad", "rationale": MASKS}] * 2),
    "tokens.jsonl": lines([PLAIN] * 2),
    "by name.jsonl": lines([PLAIN | {"rationales": {"ann": MASKS[0], "bo": None, "cy": MASKS[1]}}] * 2),
    "pandas.csv": csv([PLAIN] * 2),
    "numpy.csv": csv([PLAIN | {"tokens": np.array(TOKENS), "rationales": np.array(MASKS)}] * 2),
}


@pytest.mark.parametrize("name", TOKENISED)
def test_tokens_are_joined_and_each_annotators_mask_is_over_them(saved, name):
    assert read(saved(name, TOKENISED[name])) == [("it's New York dull !", "bad", [["New York"], ["dull", "!"]])] * 2


def test_a_pair_of_token_lists():
    (row,) = open_source(DataSettings(), [{"premise": ["it", "rains"], "hypothesis": ["wet"]}]).rows()
    assert row.fields == ("it rains", "wet")


def test_several_choices_are_a_set_only_to_a_multi_label_model(saved, judge):
    both, one = [choice("positive"), choice("negative")], [choice("positive")]
    source = saved("a.json", json.dumps([task(GOOD, both, one, both[::-1]), task(GOOD, one), task(GOOD, both, one)]))
    model = judge()
    assert choose(source, SelectSettings(), 0, model).labels == [None, 1, None]
    model.multi_label = True
    assert choose(source, SelectSettings(), 0, model).labels == [(0, 1), (1,), None]
