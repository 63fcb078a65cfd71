"""TextAttack in a new process, on a machine with no NLTK data."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import constants
from toys import tiny_checkpoint

RECIPE = Path(__file__).parents[2] / "recipes" / "xaifooler.py"


@pytest.fixture
def run(tmp_path):
    """NLTK is left with one empty folder to search."""
    (tmp_path / "sitecustomize.py").write_text(f"import nltk\nnltk.data.path[:] = [{str(tmp_path / 'nltk_data')!r}]\n")
    own = {"HOME": str(tmp_path), "HF_HOME": constants.HF_HOME, "NLTK_DATA": str(tmp_path / "nltk_data")}
    environment = os.environ | own | {"PYTHONPATH": str(tmp_path), "TA_CACHE_DIR": str(tmp_path / "cache")}

    def run(program, *arguments, **changes):
        command = [Path(sys.executable).with_name(program), *map(str, arguments)]
        done = subprocess.run(command, env=environment | changes, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_our_import_has_no_side_effects(run, tmp_path):
    script = (
        "import logging, os; mine, before = logging.getLogger('mine'), os.environ['HF_HOME']; import auditkit.attack;"
        "import textattack;"
        "assert not mine.disabled and os.environ['HF_HOME'] == before"
    )
    assert "nltk_data" not in run("python", "-c", script).stderr
    assert not (tmp_path / "nltk_data").exists()
    assert not (tmp_path / "cache" / "post_install_check_3").exists()


def test_the_recipe_runs_through_the_textattack_command(run, tmp_path):
    # TextAttack's mark that its one-off downloads were tried; a test makes none.
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "post_install_check_3").touch()
    (tmp_path / "data.py").write_text(
        "import textattack\ndataset = textattack.datasets.Dataset([('A clever movie with a strange hero', 1)])"
    )
    assert "Wrote" in run("auditkit", "setup").stdout
    done = run(
        *("textattack", "attack", "--attack-from-file", RECIPE, "--dataset-from-file", "data.py", "--num-examples", 1),
        *("--model-from-huggingface", tiny_checkpoint(tmp_path / "model", "bert"), "--log-to-csv", "log.csv"),
        HF_HUB_CACHE=constants.HF_HUB_CACHE,
    )
    assert "ExplanationShift" in done.stdout
    assert "whose explanation held" in done.stdout.partition("Accuracy under attack:")[2]
    assert "RBO 1.00" in done.stdout
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 2
