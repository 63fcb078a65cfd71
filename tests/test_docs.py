"""The manual's examples work.

A page's blocks run in order, in a folder that holds the files which the manual takes a reader to have. A block whose
first line is `# name.py` or `# name.toml` is saved as that file, and any other Python block is executed. The `auditkit`
commands in shell and YAML blocks are run, with small budgets. Those that need a real data set or a cluster are only
parsed.
"""

import json
import math
import re
import shlex
import sys
from importlib.resources import files
from pathlib import Path

import joblib
import pandas as pd
import pytest
import yaml
from servers import Server, openai
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from typer.main import get_command
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app
from auditkit.settings.budgets import LADDERS
from auditkit.settings.presets import PRESETS
from auditkit.settings.resolve import known_settings, merge, read_config, resolve

ROOT = Path(__file__).parents[1]
README, CHANGELOG = ROOT / "README.md", ROOT / "CHANGELOG.md"
MANUAL = sorted(set((ROOT / "docs").glob("*.md")) - {ROOT / "docs/api.md"})
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ONLY_PARSED = {"reproduce", "imdb", "--ray"}
# Any address in an example leads to the test's own server.
ADDRESS = re.compile(r"https?://[\w.:-]+")

SMALL_SETTINGS = {
    "lime.samples": 40,
    "attack.finalists": 1,
    "attack.encoder": "none",
    "attack.language_model": "none",
    "faithfulness.ceiling_passes": 8,
}
SMALL_NUMBERS = {"num_samples=5000": "num_samples=200", "--counts 500,2000,5000": "--counts 20,50 --reference 50"}


def each_of(*pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def chances_of_answers(messages):
    is_good = "wonderful" in messages[-1]["content"]
    return [("positive", math.log(0.8 if is_good else 0.3)), ("negative", math.log(0.2 if is_good else 0.7))]


@pytest.fixture(scope="module")
def server():
    with Server(openai(chances_of_answers)) as started:
        yield started


@pytest.fixture
def follow(tmp_path, monkeypatch, server):
    """Gives a function that follows a page as its reader would, on so many reviews, and returns its Python names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("AUDITKIT_API_KEY", raising=False)
    for name, ladder in LADDERS.items():
        monkeypatch.setitem(LADDERS, name, ladder._replace(amounts=ladder.amounts[:1]))

    def follow_page(page, documents):
        save_files(documents)
        small = SMALL_SETTINGS | {"verdict.min_documents": min(documents, 15)}
        for name, preset in PRESETS.items():
            monkeypatch.setitem(PRESETS, name, merge(preset, small))
        text = ADDRESS.sub(server.url, page.read_text(encoding="utf-8"))
        for written, smaller in SMALL_NUMBERS.items():
            text = text.replace(written, smaller)
        names = {}
        for language, block in BLOCK.findall(text):
            use_block(language, block, names)
        return names

    yield follow_page
    sys.modules.pop("my_lime", None)


def save_files(documents):
    reviews = pd.read_csv(files("auditkit.data") / "demo.csv")
    reviews.head(documents).to_csv("reviews.csv", index=False)
    for name, strength in {"model.joblib": 10, "shipped.joblib": 9}.items():
        pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(C=strength))
        joblib.dump(pipeline.fit(reviews.text, reviews.label), name)


def use_block(language, block, names):
    file = re.match(r"# (\S+\.(?:py|toml))\n", block)
    if file:
        Path(file[1]).write_text(block, encoding="utf-8")
        if language == "toml":
            resolve(read_config(Path(file[1])))
    elif language == "python":
        exec(compile(block, "example", "exec"), names)
    elif language == "yaml":
        for job in yaml.safe_load(block)["jobs"].values():
            run_commands("\n".join(step.get("run", "") for step in job["steps"]))
    elif language == "sh":
        run_commands(block)


def run_commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] != ["auditkit"]:
            continue
        get_command(app).commands[words[1]].make_context(words[1], words[2:])
        if ONLY_PARSED.isdisjoint(words):
            result = CliRunner().invoke(app, words[1:], catch_exceptions=False)
            assert result.exit_code == expected_status(words), result.output


def expected_status(words):
    """A few documents settle nothing, so a gate must stay shut unless its run has passed."""
    if "--gate" not in words:
        return 0
    if words[1] == "compare":
        printed = CliRunner().invoke(app, [*words[1:4], "--format", "json"]).stdout
        return 0 if json.loads(printed)["passed"] else 3
    return 0 if auditkit.open_run(words[words.index("--out") + 1]).passed else 3


def test_the_first_audit_leads_to_the_same_verdict_in_both_ways(follow):
    names = follow(ROOT / "docs/first-audit.md", documents=16)
    (by_command,) = auditkit.open_run("first").verdicts.values()
    (from_python,) = names["run"].verdicts.values()
    assert by_command["faithfulness"] == from_python["faithfulness"] == "pass"
    assert all(record["attack"]["tried"] for record in names["run"].records)


@each_of(README, *(page for page in MANUAL if page.name != "first-audit.md"))
def test_examples(page, follow):
    follow(page, documents=2)
    for records in Path().rglob("records.jsonl"):
        assert {json.loads(line)["status"] for line in records.read_text().splitlines()} == {"ok"}, records


@each_of(README, *MANUAL)
def test_named_settings_exist(page):
    known = {key for key, _ in known_settings()}
    sections = "|".join({key.partition(".")[0] for key in known if "." in key})
    named = re.findall(rf"(?:`|--set )((?:{sections})\.[a-z_]+)[`=]", page.read_text(encoding="utf-8"))
    assert {key for key in named if not key.endswith((".py", ".csv", ".json", ".html", ".joblib"))} <= known


@each_of(README, CHANGELOG, *MANUAL)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
