import pytest

from auditkit import InputError
from auditkit.settings.resolve import as_arguments, gather, known_settings, merge, parse_assignments, resolve


def test_later_sources_win(tmp_path):
    config = tmp_path / "audit.toml"
    config.write_text('seed = 1\nlimit = 9\nmodel = "a/b"\n[lime]\nsamples = 7\n[attack]\nk = 2\n')
    settings = resolve(gather(config, {"seed": 2, "preset": None}, parse_assignments(["attack.k=3"])))
    assert (settings.seed, settings.select.limit, settings.model.name) == (2, 9, "a/b")
    assert (settings.lime.samples, settings.attack.k, settings.attack.fresh_seeds) == (7, 3, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_configuration_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "audit.toml").write_text("# é\nseed = 4\n", encoding=encoding, newline="\r\n")
    assert resolve(gather(tmp_path / "audit.toml", {}, {})).seed == 4


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("lime.sample=5", "Unknown setting 'lime.sample'. Did you mean 'lime.samples'"),
        ("lme.samples=5", "Unknown setting 'lme.samples'. Did you mean 'lime.samples'"),
        ("samples=5", "Did you mean 'lime.samples'"),
        ("lime.samples=many", "lime.samples = 'many'.*integer"),
        ("lime.samples=1", "greater than or equal to 2"),
        ("attack.p=nan", "attack.p"),
        ("attack.method=gredy", "Did you mean 'greedy'"),
        ("explain.unit=words", "Did you mean 'word'"),
        ("preset=standart", "Did you mean 'standard'"),
        ("lime=5", "lime is a section"),
        ("explain.unit=token", "--attack none"),
        ("lime.samples", "section.key=value"),
    ],
)
def test_errors_name_the_key_and_the_near_miss(assignment, message):
    with pytest.raises(InputError, match=message):
        resolve(merge(parse_assignments([assignment])))


def test_a_configuration_in_another_encoding_is_refused_by_its_cause(tmp_path):
    (tmp_path / "audit.toml").write_text("# é\nseed = 4\n", encoding="cp1252")
    with pytest.raises(InputError, match=r"audit\.toml is not valid TOML in UTF-8 .*decode"):
        gather(tmp_path / "audit.toml", {}, {})


def test_any_setting_takes_a_path(tmp_path):
    settings = resolve(merge({"data.dir": tmp_path, "model.name": tmp_path, "attack.synonyms": tmp_path}))
    assert settings.data.dir == settings.model.name == settings.attack.synonyms == str(tmp_path)


def test_a_preset_limits_only_sampled_data():
    assert resolve({}).select.limit is None
    assert resolve({"preset": "standard"}, sampled=True).select.limit >= 30


@pytest.mark.parametrize("preset", ["quick", "standard"])
def test_a_preset_cuts_no_explainers_budget_and_leaves_out_no_text(preset):
    settings = resolve({"preset": preset}, sampled=True)
    assert (settings.lime.samples, settings.lime.num_features, settings.shap.passes) == (5000, 10, 500)
    assert (settings.ig.steps, settings.select.max_words, settings.select.max_tokens) == (50, None, None)


@pytest.mark.parametrize(
    ("dataset", "expected"),
    [("imdb", (5, 0.75, 4500, 0.1)), ("s2d", (3, 0.49, 2500, 0.2)), ("gb", (2, 0.32, 1500, 0.2))],
)
def test_the_paper_preset_follows_the_data_set(dataset, expected):
    settings = resolve(merge({"preset": "paper", "dataset": dataset}))
    assert (settings.attack.k, settings.attack.p, settings.lime.samples, settings.attack.rate) == expected


def test_choices_survive_the_command_line():
    choices = merge({"data.label_map": {"a b": 'é"'}, "select.classes": ["x,y"], "redact": True, "attack.k": None})
    assert resolve(merge(parse_assignments(as_arguments(choices)[1::2]))) == resolve(choices)


def test_every_setting_is_described():
    assert [key for key, field in known_settings() if not field.description] == []
