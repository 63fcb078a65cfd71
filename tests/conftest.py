from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    """Many tests make a model fail on purpose, and need not wait between its tries."""
    monkeypatch.setattr("auditkit.models.calls._BACK_OFF", lambda _: 0)


@pytest.fixture(autouse=True, scope="session")
def redaction_key():
    """So that no test makes a key in the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUDITKIT_REDACTION_KEY", "the key of auditkit's own tests")
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder with the real data sets and `tiny-sentiment`, which are not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real data sets are not beside this checkout")
    return folder
