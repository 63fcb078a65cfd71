"""The built-in explainers' budgets and expected costs."""

import pytest
from functions import Linear, task_for

from auditkit.document import Document
from auditkit.explainers.cost import expected_cost
from auditkit.explainers.registry import BUILT_IN, make_explainer
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import EvoDropXSettings

TEXT = "A good story with warmth, but the plot is dull and the music was awful in every single scene"


@pytest.mark.parametrize("text", [TEXT, "a good dull story with warmth"])
@pytest.mark.parametrize("name", ["lime@300", "eli5@300", "shap", "evodropx@100", "evodropx-robust@150", "occlusion"])
def test_the_expected_passes_are_near_the_real_ones(name, text):
    task = task_for(Linear(), text)
    make_explainer(name, Settings()).explain(task)
    assert 2 / 3 < expected_cost(name, task.document, task.gate.model, Settings()).passes / task.gate.asked < 3 / 2


def test_every_built_in_has_a_cost_and_a_users_explainer_has_none():
    document, model = Document.of(TEXT), task_for(Linear(), TEXT).gate.model
    assert all(expected_cost(name, document, model, Settings()) for name in BUILT_IN)
    assert expected_cost("mine.py:lime", document, model, Settings()) is None


def test_evodropxs_default_budget_grows_with_the_text():
    assert [EvoDropXSettings().budget(units) for units in (10, 200)] == [1200, 5000]
