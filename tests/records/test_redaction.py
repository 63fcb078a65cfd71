import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic_runs import GOOD, SUBSTITUTES, WORDS, changed, lost, make_record, make_run, save, with_info, with_records

from auditkit import reasons
from auditkit.document import cut_units
from auditkit.records.copying import copy_run
from auditkit.records.folder import read_run
from auditkit.records.redaction import redact_info, redact_record
from auditkit.records.schema import Record, Swap
from auditkit.report import write_report
from auditkit.settings.audit import Settings


@pytest.fixture
def private_run():
    """A word that starts with `zq` in every place where a user's words can stand."""
    settings = Settings.model_validate(
        {
            "explainers": "lime,zqfolder/zqmine.py:zqexplain,column:zqweights",
            "data": {"dataset": "/zqhome/zqfile.csv", "group_column": "zqcolumn", "label_map": "zqbad=0"},
            "model": {"name": "zqmodel"},
            "attack": {"synonyms": "zqwords"},
        }
    )
    texts = [f"Zqalice{row} of zqtown said that the zqpill was zqbitter, 4111222233334444" for row in range(12)]
    run = make_run(explainers=dict.fromkeys(settings.explainers, GOOD), texts=texts, settings=settings.model_dump())

    def confide(record):
        attack = changed(record.attack, ranking_after=["zqstem", *record.attack.ranking_after])
        details = {"zqtown": 0.5, "top": "zqpill", "nested": {"zqinner": 1}, "history": [[0.1, 0.2]]}
        return changed(record, group=f"zq{record.group}", attack=attack, details=details, flags=["Odd word zqflag."])

    run = with_records(run, confide)
    run = with_records(run, lambda r: lost(r, "error", "KeyError: 'zqkey'"), lambda r: r.row == 0)
    run = with_records(run, lambda r: lost(r, "skipped", "zqskip is too odd"), lambda r: r.row == 1)
    run = with_records(run, lambda r: changed(r, attack=None, attack_reason="no zqreason"), lambda r: r.row == 2)
    description = "All 12 rows of zqfile.csv (sheet zqsheet), in their own order."
    return with_info(
        run,
        command="auditkit audit --dataset zqfile.csv",
        model=changed(run.info.model, name="zqmodel"),
        data=changed(run.info.data, name="zqfile.csv", description=description),
        resources={"synonyms": "/zqhome/zqwords", "language_model": "openai-community/gpt2"},
        notices=["Rows labelled zqlabel count as having no label.", "The model's answers vary from call to call."],
    )


def test_no_file_of_a_redacted_copy_holds_a_users_word(private_run, tmp_path):
    copy_run(save(private_run, tmp_path / "run"), tmp_path / "copy", redact=True)
    write_report(tmp_path / "copy")
    files = {path.name: path.read_text("utf-8") for path in (tmp_path / "copy").iterdir()}
    assert len(files) == 5
    for name, text in files.items():
        # The page's own hashes are base64, which can spell anything.
        assert not re.findall(r"zq\w*|4111222233334444", re.sub("sha256-[^']+", "", text), re.IGNORECASE), name
    assert not [word for word in SUBSTITUTES if word in files["records.jsonl"]]
    assert read_run(tmp_path / "run").records == private_run.records


def test_what_is_safe_stays(private_run):
    info = redact_info(private_run.info)
    assert re.fullmatch(r"All 12 rows of withheld-\w{8}, in their own order\.", info.data.description)
    assert info.resources["language_model"] == "openai-community/gpt2"
    assert info.notices[0] == "The model's answers vary from call to call."
    assert (info.explainers[0], info.settings["attack"]["method"]) == ("lime", "xaifooler")
    assert info.settings["verdict"] == private_run.info.settings["verdict"]
    assert redact_info(info) == info
    assert redact_record(private_run.records[0]).reason == "KeyError (withheld)"
    assert redact_record(private_run.records[-1]).details == {"history": [[0.1, 0.2]]}


