import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auditkit.data import limits, open_source
from auditkit.errors import InputError
from auditkit.settings.data import DataSettings

ROWS = [
    ("A naïve café story, but sweet.", "1"),
    ('"Never again", he said; so did I.', "0"),
    ("NA", "0"),
    ("It costs €5 – and it’s fine", "1"),
    ("Two lines\nof dull text", "0"),
    ("null", "1"),
    ("NaN in C:\\films | 007", "1"),
]
FRAME = pd.DataFrame({"text": [text for text, _ in ROWS], "label": [int(label) for _, label in ROWS]})
RECORDS = FRAME.to_dict("records")
CSV = FRAME.to_csv(index=False, lineterminator="\n")


def table(sep=",", **options):
    return FRAME.to_csv(index=False, sep=sep, lineterminator="\n", **options)


def read(source):
    return [(row.text, row.label) for row in source.rows()]


def workbook(**sheets):
    def write(path):
        with pd.ExcelWriter(path) as book:
            for name, frame in sheets.items():
                frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)

    return write


SPELLINGS = {
    "plain.csv": CSV,
    "CAPITALS.CSV": CSV,
    "semicolons.csv": table(";"),
    "bars.csv": table("|"),
    "tabs.tsv": table("\t"),
    "unicode text.txt": table("\t").encode("utf-16"),
    "all quoted.csv": table(quoting=csv.QUOTE_ALL),
    "backslashes.csv": table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_NONNUMERIC),
    "spaced.csv": "label, text\n" + "".join('{}, "{}"\n'.format(y, x.replace('"', '""')) for x, y in ROWS),
    "bom.csv": CSV.encode("utf-8-sig"),
    "windows.csv": table(";").replace("\n", "\r\n").encode("cp1252"),
    "utf16 without bom.csv": CSV.encode("utf-16-be"),
    "mac.csv": CSV.replace("\n", "\r"),
    "sep line.csv": "sep=;\n" + table(";"),
    "title.csv": "Feedback\nExported,2024-05-01\n\n" + CSV,
    "padded title.csv": "Review;\n;\n" + table(";"),
    "blank rows.csv": "\n" + CSV.replace("NA,0\n", "NA,0\n\n,\n  \n") + "\n\n",
    "header case.csv": CSV.replace("text,label", " Review Text ,LABEL"),
    "joined.csv": CSV.replace("NA,0\n", "NA,0\n\ufefftext,label\n"),
    "pandas index.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "unpacked by the browser.csv.gz": CSV,
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")},
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps({"name": "reviews", "tags": ["a"], "reviews": RECORDS}, indent=2),
    "wrapped twice.json": json.dumps({"response": {"docs": RECORDS, "count": 7}}),
    "nested.json": json.dumps([{"id": 2**70, "data": record} for record in RECORDS]),
    "grid.json": json.dumps([["text", "label"], *ROWS]),
    "python nan.json": json.dumps([{**record, "score": float("nan")} for record in RECORDS]),
    "comments.json": "// exported\n" + json.dumps(RECORDS, indent=1).replace("},", "}, /* next */"),
    "jq.json": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "float labels.json": FRAME.astype({"label": float}).to_json(orient="records"),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True) + "\n\n",
    "lines.json": FRAME.to_json(orient="records", lines=True),
    "powershell.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "packed.jsonl.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "plain.parquet": FRAME.to_parquet(),
    "categories.parquet": FRAME.astype("category").to_parquet(row_group_size=2),
    "bytes.parquet": FRAME.assign(text=FRAME.text.str.encode("utf-8")).to_parquet(),
    "packed.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "book.xlsx": workbook(Notes=pd.DataFrame({"About this file": ["An export"]}), Data=FRAME),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_rows(saved, name):
    source = saved(name, SPELLINGS[name])
    assert read(source) == read(source) == ROWS
    assert [(row.index, row.problem, row.pair) for row in source.rows()] == [(at, None, None) for at in range(7)]


