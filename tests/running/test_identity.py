"""Whose audit it is, and how it grew."""

from pathlib import Path

import pytest

from auditkit import InputError
from auditkit.records.copying import copy_run
from auditkit.records.folder import read_info, read_run
from auditkit.records.redaction import Redactor
from auditkit.verdict.compare import Comparison


class Lengths:
    def __init__(self, power):
        self.settings = {"power": power, "lexicon": "zqwords", "api_key": "zqsecret"}

    def explain(self, task):
        return [len(unit.text) ** self.settings["power"] for unit in task.units]


def test_labels_shape_no_result_survive_a_resume_and_block_nothing(bench, unbroken):
    bench.audit(limit=2, title="Zq triage", settings={"report.owner": "Zq team", "report.model_version": "2.10"})
    bench.audit(limit=3, settings={"report.owner": "Zq risk"})
    info = read_info(Path("run"))
    assert info.settings["report"] == {
        "title": "Zq triage",
        "owner": "Zq risk",
        "model_version": "2.10",
        "intended_use": None,
    }
    assert "--title 'Zq triage'" in info.command
    assert bench.results() == unbroken[:6]
    bench.audit("plain", limit=3)
    assert "report." not in " ".join(Comparison(read_run(Path("run")), read_run(Path("plain")), 0.05).notes)
    copy_run(Path("run"), Path("copy"), Redactor())
    assert "Zq" not in Path("copy/run.json").read_text()
    bench.audit("hidden", limit=1, title="For all", settings={"redact": True})
    assert read_info(Path("hidden")).settings["report"]["title"] == "For all"


def test_every_extension_is_disclosed_and_a_plain_resume_is_none(bench):
    for explainer, limit in (("random", 2), ("random", 2), ("random", 4), ("random,occlusion", 4)):
        run = bench.audit(explainer=explainer, limit=limit)
    steps = [
        (each.documents_before, each.documents, each.explainers_added) for each in read_info(run.folder).extensions
    ]
    assert steps == [(2, 4, []), (4, 4, ["occlusion"])]
    assert "2 documents grown to 4; then occlusion added." in " ".join(run.summary["notices"])


def test_an_explainers_own_settings_are_recorded_guarded_compared_and_redacted(bench):
    bench.audit(explainer=[Lengths(1), "random"], limit=2)
    declared = {"power": 1, "lexicon": "zqwords", "api_key": "(withheld)"}
    assert read_info(Path("run")).explainer_settings == [declared, {}]
    with pytest.raises(InputError, match="Lengths's power was 1 and is now 2"):
        bench.audit(explainer=[Lengths(2), "random"], limit=3)
    bench.audit("other", [Lengths(2), "random"], limit=2)
    assert "Lengths's power 1 → 2" in Comparison(read_run(Path("run")), read_run(Path("other")), 0.05).notes[0]
    copy_run(Path("run"), Path("copy"), Redactor())
    assert "zq" not in Path("copy/run.json").read_text()
    assert read_info(Path("copy")).explainer_settings[0]["power"] == 1
