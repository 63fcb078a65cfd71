"""Text files whose name, quotes or encoding would mislead a plain reader."""

import json
import re
import shlex

import pytest

from auditkit.errors import InputError

ROWS = [("win a prize, now", "spam"), ('lunch at "noon" today?', "ham"), ("claim your free gift", "spam")]
CSV = 'text,label\n"win a prize, now",spam\n"lunch at ""noon"" today?",ham\nclaim your free gift,spam\n'
RECORDS = [{"text": text, "label": label, "mask": [0] * 9} for text, label in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def each(shape, rows=ROWS):
    return "".join(shape.format(text=text, label=label) + "\n" for text, label in rows)


def read(source):
    return [(row.text, row.label) for row in source.rows()]


def texts(source):
    return [row.text for row in source.rows()]


TABLES = {
    "fasttext.txt": each("__label__{label} {text}"),
    "fasttext last.txt": each("{text}\t__label__{label}"),
    "fasttext comma.csv": each("__label__{label} , {text}"),
    "doccano.txt": '"__label__spam win a prize, now "\n"__label__ham lunch at ""noon"" today? __comment__odd"\n'
    "__label__spam claim your free gift \n",
    "lines.txt": LINES,
    "lines.csv": LINES,
    "list.txt": json.dumps(RECORDS),
    "indented.txt": json.dumps(RECORDS, indent=2),
    "fence.csv": f"```csv\n{CSV}```\n",
    "bare fence.txt": f"```\n{CSV}```",
    "chat.csv": f'Sure, here is the "data":\n\n```csv\n{CSV}```\n\nLet me know, if you need more.\n',
    "cut short.csv": f"```csv\n{CSV}",
    "fence.json": f"Here it is:\n~~~json\n{json.dumps(RECORDS, indent=1)}\n~~~\n",
    "fence lines.txt": f"```jsonl\r\n{LINES}```\r\n",
    "markdown table.txt": "| text | label |\n|:---|---|\n" + each("| {text} | {label} |"),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_read_as_the_table_that_it_is(saved, name):
    assert read(saved(name, TABLES[name])) == ROWS


FEELINGS = [("i feel fine", "joy"), ("i am so low", "sadness"), ("what a day", "joy"), ("it is all over", "sadness")]


@pytest.mark.parametrize("shape", ["{text};{label}", "{label},{text}", "{text} | {label}", '"{text}", {label}'])
def test_labels_at_the_edge_of_each_line_are_named_with_both_ways_out(saved, shape):
    content = each(shape, FEELINGS)
    with pytest.raises(InputError, match=r"'joy', 'sadness'.*data\.delimiter=none") as caught:
        saved("a.txt", content)
    delimiter, column = re.search(r"delimiter=(\S+) .*--label-column (\d)", str(caught.value)).groups()
    assert (
        read(saved("a.txt", content, delimiter=shlex.split(delimiter)[0], header_row=0, label_column=column))
        == FEELINGS
    )
    assert texts(saved("a.txt", content, delimiter="none")) == content.splitlines()


@pytest.mark.parametrize("shape", ["{label}: {text}", "[{label}] {text}", "{text} .@{label}", "0 {text}"])
def test_labels_beside_other_signs_are_not_audited_as_text(saved, shape):
    content = each(shape, FEELINGS).replace("0 i am", "1 i am")
    with pytest.raises(InputError, match=r"If those are labels.*data\.delimiter=none"):
        saved("a.txt", content)
    assert texts(saved("a.txt", content, delimiter="none")) == content.splitlines()


def test_a_text_is_never_cut_at_an_unquoted_comma(saved):
    source = saved("a.csv", "spam,win a prize, now\nham,see you soon\nham,so do I\n", header_row=0, delimiter=",")
    assert [row.problem for row in source.rows()] == ["more cells than the header has", None, None]


@pytest.mark.parametrize(
    ("name", "content", "notice"),
    [
        ("a.csv", "text,mood\na fine film,joy\n", "--label-column"),
        ("a.jsonl", '{"text": "a fine film", "job": {"a": [1, 2]}}\n' * 2, "--label-column"),
        ("a.csv", f"Here:\n```csv\n{CSV}```\n", "lines 3 to 6"),
    ],
)
def test_what_could_be_read_another_way_is_told(saved, name, content, notice):
    assert notice in " ".join(saved(name, content).table.notices)


@pytest.mark.parametrize(
    "content",
    [
        "Well, it was fine\nSadly, it broke\nI came; I saw\nGood, thanks\n",
        "it is fine .\nso is this !\nwe left early .\nwhat a day !\n",
        "<b>Fine</b> by me\n<3 this\n",
        "It cost 1,000\nThey want 2,500\n",
        "很好,不错\n太差,不买\n",
        "[1] is a fine paper\n[spoiler] he dies\n",
        '{"a": 1} is what it printed\nIt then crashed\nNo idea why\n',
        "Use __label__x in fastText\nThen train it\nThat is all\n",
        "It fails:\n```\nx = 1\n```\nNo idea why\n",
    ],
)
def test_prose_stays_a_document_a_line(saved, content):
    source = saved("a.txt", content)
    assert (texts(source), source.table.notices) == (content.splitlines(), [])


def test_labels_in_another_script_are_seen_too(saved):
    with pytest.raises(InputError, match="end with 'радость', 'грусть'"):
        saved("a.txt", "мне хорошо;радость\nвсё плохо;грусть\n")


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize(
    ("first", "kind"),
    [("<reviews>", "XML"), ("<!DOCTYPE html><p>Sign in", "HTML"), (r"{\rtf1\ansi", "RTF"), ("@relation films", "ARFF")],
)
def test_markup_is_not_audited_as_text(saved, name, first, kind):
    with pytest.raises(InputError, match=rf"{kind}.*data\.delimiter"):
        saved(name, f"{first}\na fine film\n")
    assert texts(saved("a.txt", f"{first}\na fine film\n", delimiter="none")) == [first, "a fine film"]


def test_unquoted_commas_do_not_hide_a_table_without_a_header(saved):
    with pytest.raises(InputError, match="start with 'spam', 'ham'"):
        saved("a.csv", "spam,win a big prize, now\nham,see you soon\n", header_row=0)


def test_a_code_block_inside_a_cell_stays_there(saved):
    text = "It fails:\n```json\n{}\n```\nWhy?"
    assert texts(saved("a.csv", f'text,label\n"{text}",1\n')) == [text]


@pytest.mark.parametrize(
    "content",
    [
        "feedback,The parcel came late\ncomplaint,It was broken on arrival\n",
        "The parcel came late,review\nIt was broken on arrival,complaint\n",
        "text,The parcel came late\nemail,It was broken on arrival\n",
        "feedback,Late\nbug,It was broken on arrival\n",
        "comment,Fine\nspam,Win a big prize now\ncomment,I like this one a lot\n",
        "message,包裹来晚了\nspam,恭喜你中奖了\n",
        "intent,The parcel came late\nother,It was broken on arrival\nintent,I want it sent back\n",
    ],
)
def test_a_class_with_the_name_of_a_column_is_no_header(saved, content):
    with pytest.raises(InputError, match="header_row=0"):
        saved("a.csv", content)
    assert len(texts(saved("a.csv", content, header_row=0, text_column="1"))) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        "feedback,Name of the shop\nThe parcel came late,The Old Book Shop\n",
        "text,Notes by the team,label\nlate,Nothing to do here,1\n",
    ],
)
def test_a_header_stays_a_header(saved, content):
    assert texts(saved("a.csv", content)) == [content.splitlines()[1].split(",")[0]]


