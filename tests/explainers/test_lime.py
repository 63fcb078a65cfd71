import pytest
from functions import Linear, task_for
from lime.lime_text import LimeTextExplainer

from auditkit.document import cut_units
from auditkit.explainers.lime import Lime
from auditkit.settings.explainers import LimeSettings

TEXT = "A good story, but dull; the acting isn't good."
LIME = Lime(LimeSettings(samples=200))


@pytest.mark.parametrize("seed", [0, 7])
def test_weights_match_the_bare_package(seed):
    task = task_for(Linear(), TEXT, seed=seed)
    bare = LimeTextExplainer(
        split_expression=lambda text: [unit.text for unit in cut_units(text)],
        feature_selection="none",
        random_state=seed,
    )
    expected = dict(bare.explain_instance(TEXT, Linear(), labels=[task.target], num_samples=200).as_list(task.target))
    assert LIME.explain(task).weights == pytest.approx([expected[word] for word in task.document.words], abs=1e-12)


def test_a_swap_keeps_the_masks_so_samples_without_the_word_are_cached():
    model = Linear()
    task = task_for(model, TEXT)
    LIME.explain(task)
    model.batches.clear()
    LIME.explain(task.on(task.document.replace(2, "tale")))
    assert model.seen
    assert all("tale" in text for text in model.seen)


def test_a_pairs_samples_keep_their_fields():
    model = Linear()
    task = task_for(model, ("one\ngood", "dull\ntwo"))
    model.batches.clear()
    LIME.explain(task)
    assert {word for first, _ in model.seen for word in first.split()} == {"one", "good"}
    assert {word for _, second in model.seen for word in second.split()} == {"dull", "two"}
