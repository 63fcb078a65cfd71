import pytest

from auditkit.attack.perturb.language import Language
from auditkit.settings.language import LanguageSettings


@pytest.fixture(scope="session")
def plain():
    """The default rules without their two networks."""
    return Language(LanguageSettings(encoder="none", language_model="none"))


@pytest.fixture(scope="session")
def default():
    return Language(LanguageSettings(), device="cpu")
