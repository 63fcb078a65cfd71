import json
import shutil
from pathlib import Path

import pytest

from auditkit.records.folder import read_run


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-v1", tmp_path / "run")


@pytest.mark.parametrize(("method", "kind"), [("xaifooler", "synonyms"), ("typos.py:attack", "custom")])
def test_swaps_get_the_kind_of_their_method(released, method, kind):
    info = json.loads((released / "run.json").read_text())
    info["settings"]["attack"]["method"] = method
    (released / "run.json").write_text(json.dumps(info))
    attacked = [record for record in read_run(released).records if record.attack]
    assert {swap.kind for record in attacked for swap in record.attack.swaps} == {kind}
    assert all(record.attack.tried_by_kind == {kind: record.attack.tried} for record in attacked)
    assert all(record.floor_rbo == record.attack.floor_rbo for record in attacked)


def test_sentences_get_their_codes(released):
    line = {
        **{"row": 0, "explainer": "lime", "status": "skipped", "text": "a"},
        "reason": "too long to audit: over 5,000 words and signs",
        "attack_reason": "not tested: the attack was switched off",
        "flags": ["empty text, says a plug-in", "not tested: why"],
    }
    (released / "records.jsonl").write_text(json.dumps(line) + "\n")
    (record,) = read_run(released).records
    assert (record.reason_code, record.attack_reason_code) == ("too_long", "attack_off")
    assert record.flag_codes == [None, "skipped_in_attack"]
