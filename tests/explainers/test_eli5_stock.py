import numpy as np
import pytest
from eli5.lime import TextExplainer
from toys import gate_for

from auditkit.document import Document
from auditkit.errors import InputError, Skip
from auditkit.explainers.eli5_stock import StockEli5
from auditkit.explainers.registry import explainer_for
from auditkit.explainers.task import Task
from auditkit.settings.audit import Settings
from auditkit.settings.explainers import LimeSettings

STOCK = StockEli5(LimeSettings(samples=100))


def likes_warmth(texts):
    return np.array([[0.125, 0.875] if "warm" in text else [0.75, 0.25] for text in texts])


@pytest.mark.parametrize("target", [0, 1])
def test_a_word_gets_the_librarys_weights_for_itself_and_its_pairs(target):
    text = "Such warm acting"
    library = TextExplainer(n_samples=100, random_state=5).fit(text, likes_warmth)
    listed = library.explain_prediction(targets=[target]).targets[0].feature_weights
    features = {each.feature: each.weight for each in listed.pos + listed.neg}
    expected = [sum(weight for name, weight in features.items() if word in name) for word in text.lower().split()]
    answer = STOCK.explain(Task(Document.of(text), gate_for(likes_warmth), target, seed=5))
    np.testing.assert_allclose(answer.weights, expected)
    assert (answer.weights[1] > 0) == (target == 1)
    assert answer.details == pytest.approx(library.metrics_)


def test_the_default_budget_is_the_librarys():
    assert LimeSettings().samples == TextExplainer().n_samples


def test_letters_that_grow_in_lower_case_shift_no_weight():
    task = Task(Document.of("İİİİİİİİİİ , so very warm , dear old film"), gate_for(likes_warmth), 1)
    assert task.units[STOCK.explain(task).order[0]].text == "warm"


def test_rounded_probabilities_are_accepted():
    task = Task(Document.of("Such warm acting"), gate_for(lambda texts: likes_warmth(texts) * 0.99), 1)
    assert STOCK.explain(task).order[0] == 1


def test_a_failed_fit_is_a_skip_and_a_failed_model_is_not():
    with pytest.raises(Skip, match="cannot fit"):
        STOCK.explain(Task(Document.of("a dull film"), gate_for(lambda texts: [[1.0, 0.0]] * len(texts)), 0))
    broken = gate_for(lambda texts: [[0.5, np.nan if "dull" in text else 0.5] for text in texts])
    with pytest.raises(ValueError, match="NaN"):
        STOCK.explain(Task(Document.of("a dull film"), broken, 0))


def test_a_regression_model_is_refused_before_the_run():
    with pytest.raises(InputError, match="only classifiers"):
        explainer_for(
            gate_for(lambda texts: [len(text) for text in texts], output="regression"), STOCK, "stock", Settings()
        )
