"""The held-out corruption, and the rule that rests on it."""

import numpy as np
import pytest
from scipy.special import expit
from toys import gate_for, tiny_checkpoint
from zoo import World, exact

import auditkit
from auditkit import Document, Explanation, Task
from auditkit.models.replacement import WORDS, replaced

TEN = {"verdict.min_documents": 10}


@pytest.mark.parametrize("text", ["The film,sadly, is  a bore!", ("It rains.", "the road is wet"), "很好 ok 👍", "a"])
def test_only_the_marked_units_change_and_each_always_to_the_same_other_word(text):
    document = Document.of(text)
    size = len(document)
    masks = np.vstack([np.zeros(size), np.ones(size), np.random.default_rng(0).random((20, size)) < 0.5]).astype(bool)
    untouched, *copies = replaced(document, masks)
    assert untouched == text
    stand_ins = Document.of(copies[0]).words
    assert all(new in WORDS and new != old.casefold() for old, new in zip(document.words, stand_ins, strict=True))
    for mask, copy in zip(masks[1:], copies, strict=True):
        assert type(copy) is type(text)
        assert Document.of(copy).words == np.where(mask, stand_ins, document.words).tolist()


def test_a_network_is_given_the_replaced_text_and_no_explainer_may_ask_for_it(tmp_path):
    gate, document = gate_for(tiny_checkpoint(tmp_path, "bert")), Document.of("a warm and funny film")
    masks = np.eye(5, dtype=bool)
    texts = replaced(document, masks)
    assert gate.corrupted(document, masks, "replace") == pytest.approx(gate.predict(texts))
    with pytest.raises(ValueError, match="held out"):
        Task.pose(document, gate).score(masks, "replace")


def optimiser(task):
    return Explanation(exact(task), optimised=("delete",))


@pytest.mark.parametrize(
    ("settings", "plain", "in_sample"),
    [
        ({}, ["delete"], ["delete", "replace"]),
        ({"faithfulness.corruptions": "replace"}, ["delete", "replace"], ["delete", "replace"]),
    ],
)
def test_it_is_scored_when_asked_for_or_needed(tmp_path, settings, plain, in_sample):
    records = World(documents=1).audit(tmp_path, [exact, optimiser], settings=settings).records
    assert [list(record["faithfulness"]) for record in records] == [plain, in_sample]


def test_an_in_sample_score_passes_only_with_replace(tmp_path):
    world = World(documents=10)
    honest = world.audit(tmp_path / "honest", [optimiser], settings=TEN)
    assert honest.verdicts["optimiser"]["faithfulness"] == "pass"
    assert (
        honest.summary["judgements"]["optimiser"]["faithfulness"]["scores"]["faithfulness"]["estimate"]["mean"] > 0.99
    )

    def quirky(texts):
        """Its words have their weights only while the text has gaps, and otherwise the opposite ones."""
        signs = [-1 if set(text.split()) & set(WORDS) else 1 for text in texts]
        return expit([s * sum(world.weights.get(w, 0) for w in t.split()) for s, t in zip(signs, texts, strict=True)])

    run = world.audit(tmp_path / "quirky", [exact, optimiser], model=quirky, settings=TEN)
    assert [verdict["faithfulness"] for verdict in run.verdicts.values()] == ["pass", "fail"]
    assert "judged by replacing them" in auditkit.open_run(run.folder).report.read_text(encoding="utf-8")
