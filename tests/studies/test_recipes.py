import csv
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from scipy import stats
from synthetic_runs import GOOD, changed, lost, make_run, save, untested, with_records
from toys import tiny_checkpoint
from typer.testing import CliRunner

from auditkit import InputError, open_run
from auditkit.cli import app
from auditkit.plugins import load_reference
from auditkit.records.redaction import Redactor
from auditkit.settings.resolve import resolve
from auditkit.studies.measures import RANGES, Group
from auditkit.studies.recipes import plan_cases, read_recipe, slug
from auditkit.studies.table import difference, ratio
from auditkit.verdict.scores import ScoredRun

RECIPES = Path(__file__).parents[2] / "recipes"
OWN = """
recipe = "A <b>table</b>"
figures = ["srg", "floor_rbo"]
settings = { data.dataset = "texts.csv", model.name = "mine.py:model", attack.method = "inherency" }
runs.all = { explainers = ["occlusion", "random"] }
sizes.small.cases.one = { published = "then" }
sizes.small.cases.two = { settings.seed = 1 }
published.then.occlusion = { srg = 0.123 }
"""


def reproduce(*arguments, recipe=OWN):
    Path("own.toml").write_text(recipe)
    return CliRunner().invoke(app, ["reproduce", "own.toml", "--out", "out", *arguments], catch_exceptions=False)


def cells():
    with Path("out/table.csv").open() as file:
        return {(row["case"], row["row"], row["figure"]): row for row in csv.DictReader(file)}


def planned(name, size="small", settings=None, attacks=()):
    recipe = read_recipe(RECIPES / f"{name}.toml")
    cases = plan_cases(recipe, size, settings or {}, {"attack.method": attacks}, Path("out"), Path("models"))
    return recipe, list(cases.values())


@pytest.mark.parametrize("size", ["small", "paper"])
@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.toml")))
def test_every_published_figure_has_its_place_in_the_table(name, size):
    recipe, cases = planned(name, size)
    for case in cases:
        rows = [row for planned in case.runs for row in planned.rows.values()]
        assert len(set(rows)) == len(rows)
        for row, figures in recipe.published.get(case.published, {}).items():
            assert row in rows
            assert set(figures) <= set(recipe.figures or ("mean", "median", "min"))


def test_the_published_figures_agree_with_each_other():
    for block in read_recipe(RECIPES / "evodropx-table3.toml").published.values():
        for row in block.values():
            assert row["srg_zero"] == pytest.approx(row["lif_zero"] - row["mif_zero"], abs=0.0151)
    nine = read_recipe(RECIPES / "xaifooler-table3.toml").published.values()
    means = read_recipe(RECIPES / "xaifooler-table4.toml").published["mean of nine cases"]
    for attack, row in (("greedy", "ascending-order-best-choice"), ("random", "random-order-random-choice")):
        for figure, value in means[row].items():
            assert fmean(block[attack][figure] for block in nine) == pytest.approx(value, rel=0.002, abs=0.01)


def test_the_paper_size_has_the_papers_settings():
    settings = {case.published: resolve(case.runs[-1].choices) for case in planned("xaifooler-table3", "paper")[1]}
    assert [(own.lime.samples, own.attack.k, own.attack.p) for name, own in settings.items() if "RoBERTa" in name] == [
        (4500, 5, 0.75),
        (2500, 3, 0.49),
        (1500, 2, 0.32),
    ]
    evolution = resolve(planned("evodropx-table3", "paper")[1][0].runs[0].choices).evodropx
    assert (evolution.search, evolution.population, evolution.generations, evolution.seeds) == ("paper", 400, 200, 3)


def test_xaifoolers_tables_have_one_set_up():
    first, third, fourth = (planned(f"xaifooler-table{number}")[1] for number in (1, 3, 4))
    for cases in zip(first, third, fourth, strict=True):
        settings = [resolve(run.choices) for case in cases for run in case.runs]
        setups = [(own.data, own.select, own.model, own.lime.samples, own.attack.p) for own in settings]
        assert setups == setups[:1] * len(setups)
    greedy, default = (resolve(run.choices).attack for run in third[0].runs[-2:])
    assert greedy == resolve(fourth[0].runs[-1].choices).attack
    assert default == resolve({"preset": "standard", "attack": {"rankings": "paper", "language": "en"}}).attack