TEXTS = st.text(st.sampled_from([*"ab ,;|\t\n\"'\\é好😡", "\u2028"]), min_size=1).map(str.strip).filter(bool)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.lists(TEXTS, min_size=1, max_size=6), st.sampled_from(",;\t|"), st.sampled_from([1, 2]))
def test_what_the_csv_module_writes_is_read_back(saved, texts, delimiter, width):
    buffer = io.StringIO()
    rows = [["text", "label"], *([text, "1"] for text in texts)]
    csv.writer(buffer, delimiter=delimiter).writerows(row[:width] for row in rows)
    source = saved("any.csv", buffer.getvalue())
    # A text with both the delimiter and a line break can look like two whole rows.
    if any("quotation marks" in notice for notice in source.table.notices):
        assert any(delimiter in text and "\n" in text for text in texts)
        source = saved("any.csv", buffer.getvalue(), quoted=True)
    assert [row.text for row in source.rows()] == texts


def test_json_on_one_long_line_keeps_its_strings_whole(saved):
    texts = [f'NaN "{number}" \\ Infinity ' * 40 + "end" for number in range(100)]
    source = saved("long.json", json.dumps([{"text": text, "label": float("nan")} for text in texts]))
    assert read(source) == [(text, None) for text in texts]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", '"Good", I say\n\nReview, please\r\nnull', ['"Good", I say', "Review, please", "null"]),
        ("a.csv", 'text\nGood, but long\n"Bad" film, this\n', ["Good, but long", '"Bad" film, this']),
        ("glue.tsv", 'sentence\tlabel\n" so bad\t0\nso " good\t1\n', ['" so bad', 'so " good']),
        ("a.txt", "Text, label, and more\nSo bad\n", ["Text, label, and more", "So bad"]),
        ("a.json", r'["\ud83d\ude21 \ud83d a", "\uDE00 \\ud83d"]', ["😡 \ufffd a", "\ufffd \\ud83d"]),
        ("a.json", '["good", "bad"]', ["good", "bad"]),
        ("a.json", '{"texts": ["good", "bad"]}', ["good", "bad"]),
        ("one.jsonl", '{"text": "good", "tags": ["a"]}', ["good"]),
        ("a.csv", "Nr;Kommentar\n1;Ein sehr guter Film, wirklich\n", ["Ein sehr guter Film, wirklich"]),
    ],
)
def test_texts_stay_whole(saved, name, content, texts):
    assert [row.text for row in saved(name, content).rows()] == texts


