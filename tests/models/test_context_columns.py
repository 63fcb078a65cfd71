"""Models that read a text together with other columns."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import auditkit
from auditkit import InputError

CONTEXT = {"data.context_columns": "price,category"}


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    """A CSV with gaps, in which equal texts stand beside different values, and a pipeline that was fitted on it."""
    monkeypatch.chdir(tmp_path)
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": range(24),
            "price": draw.normal(size=24),
            "text": draw.choice(["a good strong kettle", "a bad weak kettle", "good and cheap"], 24),
            "category": draw.choice(["zebrawood", "quartzite", None], 24),
        }
    )
    frame["outcome"] = np.where(frame.text.str.contains("good") + frame.price > 0.5, "keep", "return")
    frame.loc[3, "price"] = None
    frame.to_csv("tickets.csv", index=False)
    frame = pd.read_csv("tickets.csv")
    parts = (TfidfVectorizer(), "text"), (SimpleImputer(), ["price"]), (OneHotEncoder(), ["category"])
    pipeline = make_pipeline(make_column_transformer(*parts), LogisticRegression(C=10))
    joblib.dump(pipeline.fit(frame.drop(columns="outcome"), frame.outcome), "model.joblib")
    return frame, pipeline


def audit(data="tickets.csv", model="model.joblib", settings=CONTEXT, **options):
    return auditkit.audit(data, model, "occlusion", attack="none", settings=settings, progress=False, **options)


@pytest.mark.parametrize("form", ["csv", "parquet", "frame", "workers"])
def test_each_probability_is_the_pipelines_own_for_that_row(tickets, form):
    frame, pipeline = tickets
    frame.to_parquet("tickets.parquet")
    data = {"parquet": "tickets.parquet", "frame": frame}.get(form, "tickets.csv")
    run = audit(data, settings=CONTEXT | ({"run.workers": 2} if form == "workers" else {}))
    assert [each["probability"] for each in run.records] == pytest.approx(pipeline.predict_proba(frame).max(axis=1))
    assert run.records[3]["context"]["price"] == ""


def test_rows_are_chosen_and_resumed_by_their_own_columns(tickets):
    frame, pipeline = tickets
    settings = CONTEXT | {"select.classes": "return"}
    audit(settings=settings, limit=3, out="run")
    rows = [record["row"] for record in audit(settings=settings, limit=6, out="run").records]
    assert list(pipeline.predict(frame.iloc[rows])) == ["return"] * 6
    frame.assign(price=frame.price + 1).to_csv("tickets.csv", index=False)
    with pytest.raises(InputError, match="data"):
        audit(settings=settings, limit=7, out="run")


@pytest.mark.parametrize(("weight", "reach"), [(0, 0), (2, expit(2) - 0.5)])
def test_a_function_gets_a_frame_and_the_report_says_what_the_text_can_do(tickets, weight, reach):
    frames = []

    def model(frame):
        frames.append(frame)
        return expit(weight * frame.text.str.contains("good").to_numpy())

    run = audit(model=model, settings=CONTEXT | {"model.output": "probabilities"})
    assert {tuple(frame.columns) for frame in frames} == {("price", "text", "category")}
    assert all(len(frame[["price", "category"]].drop_duplicates()) == 1 for frame in frames)
    assert [record["text_reach"] for record in run.records] == pytest.approx([reach] * 24, abs=1e-4)
    assert f"can move the probability by about {reach:.2f}" in (run.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "data.context_columns=id,price,category"),
        ({"data.context_columns": "price"}, "data.context_columns=id,price,category"),
        ({"data.context_columns": "prize"}, "no column 'prize'. Did you mean 'price'"),
        ({"data.context_columns": "text", "data.text_column": "text"}, "names a column of texts"),
    ],
)
def test_the_error_names_the_setting(tickets, settings, message):
    with pytest.raises(InputError, match=message):
        audit(settings=settings)


def test_redaction_withholds_the_columns_and_their_values(tickets):
    run = audit(settings=CONTEXT | {"redact": True}, out="run")
    written = "".join(path.read_text() for path in run.folder.iterdir())
    for secret in ("zebrawood", "quartzite", "price", json.dumps(tickets[0].price[0])[:7]):
        assert secret not in written
    assert "can move the probability" in written
