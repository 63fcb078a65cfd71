import re

import numpy as np
import pytest
import zoo
from scipy.special import logit
from synthetic_runs import GOOD, SUBSTITUTES, WORDS, changed, lost, make_run, save, with_info, with_records
from typer.testing import CliRunner

import auditkit
from auditkit import reasons
from auditkit.cli import app
from auditkit.records.copying import copy_run
from auditkit.records.folder import read_run
from auditkit.records.redaction import Redactor
from auditkit.records.schema import Record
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
    copy_run(save(private_run, tmp_path / "run"), tmp_path / "copy", Redactor())
    write_report(tmp_path / "copy")
    files = {path.name: path.read_text("utf-8") for path in (tmp_path / "copy").iterdir()}
    assert len(files) == 5
    for name, text in files.items():
        # The page's own hashes are base64, which can spell anything.
        assert not re.findall(r"zq\w*|4111222233334444", re.sub("sha256-[^']+", "", text), re.IGNORECASE), name
    assert not [word for word in SUBSTITUTES if word in files["records.jsonl"]]
    assert read_run(tmp_path / "run").records == private_run.records


def test_what_is_safe_stays(private_run):
    info = Redactor().info(private_run.info)
    assert re.fullmatch(r"All 12 rows of withheld-\w{8}, in their own order\.", info.data.description)
    assert info.resources["language_model"] == "openai-community/gpt2"
    assert info.notices[0] == "The model's answers vary from call to call."
    assert (info.explainers[0], info.settings["attack"]["method"]) == ("lime", "xaifooler")
    assert info.settings["verdict"] == private_run.info.settings["verdict"]
    assert Redactor().info(info) == info
    assert Redactor().record(private_run.records[0], info).reason == "KeyError (withheld)"


def test_the_same_figures_come_out(tmp_path):
    original = write_report(save(make_run(), tmp_path / "run"))
    copy_run(tmp_path / "run", tmp_path / "copy", Redactor())
    redacted = write_report(tmp_path / "copy")
    for field in ("verdicts", "differences"):
        assert getattr(redacted, field) == getattr(original, field)
    assert redacted.judgements["good"] == original.judgements["good"]
    assert [part["explainers"] for part in redacted.slices] == [part["explainers"] for part in original.slices]
    assert not set(WORDS) & set(re.findall(r"\w+", (tmp_path / "copy" / "records.jsonl").read_text()))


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
    record = Redactor().record(Record.model_validate_json(record.model_dump_json()), make_run(1).info)
    assert (record.reason_code, record.reason, record.flag_codes, record.flags) == (code, kept, [code], [kept])


def test_a_guessed_name_cannot_be_confirmed_without_the_owners_key(monkeypatch, tmp_path):
    def stand_in(home):
        monkeypatch.setattr("auditkit.records.pseudonyms.user_config_path", lambda name: tmp_path / home / name)
        return Redactor().info(make_run(1).info).model.name

    monkeypatch.delenv("AUDITKIT_REDACTION_KEY")
    assert stand_in("owner") == stand_in("owner") != stand_in("reader")
    assert (tmp_path / "owner" / "auditkit" / "redaction-key").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("AUDITKIT_REDACTION_KEY", "secret")
    with pytest.raises(auditkit.InputError, match="could be guessed"):
        Redactor()


def test_the_owner_is_told_which_name_is_which(tmp_path):
    result = CliRunner().invoke(app, ["report", str(save(make_run(), tmp_path / "run")), "--redact"])
    copy = read_run(tmp_path / "run-redacted")
    assert f"{copy.info.model.name} stands for additive-model" in result.stderr
    assert all(f"{record.group} stands for " in result.stderr for record in copy.records)


def figures_in(value):
    if isinstance(value, dict | list):
        return [
            figure for each in (value.values() if isinstance(value, dict) else value) for figure in figures_in(each)
        ]
    return [value] if isinstance(value, float) else []


def test_no_word_can_be_looked_up_among_a_linear_models_coefficients(tmp_path):
    """The reader tries every figure of a record as a weight, and as the probability of a word alone."""
    world = zoo.World(words=15, documents=15, scale=10)
    texts = [*world.texts, *zoo.LOUD[:3]]
    coefficients = np.abs(list(world.weights.values()))

    def recovered(run):
        figures = np.abs([figure for each in run.records for figure in figures_in(each | {"seconds": 0})])
        guesses = np.concatenate([figures, np.abs(logit(figures[(figures > 0) & (figures < 1)]))])
        return int(np.isclose(guesses[:, None], coefficients, rtol=0, atol=2e-8).any(axis=0).sum())

    choices = {"attack": "xaifooler", "texts": texts}
    settings = {"attack.fresh_seeds": 1, "verdict.max_lost": 0.2}
    plain = world.audit(tmp_path / "plain", zoo.exact, settings=settings, **choices)
    hidden = world.audit(tmp_path / "hidden", zoo.exact, settings=settings | {"redact": True}, **choices)
    assert recovered(plain) > 100 and recovered(hidden) == 0
    assert max(len(figures_in(each)) for each in hidden.records) < 25
    assert hidden.passed and hidden.summary["judgements"] == plain.summary["judgements"]
    assert CliRunner().invoke(app, ["report", str(hidden.folder), "--verify"]).exit_code == 0
