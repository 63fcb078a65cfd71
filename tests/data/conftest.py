from dataclasses import dataclass, field

import numpy as np
import pytest

from auditkit.data import open_source
from auditkit.settings.data import DataSettings


@dataclass
class WordJudge:
    """Predicts class 1 for a text with "good" in it, and remembers what it was asked."""

    classes: list[str] = field(default_factory=lambda: ["NEGATIVE", "POSITIVE"])
    has_tokens: bool = True
    multi_label: bool = False
    label: int | None = None
    seen: list[str] = field(default_factory=list)

    def predict(self, row):
        self.seen.append(row.text)
        return np.eye(2)[int("good" in row.text)]

    def explained_class(self, output):
        return int(output.argmax())

    def count_tokens(self, text):
        return len(text) if self.has_tokens else None


@pytest.fixture(scope="session")
def judge():
    return WordJudge


@pytest.fixture(autouse=True)
def no_data_folder(monkeypatch):
    monkeypatch.delenv("AUDITKIT_DATA", raising=False)


@pytest.fixture
def saved(tmp_path):
    """Writes a file and opens it."""

    def save(name, content, **settings):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_source(DataSettings(dataset=path, **settings))

    return save
