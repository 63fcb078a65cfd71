import numpy as np
import pytest
from scipy import stats
from synthetic_runs import GOOD, MIDDLING, changed, lost, make_record, make_run, save, untested, with_info, with_records
from toys import tiny_checkpoint
from typer.testing import CliRunner

from auditkit import InputError
from auditkit.cli import app
from auditkit.records.schema import RankedUnit
from auditkit.studies.analyses.page import analyse_runs, read_groups
from auditkit.studies.analyses.searches import convergence_section, cost_section, shifts_section
from auditkit.studies.analyses.variance import anova, half_widths, pairwise
from auditkit.studies.analyses.words import top_words

TWO = {"good": GOOD, "middling": MIDDLING}


def samples(**values):
    return {name: np.array(own) for name, own in values.items()}


def test_anova_has_the_known_answer():
    # Squares between the groups 42 on 2 degrees, and within them 6 on 6. F(2, 6) has the tail (1 + F/3)^-3.
    three = samples(a=[1, 2, 3], b=[2, 3, 4], c=[6, 7, 8])
    assert f"F(2, 6) = 21.00, p = {1 / 512:.3f}." in anova(three)
    # The studentised range's 5% point for 3 groups and 6 degrees is 4.339.
    assert half_widths(three, 0.95) == pytest.approx([4.339 / 2 / 3**0.5] * 3, abs=1e-3)
    ab, _, bc = pairwise(three)
    assert float(ab["Tukey p"]) > 0.05 > float(bc["Tukey p"])


def test_for_two_groups_the_tests_are_students_and_welchs():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, 20), rng.normal(1, 3, 8)
    (found,), student = pairwise(samples(a=a, b=b)), stats.ttest_ind(a, b)
    assert found["first less second"] == pytest.approx(a.mean() - b.mean())
    assert found["Tukey p"] == f"{student.pvalue:.3f}"
    assert found["Games-Howell p"] == f"{stats.ttest_ind(a, b, equal_var=False).pvalue:.3f}" != found["Tukey p"]
    assert sum(half_widths(samples(a=a, b=b), 0.95)) == pytest.approx(np.ptp(student.confidence_interval()) / 2)


def test_two_constant_groups_have_no_games_howell():
    ab, ac, _ = pairwise(samples(a=[1, 1, 1], b=[1, 1, 1], c=[1, 2, 4]))
    assert ab["Games-Howell p"] == "undefined"
    assert 0 < float(ac["Games-Howell p"]) < 1


def test_the_top_tenth_rounds_up_and_a_piece_stands_for_its_word():
    record = make_record(0, "She liked the Wonderful film, and slept in a chair")
    pieces = [("ful", 20, 23), (",", 28, 29), ("She", 0, 3), ("in", 40, 42), *[("film", 24, 28)] * 7]
    units = [RankedUnit(text=text, start=start, end=end, weight=0) for text, start, end in pieces]
    record = changed(record, explanation=units)
    assert top_words(record) == [("wonderful", "ADJ"), (",", "PUNCT")]
    assert [part for _, part in top_words(record, 40)[2:]] == ["PRON", "ADP", "NOUN"]


def test_convergence_carries_a_finished_run_on(tmp_path):
    details = {"start_srg": 0.1, "seed_srg": [0.5, 0.3], "history": [[0.2, 0.4, 0.5, 0.5], [0.3]]}
    run = with_records(make_run(3, TWO), lambda each: changed(each, details=details), lambda r: r.explainer == "good")
    (row,) = convergence_section(read_groups([save(run, tmp_path / "run")]))[-1]
    assert [row["start"], row["end"], row["gain"].mean, row["range between seeds"]] == pytest.approx(
        [0.1, 0.5, 0.4, 0.2]
    )
    assert row["generations to 99% of the gain"] == 3


def test_shifts_and_costs_come_from_the_records(tmp_path):
    run = make_run(5, {"good": GOOD}, words=(10, 10))
    groups = read_groups([save(run, tmp_path / "run")])
    (shifts,) = shifts_section(groups)[-1]
    ordered = sorted(record.attack.fresh_rbo for record in run.records)
    assert shifts["RBO, fresh seeds"] == f"{ordered[2]:.2f} ({ordered[1]:.2f} to {ordered[3]:.2f})"
    explain, attack = cost_section(groups)[-1]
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