def test_recipes_share_a_model_and_the_users_choices_win():
    first, third = (planned(f"xaifooler-table{number}", "paper")[1] for number in (1, 3))
    assert [case.model for case in first] == [case.model for case in third]
    assert all(case.model for case in first)
    _, cases = planned("xaifooler-table3", settings={"model.name": "a/b", "lime.samples": "77"}, attacks=["xaifooler"])
    own = resolve(cases[0].runs[-1].choices)
    assert (cases[0].model, own.model.name, own.lime.samples, own.attack.method) == (None, "a/b", 77, "xaifooler")


def test_a_table_holds_the_runs_means_and_grows_by_an_own_explainer(workshop):
    result = reproduce("--case", "one")
    frame = open_run("out/one/all").frame
    ours = cells()["one", "occlusion", "srg"]
    assert float(ours["mean"]) == pytest.approx(frame[frame.explainer == "occlusion"].srg.mean())
    assert float(ours["low"]) < float(ours["mean"]) < float(ours["high"])
    assert (ours["documents"], ours["paper"], cells()["two", "random", "srg"]["documents"]) == ("4", "0.123", "0")
    assert "| occlusion | paper |  | 0.123 |" in result.stdout
    assert "Missing: this case has not been run." in result.stdout
    assert "<b>" not in result.stdout
    assert r"floor rbo \\" in Path("out/table.tex").read_text()

    before = Path("out/one/all/records.jsonl").read_bytes()
    reproduce("--case", "one", "--explainer", "mine.py:backwards")
    assert Path("out/one/all/records.jsonl").read_bytes() == before
    assert float(cells()["one", "mine.py:backwards", "srg"]["mean"]) == pytest.approx(-float(ours["mean"]))

    calls = len(load_reference("mine.py:calls"))
    assert "| random | ours | 4 |" in reproduce("--table-only").stdout
    assert len(load_reference("mine.py:calls")) == calls


def test_rows_are_compared_on_the_documents_that_both_measured(workshop):
    recipe = """
    recipe = "Pairs"
    figures = ["srg"]
    differences = [["right", "wrong"]]
    ratios = [["right", "wrong"]]
    settings = { data.dataset = "texts.csv", model.name = "mine.py:model", attack.method = "none" }
    runs.right = { explainers = "occlusion" }
    sizes.small.cases.one = { published = "then", runs.wrong = { explainers = "mine.py:backwards", select.limit = 3 } }
    sizes.small.cases.two = {}
    published.then = { right.srg = 0.6, wrong.srg = 0.2 }
    """
    reproduce(recipe=recipe)
    wrong, less, over = (cells()["one", row, "srg"] for row in ("wrong", "right less wrong", "right over wrong"))
    assert float(less["mean"]) == pytest.approx(-2 * float(wrong["mean"]))
    assert [float(over[end]) for end in ("low", "mean", "high")] == pytest.approx([-1, -1, -1])
    assert (less["documents"], less["paper"], over["paper"]) == ("3", "0.4", "3.0")
    assert [row for case, row, _ in cells() if case == "two"] == ["right"]
    reproduce("--table-only", recipe=recipe.replace("wrong.srg = 0.2", "wrong.srg = 0"))
    assert [cells()["one", f"right {word} wrong", "srg"]["paper"] for word in ("less", "over")] == ["0.6", ""]
    assert "Paper:" not in reproduce("--table-only", recipe=recipe.replace('published = "then", ', "")).stdout


def test_paired_intervals_have_known_answers():
    rng = np.random.default_rng(0)
    shared = rng.gamma(2, 2, (400, 60))
    firsts, seconds = 2 * shared + rng.normal(size=shared.shape), shared + rng.normal(size=shared.shape)
    pairs = [(dict(enumerate(first)), dict(enumerate(second))) for first, second in zip(firsts, seconds, strict=True)]
    found = difference(*pairs[0], 0.95)
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(firsts[0], seconds[0]).confidence_interval())
    ratios = [ratio(*pair, 0.95) for pair in pairs]
    assert 0.92 < fmean(each.low < 2 < each.high for each in ratios) < 0.98
    assert ratio({0: 1.0}, {0: 0.0}, 0.95) is ratio({0: 1.0}, {1: 1.0}, 0.95) is None


