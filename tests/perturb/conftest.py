import pytest

from auditkit.attack.perturb.editor import Editor
from auditkit.settings.language import LanguageSettings


@pytest.fixture(scope="session")
def plain():
    """The default rules without their two networks."""
    return Editor(LanguageSettings(encoder="none", language_model="none"))


@pytest.fixture(scope="session")
def default():
    return Editor(LanguageSettings(synonyms="wordnet"), device="cpu")
