"""What the package exports, documents and depends on."""

import ast
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import auditkit

ROOT = Path(__file__).parents[1]


def test_the_api_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/api_reference.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"](), "Run scripts/api_reference.py"


def test_an_explainers_author_meets_only_exported_types():
    seen = []

    def longest_first(task):
        seen.append(task)
        return auditkit.Explanation([len(unit.text) for unit in task.units], details={"rule": 1})

    auditkit.check_explainer(longest_first, lambda texts: [[0.4, 0.6]] * len(texts))
    assert isinstance(seen[0], auditkit.Task) and isinstance(seen[0].document, auditkit.Document)
    assert isinstance(seen[0].units[0], auditkit.Unit)
    assert isinstance(auditkit.best_order(2, lambda masks: -masks[:, 1].astype(float)), auditkit.SearchResult)


def test_every_imported_library_is_declared():
    def key(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra, listed in project["optional-dependencies"].items() if extra != "dev" for each in listed]
    declared = set(map(key, project["dependencies"] + extras))
    imported = set()
    for path in (ROOT / "auditkit").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"auditkit"}
    assert {name for name in libraries if declared.isdisjoint(map(key, providers.get(name, [name])))} == set()


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    # A copy, since the checkout's own egg-info would list files that pyproject.toml has missed.
    shutil.copytree(ROOT / "auditkit", tmp_path / "auditkit", ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == files
