import json

import numpy as np
import pandas as pd
import pytest

from auditkit.data import open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings


def rows(table, **settings):
    return list(open_source(DataSettings(**settings), table).rows())


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series])
def test_texts_in_any_sequence(kind):
    source = open_source(DataSettings(), kind(["good", " ", "NA"]))
    expected = [("good", None), ("", "empty text"), ("NA", None)]
    assert [(row.fields, row.problem) for row in source.rows()] == expected
    assert (source.sampled, source.default_model, source.class_names) == (False, None, None)


def test_a_pair_keeps_its_fields_apart():
    pair = ("It rained", "I got wet")
    table = [{"Premise": pair[0], "Hypothesis": pair[1]}]
    assert rows([pair])[0].fields == rows(table)[0].fields == pair
    assert rows(table, pair_column="none")[0].fields == pair[0]
    assert rows(table, text_column="hypothesis", pair_column="premise")[0].fields == pair[::-1]
    assert rows([pair, ("alone", "")])[1].problem == "empty text"


def test_texts_zipped_with_labels():
    numbered, named = rows([("good", np.int64(1))]), rows([("good", "yes")], label_column="2")
    assert [(row.fields, row.label) for row in numbered + named] == [("good", "1"), ("good", "yes")]


def test_a_frame_with_gaps_and_its_own_index():
    frame = pd.DataFrame(
        {
            "review": ["good", None, "bad"],
            "label": pd.array([1, 0, None], dtype="Int64"),
            "shop": ["a", "b", np.nan],
            "weights": [np.array([0.5]), None, [1.0]],
        },
        index=[9, 9, 3],
    )
    read = rows(frame, group_column="shop", attribution_columns="weights")
    assert [(row.index, row.text, row.label, row.group, row.extra) for row in read] == [
        (0, "good", "1", "a", {"weights": [0.5]}),
        (1, "", "0", "b", {"weights": None}),
        (2, "bad", None, None, {"weights": [1.0]}),
    ]


def test_a_dataset_brings_its_class_names(saved):
    import datasets

    features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["no", "yes"])})
    dataset = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "label": [1, 0, -1]}, features).select([2, 0])
    for source in (
        open_source(DataSettings(), dataset.with_format("numpy")),
        open_source(DataSettings(split="test"), datasets.DatasetDict(train=dataset.select([0]), test=dataset)),
        saved("a.parquet", dataset.to_parquet),
    ):
        assert [(row.text, row.label) for row in source.rows()] == [("c", None), ("a", "1")]
        assert source.label_name("1") == "yes"


@pytest.mark.parametrize("table", ["one text", {"text": ["a"]}, 3, []])
def test_other_objects_are_refused(table):
    with pytest.raises(InputError, match=r"Give a list|no data rows"):
        rows(table)


def test_odd_cells_are_skips():
    problems = [row.problem for row in rows([{"text": "ok"}, {"text": ["a"]}, {"text": "cut \ud83d"}, None])]
    assert problems == [None, "not a text", "half of a Unicode character in the text", "empty text"]


def test_attributions_pass_through_and_their_offsets_hold(saved):
    weights = [{"start": 1, "end": 5, "weight": 0.25}]
    source = saved("a.jsonl", json.dumps({"text": " good", "shap": weights}), attribution_columns=["shap"])
    (row,) = source.rows()
    assert row.extra == {"shap": weights} and row.text[1:5] == "good"


@pytest.mark.parametrize(
    ("cell", "marked"),
    [
        ("[[0,1,1],[1,0,0]]", [["very", "good!"], ["a"]]),
        ([[0, 0, 0], [0, 0, 1]], [[], ["good!"]]),
        ("0 1 0", [["very"]]),
        ("[0 1 0]", [["very"]]),
        ("[False, True, False]", [["very"]]),
        ([{"start": 8, "end": 12}], [["good"]]),
        ("[[{'start': 8, 'end': 12}], []]", [["good"], []]),
        ([{"start": 8.0, "end": "12"}], [["good"]]),
        (["0", "1", "0"], [["very"]]),
        ("", []),
        (float("nan"), []),
    ],
)
def test_rationales_become_spans(cell, marked):
    (row,) = rows([{"text": "a  very good!", "rationales": cell}])
    assert [[row.text[start:end] for start, end in spans] for spans in row.rationales] == marked


@pytest.mark.parametrize("cell", ["[1]", "[0, 2]", "because", "[" * 5000, [{"start": 0, "end": 99}], "{'a'"])
def test_a_rationale_that_does_not_fit_costs_its_row(cell):
    read = rows([{"text": "so good", "rationale": "[0, 1]"}, {"text": "so bad", "rationale": cell}])
    assert [row.problem for row in read] == [None, "a rationale that does not fit the text"]


def test_a_column_of_prose_is_no_rationale():
    table = [{"text": "so good", "rationale": "It says good."}]
    assert rows(table)[0].problem is None
    with pytest.raises(InputError, match="0/1 masks"):
        rows(table, rationale_column="rationale")
