import numpy as np
import pytest
from scipy import stats
from synthetic_runs import GOOD, MIDDLING, changed, lost, make_record, make_run, save, untested, with_info, with_records
from toys import tiny_checkpoint
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.attack.perturb.context import Reader
from auditkit.attack.perturb.tagging import load_tagger
from auditkit.cli import app
from auditkit.records.schema import RankedUnit
from auditkit.studies.analyses.attacks import cost_section, shifts_section
from auditkit.studies.analyses.convergence import convergence_section
from auditkit.studies.analyses.groups import read_groups
from auditkit.studies.analyses.page import analyse_runs
from auditkit.studies.analyses.variance import anova
from auditkit.studies.analyses.words import top_words

TWO = {"good": GOOD, "middling": MIDDLING}


def test_anova_has_the_known_answer():
    # Squares between the groups 42 on 2 degrees, and within them 6 on 6. F(2, 6) has the tail (1 + F/3)^-3.
    found = anova({"a": [1, 2, 3], "b": [2, 3, 4], "c": [6, 7, 8]}, 0.95)
    assert (found.f, found.p, *found.degrees) == pytest.approx((21, 1 / 512, 2, 6))
    # The studentised range's 5% point for 3 groups and 6 degrees is 4.339.
    assert list(found.half_widths.values()) == pytest.approx([4.339 / 2 / 3**0.5] * 3, abs=1e-3)
    assert found.tukey["a", "b"] > 0.05 > found.tukey["b", "c"]


def test_for_two_groups_the_tests_are_students_and_welchs():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, 20), rng.normal(1, 3, 8)
    found, student = anova({"a": a, "b": b}, 0.95), stats.ttest_ind(a, b)
    assert found.tukey["a", "b"] == pytest.approx(student.pvalue)
    assert found.games_howell["a", "b"] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)
    assert sum(found.half_widths.values()) == pytest.approx(np.ptp(student.confidence_interval()) / 2)


def test_two_constant_groups_have_no_games_howell():
    found = anova({"a": [1, 1, 1], "b": [1, 1, 1], "c": [1, 2, 4]}, 0.95)
    assert found.games_howell["a", "b"] is None
    assert 0 < found.games_howell["a", "c"] < 1


def test_the_top_tenth_rounds_up_and_a_piece_stands_for_its_word():
    record = make_record(0, "She liked the Wonderful film, and slept in a chair")
    pieces = [("ful", 20, 23), (",", 28, 29), ("She", 0, 3), ("in", 40, 42), *[("film", 24, 28)] * 7]
    units = [RankedUnit(text=text, start=start, end=end, weight=0) for text, start, end in pieces]
    record, reader = changed(record, explanation=units), Reader(load_tagger("pattern"))
    assert top_words(record, reader) == [("wonderful", "ADJ"), (",", "PUNCT")]
    assert [word.part for word in top_words(record, reader, 40)[2:]] == ["PRON", "ADP", "NOUN"]


def test_convergence_carries_a_finished_run_on(tmp_path):
    details = {"start_srg": 0.1, "seed_srg": [0.5, 0.3], "history": [[0.2, 0.4, 0.5, 0.5], [0.3]]}
    run = with_records(make_run(3, TWO), lambda each: changed(each, details=details), lambda r: r.explainer == "good")
    (row,) = convergence_section(read_groups([save(run, tmp_path / "run")]), tmp_path).parts[-1].rows
    assert [row["start"], row["end"], row["gain"].mean, row["range between seeds"]] == pytest.approx(
        [0.1, 0.5, 0.4, 0.2]
    )
    assert row["generations to 99% of the gain"] == 3


def test_shifts_and_costs_come_from_the_records(tmp_path):
    run = make_run(5, {"good": GOOD}, words=(10, 10))
    groups = read_groups([save(run, tmp_path / "run")])
    (shifts,) = shifts_section(groups, tmp_path).parts[-1].rows
    ordered = sorted(record.attack.fresh_rbo for record in run.records)
    assert shifts["RBO, fresh seeds"] == f"{ordered[2]:.2f} ({ordered[1]:.2f} to {ordered[3]:.2f})"
    explain, attack = cost_section(groups).parts[-1].rows
    assert (explain["seconds per document"], explain["milliseconds per token"]) == (0.5, "50.0")
    assert (attack["passes per document"], attack["passes per token"]) == ("2,000", "200.0")


def test_groups_are_told_apart(tmp_path):
    a, b = (save(make_run(1, {"lime": GOOD}), tmp_path / name / "run") for name in "ab")
    c = save(make_run(1, {"shap": GOOD}), tmp_path / "c")
    assert [group.name for group in read_groups([a, b, a])] == ["a/run", "b/run"]
    assert [group.name for group in read_groups([a, b, c])] == ["a/run: lime", "b/run: lime", "shap"]


def test_the_command_draws_everything_and_leaves_names_as_text(tmp_path):
    run = save(make_run(8, {"$\\oops$ <b>": GOOD, "middling": MIDDLING}), tmp_path / "run")
    encoder, out = tiny_checkpoint(tmp_path / "encoder", "bert"), tmp_path / "out"
    arguments = ["analyse", str(run), "--encoder", str(encoder), "--out", str(out)]
    text = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    images = {"intervals-srg", "intervals-fresh_rbo", "parts-of-speech", "words", "shifts"}
    assert {path.stem for path in out.glob("*.png")} == images
    assert all(f"({name}.png)" in text for name in images)
    assert "F(1, 14)" in text
    assert "<b>" not in text
    assert (out / "analysis.md").read_text(encoding="utf-8") == text


def test_what_cannot_be_analysed_is_said(tmp_path):
    run = save(with_info(with_records(make_run(1, TWO), untested), redacted=True), tmp_path / "run")
    assert analyse_runs([run], [], "none", tmp_path / "out").count("Not analysed") == 4
    with pytest.raises(InputError, match="already exists"):
        analyse_runs([run], [], "none", tmp_path / "out")
    with pytest.raises(InputError, match="Unknown figure"):
        analyse_runs([run], ["speed"], "none", tmp_path / "new")
    with pytest.raises(InputError, match="no audited document"):
        analyse_runs([save(with_records(make_run(1), lost), tmp_path / "lost")], [], "none", tmp_path / "new")