@pytest.mark.parametrize("shape", ["{text}\t{label}", "{label}\t{text}", "7\t{text}\t{label}", "{text}|{label}"])
def test_quotes_in_unquoted_rows_join_no_lines(saved, shape):
    rows = [("text", "label"), ('"So bad, he said', "0"), ("It is fine", "1"), ('A screen of 5"', "1")]
    source = saved("a.tsv", each(shape, rows))
    assert read(source) == rows[1:] and "quotation marks" in source.table.notices[0]


def test_quotes_in_unquoted_rows_join_no_cells(saved):
    (row,) = saved("a.tsv", 'premise\thypothesis\tlabel\n"It rains\tIt is wet"\t1\n').rows()
    assert (row.text, row.pair, row.label) == ('"It rains', 'It is wet"', "1")


def test_a_quoted_line_break_still_joins_lines(saved):
    source = saved("a.tsv", 'id\ttext\tlabel\n7\t"So bad\nand long"\t0\n')
    assert (read(source), source.table.notices) == ([("So bad\nand long", "0")], [])


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("path", [r"C:\new\table", r"\\server\share", r"¯\_(ツ)_/¯"])
def test_backslashes_stay(saved, path, delimiter):
    content = f'text,label\n{path},0\n"in {path}, too",0\n"a \\"good\\" film",1\n'
    assert texts(saved("a.csv", re.sub(",(?! )", delimiter, content))) == [path, f"in {path}, too", 'a "good" film']


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.jsonl"])
@pytest.mark.parametrize("bad", [b"\xe9", b"\x92", b"\x81", b"\xe2\x80"])
def test_a_bad_byte_in_utf8_is_named_by_its_line(saved, name, bad):
    with pytest.raises(InputError, match=rf"Line 3 .* {bad[0]:#x}.*data\.encoding"):
        saved(name, '"text"\n"a café"\n"it'.encode() + bad + b's bad"\n"fine"\n')