def test_a_missing_model_is_trained_once(workshop):
    tiny_checkpoint("base", "bert")
    recipe = """
    recipe = "Trained"
    figures = ["srg_zero"]
    settings = { data.dataset = "demo", select.limit = 1, attack.method = "none", faithfulness.ceiling_passes = 8 }
    runs.gradient = { explainers = "gradient" }
    sizes.small.cases.one.train = { base = "base", epochs = 1 }
    sizes.small.cases.two.train = { base = "base", epochs = 1 }
    """
    assert reproduce("--models", "models", recipe=recipe).stderr.count("Macro-F1") == 1
    assert len(list(Path("models").iterdir())) == 1
    assert cells()["one", "gradient", "srg_zero"]["mean"] == cells()["two", "gradient", "srg_zero"]["mean"] != ""


def test_documents_without_a_figure_are_counted(workshop):
    run = with_records(make_run(10, {"occlusion": GOOD}), untested, lambda record: record.row < 2)
    run = with_records(run, lost, lambda record: record.row == 2)
    run.records.pop()
    save(run, Path("out/one/all"))
    text = reproduce("--table-only").stdout
    assert "| occlusion | ours | 6 to 8 |" in text
    assert "| random | ours | missing |" in text
    assert "language and prediction constraints (2); RuntimeError: out of memory (1); not run yet (1)" in text


def test_figures_are_the_frames_columns(tmp_path):
    run = make_run(1, {"good": GOOD})
    row = open_run(save(run, tmp_path / "run")).frame.iloc[0]
    shared = [name for name in RANGES if name in row]
    assert len(shared) > 30
    group = Group("good", ScoredRun(run), run.records)
    assert [group.by_row(name).get(0) for name in shared] == [row[name] for name in shared]


def test_a_redacted_run_keeps_its_units():
    run = make_run(2, {"good": GOOD}, words=(10, 10))
    redacted = Redactor().run(run)
    assert Group("good", ScoredRun(redacted), redacted.records).values("units") == [10, 10]


@pytest.mark.parametrize(
    ("arguments", "change", "message"),
    [
        (["--size", "huge"], ("", ""), "Unknown size 'huge'"),
        (["--case", "on"], ("", ""), "Did you mean 'one'"),
        (["--explainer", "random"], ("", ""), "has a row random already"),
        (["--explainer", "gone.py:f"], ("", ""), "gone.py does not exist"),
        (["--set", "lime.sample=3"], ("", ""), "Did you mean 'lime.samples'"),
        (["--attack", "l2"], (', "floor_rbo"', ""), "no figure of an attack"),
        ([], ('"srg"', '"sgr"'), "Unknown figure 'sgr'"),
        ([], ('= "then"', '= "now"'), r"not under \[published\]"),
        ([], ("settings.seed", "setings.seed"), "sizes.small.cases.two.setings: there is no such key"),
        ([], ("figures =", 'ratios = [["all", "al"]]\nfigures ='), "no such pair"),
        ([], ("recipe =", "title ="), "is no recipe"),
        ([], ("settings.seed = 1", 'settings.data.dataset = "gone.csv"'), "gone.csv"),
    ],
)
def test_a_mistake_is_found_before_anything_runs(workshop, arguments, change, message):
    with pytest.raises(InputError, match=message):
        reproduce(*arguments, recipe=OWN.replace(*change))
    assert not Path("out/one").exists()


def test_audit_names_the_command_for_a_recipe():
    error = CliRunner().invoke(app, ["audit", "--config", str(RECIPES / "joint.toml")]).exception
    assert "auditkit reproduce" in str(error)


def test_names_never_share_or_leave_a_folder():
    slugs = [slug(name) for name in ("a/b.py:f", "a-b.py:f", "../..", "Lime", "lime", "ü")]
    assert len(set(slugs)) == 6
    assert all(each.replace("-", "").isalnum() for each in slugs)


def test_an_interval_of_probabilities_stays_between_0_and_1():
    def skewed(record):
        value = 0.9 * (record.row == 0)
        return changed(record, faithfulness={"mask": changed(record.faithfulness["mask"], p10=value, srg=value)})

    run = with_records(make_run(6, {"good": GOOD}), skewed)
    group = Group("good", ScoredRun(run), run.records)
    assert group.estimate("p10_mask").low == 0 > group.estimate("srg_mask").low