@pytest.mark.parametrize(
    ("name", "content", "message", "options"),
    [
        ("a.csv", "a very good film,1\na very bad film,0\n", "header_row=0", {"header_row": 0}),
        ("a.txt", "a very good film\t1\na very bad film\t0\n", "header_row=0", {"header_row": 0}),
        ("a.csv", "text\na very good film\nХороший фильм\n".encode("cp1251"), "data.encoding", {"encoding": "cp1251"}),
        ("a.csv", "text^label\na very good film^1\n", "first row", {"delimiter": "^"}),
        ("a.csv", "review,comment\na very good film,no\n", "'review', 'comment'", {"text_column": "Review"}),
        ("a.csv", "text,text\na very good film,no\n", "--text-column", {"text_column": "1"}),
        ("a.csv", b"text\na very good film\n\x81\x8d\n", "data.encoding", {"encoding": "cp1251"}),
        ("a.json", '{"train": [{"text": "no"}], "test": [{"text": "a very good film"}]}', "--split", {"split": "test"}),
        ("a.xlsx", workbook(A=FRAME, B=pd.DataFrame({"text": ["a very good film"]})), "data.sheet", {"sheet": "b"}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(saved, name, content, message, options):
    with pytest.raises(InputError, match=message):
        saved(name, content)
    assert next(saved(name, content, **options).rows()).text == "a very good film"


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "text,label\n", {}, "no data rows"),
        ("a.json", "[]", {}, "no data rows"),
        ("a.json", "{}", {}, "no data rows"),
        ("a.csv", "label\n1\n0\n", {}, "holds the texts"),
        ("a.csv", CSV, {"text_column": "txet"}, "no column 'txet'. Did you mean 'text'"),
        ("a.csv", "good film,1\nbad film,0\n", {"text_column": "1"}, "may be a document"),
        ("a.csv", CSV, {"header_row": 99}, "Row 99"),
        ("a.csv", CSV, {"split": "test"}, "no splits"),
        ("a.csv", 'text,label\nfine,1\n"open,0\nfine,1\n', {}, "line 3 .* quotation mark"),
        ("a.csv", FRAME.to_parquet(), {}, "data.encoding"),
        ("a.csv.gz", gzip.compress(CSV.encode(), mtime=0)[:-20], {}, "cut short"),
        ("a.jsonl", '{"text": "a"}\n{"text": b}\n{"text": "c"}\n', {}, "not valid JSON at line 2"),
        ("a.json", '[{"text": "a"}, {"text": "b', {}, "not valid JSON"),
        ("a.json", '{"text": ["a", "b"], "label": [1]}', {}, "do not have the same rows"),
        ("a.json", "[" * 200_000, {}, "not valid JSON"),
        ("a.parquet", CSV, {}, "not a whole Parquet file"),
        ("a.xlsx", CSV, {}, "cannot be read as an .xlsx"),
        ("a.xls", CSV, {}, "format of .* is not known"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_cause(saved, name, content, options, message):
    with pytest.raises(InputError, match=message):
        saved(name, content, **options)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("FILE_BYTES", "a.txt", "good\n" * 1000),
        ("FILE_BYTES", "a.txt.gz", gzip.compress(b"good\n" * 1000, mtime=0)),
        ("WORKBOOK_BYTES", "a.xlsx", workbook(Data=FRAME)),
        ("COLUMNS", "a.jsonl", "\n".join(json.dumps({f"key{number}": "a"}) for number in range(1001))),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_file_past_a_limit_is_refused(saved, monkeypatch, limit, name, content):
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match=r"limit of|more than 1,000 columns"):
        saved(name, content)


@pytest.mark.parametrize(("key", "message"), [("encoding", "no known encoding"), ("delimiter", "one character")])
def test_a_setting_that_no_file_could_fit_is_refused(key, message):
    with pytest.raises(ValueError, match=message):
        DataSettings(**{key: "klingon"})


def test_a_bad_row_is_marked_and_the_others_are_read(saved):
    longest = "a" * limits.DOCUMENT_CHARACTERS
    source = saved("a.csv", f"text,label\n,1\nGood, but long,1\n{longest * 2},0\n{longest},0\nno label\n")
    problems = ["empty text", "more cells than the header has", "more than 100,000 characters", None, None]
    assert [row.problem for row in source.rows()] == problems


def test_every_guess_is_told(saved):
    source = saved("a.csv", "Export\n\nid;Avis\n1;Un très bon film\n".encode("cp1252"))
    encoding, title, column = source.table.notices
    assert "cp1252" in encoding and "row 3" in title and "'Avis'" in column
    assert saved("clean.csv", "text\ngood\n").table.notices == []


def test_messages_carry_no_escape_sequences(saved):
    with pytest.raises(InputError) as caught:
        saved("a.csv", "\x1b[31ma,b\n1,2\n")
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (None, "--dataset demo"),
        ("imbd", "Did you mean 'imdb'"),
        ("data/reviews.csv", "no file 'data/reviews.csv'"),
        ("~$reviews.xlsx", "no file"),
        ("a/b/c", "no file"),
        (".", "is a folder"),
    ],
)
def test_a_wrong_name_is_refused(dataset, message):
    with pytest.raises(InputError, match=message):
        open_source(DataSettings(dataset=dataset))


def test_a_parquet_file_that_is_damaged_inside_is_named(saved):
    whole = pd.DataFrame({"text": ["a good film", "a dull film"]}).to_parquet(compression=None, write_statistics=False)
    with pytest.raises(InputError, match=r"'a\.parquet' is not a whole Parquet file"):
        list(saved("a.parquet", whole.replace(b"\x0b\0\0\0a good", b"\xff\xff\0\0a good")).rows())