POLISH = ["Zażółć gęślą jaźń", "Świetna obsługa, polecam każdemu", "Przesyłka dotarła późno i była uszkodzona"]
TURKISH = ["Çok güzel bir film", "Hiç beğenmedim, çok sıkıcıydı", "Kargo hızlı geldi, teşekkürler"]
FOREIGN = {
    "cp1250": POLISH,
    "iso8859-2": POLISH,
    "cp1254": TURKISH,
    "cp1251": ["Хороший фильм", "Очень скучно и долго"],
    "cp932": ["映画", "サービスがひどい"],
    "euc_jp": ["良い", "この映画はとても良かった"],
    "big5": ["這部電影很好看"],
    "cp949": ["좋다", "정말 재미있는 영화였다"],
}


@pytest.mark.parametrize("english", [0, 50])
@pytest.mark.parametrize("encoding", FOREIGN)
def test_another_code_page_gives_the_right_text_or_a_refusal(saved, encoding, english):
    for count in range(1, len(FOREIGN[encoding]) + 1):
        expected = ["A fine film"] * english + FOREIGN[encoding][:count]
        content = ("text;label\n" + "".join(f"{text};1\n" for text in expected)).encode(encoding)
        try:
            source = saved("a.csv", content)
        except InputError as refusal:
            assert "data.encoding" in str(refusal)
            source = saved("a.csv", content, encoding=encoding)
        assert texts(source) == expected


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "It’s fine"),
        ("cp1252", "„Groß“ und schön"),
        ("cp1252", "It cost £5 and broke"),
        ("cp1251", "Очень скучный и долгий фильм"),
        ("cp932", "店員の対応が悪く、料理も冷めていたので二度と行きません"),
        ("iso2022_jp", "この映画はとても良かった"),
    ],
)
def test_an_encoding_that_shows_is_found(saved, encoding, text):
    assert texts(saved("a.csv", f"text\n{text}\n".encode(encoding))) == [text]


def test_several_blocks_and_broken_json_are_refused(saved):
    with pytest.raises(InputError, match="several Markdown code blocks"):
        saved("a.csv", f"```csv\n{CSV}```\nAnd more:\n```csv\n{CSV}```\n")
    with pytest.raises(InputError, match=r"JSON at line 1 .*data\.delimiter=none"):
        saved("a.txt", "".join(f"{record}\n" for record in RECORDS))
