"""The manual's examples work.

A page's blocks run in order, in one empty folder. A block whose first line is `# name.py` or `# name.toml` is saved
as that file, any other Python block is executed, and a shell block after `<!-- tested -->` is run. Every other
`auditkit` command line must at least parse, with settings that exist.
"""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from auditkit.cli import app
from auditkit.settings.resolve import known_settings, read_config, resolve

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- tested -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\w+=\S+ )*(?:\.venv/bin/)?auditkit (.*)", line):
            yield shlex.split(re.split(r" [>|] ", found[1])[0], comments=True)


@each_page
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for tested, language, block in BLOCK.findall(page.read_text()):
        if file := re.match(r"# (\S+\.(?:py|toml))\n", block):
            Path(file[1]).write_text(block)
            if language == "toml":
                resolve(read_config(Path(file[1])))
        elif language == "python":
            exec(compile(block, page.name, "exec"), names)
        for name, *arguments in commands(block) if language != "python" else ():
            get_command(app).commands[name].make_context(name, list(arguments))
            if tested:
                result = CliRunner().invoke(app, [name, *arguments])
                assert result.exit_code == 0, result.output


@each_page
def test_named_settings_exist(page):
    known = {key for key, _ in known_settings()}
    sections = "|".join({key.partition(".")[0] for key in known if "." in key} - {"run"})
    named = set(re.findall(rf"(?:`|--set )((?:{sections})\.[a-z_]+)[`=]", page.read_text()))
    fields_of_records = {key for key in named if page.name == "format.md"}
    assert {
        key for key in named - known - fields_of_records if not key.endswith((".py", ".csv", ".json", ".html"))
    } == set()


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