def test_the_same_figures_come_out(tmp_path):
    original = write_report(save(make_run(), tmp_path / "run"))
    copy_run(tmp_path / "run", tmp_path / "copy", redact=True)
    redacted = write_report(tmp_path / "copy")
    for field in ("verdicts", "judgements", "explainers", "differences"):
        assert getattr(redacted, field) == getattr(original, field)
    assert [part.explainers for part in redacted.slices] == [part.explainers for part in original.slices]
    assert not set(WORDS) & set(re.findall(r"\w+", (tmp_path / "copy" / "records.jsonl").read_text()))


def test_insertions_and_deletions_keep_their_places():
    record = make_record(0, "a fine film")
    edits = [(0, 0, "", "What"), (2, 6, "fine", ""), (11, 11, "", "indeed")]
    swaps = [Swap(start=start, end=end, original=old, substitute=new) for start, end, old, new in edits]
    attack = redact_record(changed(record, attack=changed(record.attack, swaps=swaps))).attack
    assert attack.perturbed_text.split() == ["s1", "w1", "w3", "s3"]


def test_a_swap_may_span_several_units_or_part_of_one():
    record = make_record(0, "it is not fine")
    edits = [(3, 9, "is not", "isn't"), (10, 11, "f", "ph"), (13, 14, "e", "e indeed")]
    swaps = [Swap(start=start, end=end, original=old, substitute=new, kind="form") for start, end, old, new in edits]
    attack = redact_record(changed(record, attack=changed(record.attack, swaps=swaps))).attack
    assert attack.perturbed_text.split() == ["w1", "s1", "s2", "s3"]
    assert [(swap.original, swap.kind) for swap in attack.swaps] == [("w2 w3", "form"), ("w4", "form"), ("", "form")]


@pytest.mark.parametrize(
    ("reason", "code", "kept"),
    [
        (reasons.EMPTY_TEXT, "empty_text", "empty text"),
        (reasons.SKIPPED_IN_ATTACK.filled(reason="zq"), "skipped_in_attack", "not tested: (withheld)"),
        ("empty text", None, "(withheld)"),
    ],
)
def test_a_reason_is_kept_by_its_code_and_not_by_its_words(reason, code, kept):
    record = Record(row=0, explainer="a", status="skipped", text="zq", reason=reason, flags=[reason])
    record = redact_record(Record.model_validate_json(record.model_dump_json()))
    assert (record.reason_code, record.reason, record.flag_codes, record.flags) == (code, kept, [code], [kept])


def test_a_groups_pseudonym_depends_on_a_secret(monkeypatch):
    record = make_record(0, "a fine film")
    pseudonym = redact_record(record).group
    assert redact_record(record).group == pseudonym
    monkeypatch.setattr("auditkit.records.redaction._PROCESS_KEY", b"another")
    assert redact_record(record).group != pseudonym


TEXTS = st.text(st.sampled_from("ab Cß.!😡好\n"), min_size=1, max_size=30).filter(cut_units)


@given(st.one_of(TEXTS, st.tuples(TEXTS, TEXTS)))
def test_a_redacted_record_is_still_a_consistent_one(text):
    original = make_record(0, text)
    record = redact_record(original)
    assert all(record.text[unit.start : unit.end] == unit.text for unit in record.explanation)
    assert [unit.weight for unit in record.explanation] == [unit.weight for unit in original.explanation]
    assert record.boundary is None or record.text[record.boundary] == "\n"
    perturbed = record.text
    for swap in reversed(record.attack.swaps):
        perturbed = perturbed[: swap.start] + swap.substitute + perturbed[swap.end :]
    assert perturbed == record.attack.perturbed_text
    moves = [[one.ranking_after.index(word) for word in one.ranking_before] for one in (record.attack, original.attack)]
    assert moves[0] == moves[1]
