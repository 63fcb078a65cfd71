from contextlib import ExitStack

import pytest
from servers import Server


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AUDITKIT_API_KEY", raising=False)
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(Server(answer))
