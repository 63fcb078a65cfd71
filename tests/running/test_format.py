import json
import re
import shutil
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel
from typer.testing import CliRunner

import auditkit
from auditkit.cli import app
from auditkit.records.schema import FORMAT_VERSION, Record, RunInfo

ROOT = Path(__file__).parents[2]
# Each is a run as a release wrote it. Add one for a new version, and never edit or remake the others.
FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("run-v*")))
def kept(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / "kept")


def is_within(old, new):
    """Whether all that was written is still read, beside any fields added since."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_a_kept_run_opens_with_its_records_and_figures(kept):
    run, then = auditkit.open_run(kept), json.loads((kept / "summary.json").read_text())
    assert is_within([json.loads(line) for line in (kept / "records.jsonl").read_text().splitlines()], run.records)
    assert any(record["attack"] for record in run.records)
    assert len(run.frame) == len(run.records)
    assert run.verdicts == then["verdicts"]
    for name, figures in then["explainers"].items():
        for axis in ("faithfulness", "stability"):
            assert run.summary["explainers"][name][axis]["mean"] == pytest.approx(figures[axis]["mean"])


def test_a_kept_run_can_be_reported_and_compared(kept):
    assert CliRunner().invoke(app, ["report", str(kept)], catch_exceptions=False).exit_code == 0
    assert "occlusion" in (kept / "report.html").read_text(encoding="utf-8")
    assert CliRunner().invoke(app, ["compare", str(kept), str(kept)], catch_exceptions=False).exit_code == 0


def test_a_kept_run_keeps_its_files_and_a_redacted_copy_its_verdicts(kept):
    before = {path: path.read_bytes() for path in kept.iterdir()}
    for flags in ([], ["--redact"], ["--out", str(kept.with_name("copy"))]):
        assert CliRunner().invoke(app, ["report", str(kept), *flags], catch_exceptions=False).exit_code == 0
    assert all(path.read_bytes() == content for path, content in before.items())
    for copy in ("kept-redacted", "copy"):
        assert auditkit.open_run(kept.with_name(copy)).verdicts == auditkit.open_run(kept).verdicts != {}
    assert "odds_effects" not in (kept.with_name("kept-redacted") / "records.jsonl").read_text()


def test_a_kept_recommendation_names_its_winner():
    found = auditkit.open_run(FIXTURES / "run-v2-recommendation").recommendation
    stored = json.loads((FIXTURES / "run-v2-recommendation" / "summary.json").read_text())["recommendation"]
    assert (found["explainer"], found["python"]) == ("occlusion", stored["python"])
    assert [each["status"] for each in found["entrants"]] == ["failed", "recommended"]


@pytest.mark.parametrize("has_summary", [False, True], ids=["killed", "with a summary of other records"])
def test_an_unfinished_kept_run_opens_without_a_verdict_and_is_not_resumed(kept, has_summary):
    lines = (kept / "records.jsonl").read_text().splitlines(keepends=True)[:-1]
    (kept / "records.jsonl").write_text("".join(lines))
    if not has_summary:
        (kept / "summary.json").unlink()
    with pytest.raises(auditkit.InputError, match="cannot continue it"):
        auditkit.audit("demo", out=kept)
    assert CliRunner().invoke(app, ["report", str(kept), "--gate"], catch_exceptions=False).exit_code == 3
    run = auditkit.open_run(kept)
    assert (len(run.records), run.verdicts, run.passed) == (len(lines), {}, False)


def test_a_newer_version_is_refused_whatever_else_it_holds(bench):
    Path("run").mkdir()
    Path("run/run.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    before = bench.files()
    for action in (bench.audit, auditkit.open_run):
        with pytest.raises(auditkit.InputError, match=f"format version {FORMAT_VERSION + 1}.*Upgrade auditkit"):
            action("run")
    assert bench.files() == before


def field_names(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield name
            # Those are settings, which have their own reference.
            yield from () if name == "thresholds" else field_names(field.annotation)
    for inner in get_args(kind):
        yield from field_names(inner)


def test_every_field_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "runs.md").read_text(encoding="utf-8")))
    assert {name for kind in (RunInfo, Record) for name in field_names(kind)} - documented == set()
