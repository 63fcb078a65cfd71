"""The one NLTK file without which TextAttack cannot be imported."""

import os
import sys
from pathlib import Path

import nltk
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from auditkit.errors import refusing

STAND_IN_STOP_WORDS = sorted(ENGLISH_STOP_WORDS)


def has_stop_words() -> bool:
    """Whether NLTK finds its English stop words, in a folder or in a zip file."""
    try:
        nltk.data.find("corpora/stopwords/english")
    except LookupError:
        return False
    return True


def install_stop_words() -> Path:
    """Write scikit-learn's list where NLTK looks: under $NLTK_DATA, else inside this Python environment."""
    root = os.environ.get("NLTK_DATA", "").split(os.pathsep)[0] or Path(sys.prefix, "nltk_data")
    path = Path(root, "corpora", "stopwords", "english").expanduser()
    with refusing(f"Cannot write {path}", "Set NLTK_DATA to a folder of yours.", OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(STAND_IN_STOP_WORDS) + "\n", encoding="utf-8")
    return path
