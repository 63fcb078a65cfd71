import pytest
from synthetic_runs import GOOD, Quality, changed, lost, make_run, untested, with_info, with_records, with_scores

from auditkit.errors import InputError
from auditkit.records.redaction import Redactor
from auditkit.verdict.compare import Comparison
from auditkit.verdict.summary import as_json


def run_of(quality=GOOD, documents=40, **options):
    return make_run(documents, {"lime": quality}, **options)


def outcomes(old, new, tolerance=0.05):
    """On faithfulness and on stability."""
    return [change.outcome for change in Comparison(old, new, tolerance).changes if change.axis != "top_words"]


def redacted(run):
    return Redactor().run(run)


def test_a_run_equals_itself_even_without_tolerance():
    comparison = Comparison(run_of(), run_of(), 0)
    assert (comparison.passed, comparison.headline, comparison.notes) == (True, "No regression.", [])
    assert [change.change.mean for change in comparison.changes] == [0, 0, 0]


def test_another_seed_is_no_regression():
    comparison = Comparison(run_of(documents=80), run_of(documents=80, seed=1), 0.05)
    assert comparison.passed
    assert comparison.notes == ["Also different: seed 0 → 1."]


def test_a_loss_is_a_regression_on_its_own_axis_and_a_gain_is_none():
    shaky, blind = run_of(Quality(0.2, 0.6)), run_of(Quality(3, 0.9))
    assert outcomes(run_of(), shaky) == ["pass", "fail"]
    assert outcomes(run_of(), blind) == ["fail", "pass"]
    assert outcomes(shaky, run_of()) == outcomes(run_of(), shaky, tolerance=0.4) == ["pass", "pass"]
    change = Comparison(run_of(), shaky, 0.05).changes[2]
    assert change.change.mean == pytest.approx(change.new - change.old) == pytest.approx(-0.3, abs=0.01)


def test_documents_pair_by_their_text_and_not_by_their_row():
    texts = [record.text for record in run_of(documents=50).records]
    comparison = Comparison(run_of(texts=texts[:45]), run_of(texts=texts[:9:-1]), 0)
    assert (comparison.shared, comparison.passed) == (35, True)
    assert comparison.notes == [
        "Left out: 10 documents of the old run, with no counterpart.",
        "Left out: 5 documents of the new run, with no counterpart.",
    ]
    with pytest.raises(InputError, match="share no audited document"):
        Comparison(run_of(texts=texts[:5]), run_of(texts=texts[5:10]), 0.05)


def test_thin_evidence_cannot_rule_a_regression_out():
    assert outcomes(run_of(documents=14), run_of()) == ["inconclusive", "inconclusive"]
    failing = with_records(run_of(), lost, lambda record: record.row < 6)
    assert outcomes(run_of(), failing) == ["inconclusive", "inconclusive"]
    both = make_run(explainers={"lime": GOOD, "shap": GOOD})
    assert Comparison(both, run_of(), 0.05).obstacles == ["The new run lacks shap."]
    assert Comparison(run_of(), both, 0.05).passed


def test_another_attack_makes_stability_incomparable():
    comparison = Comparison(run_of(), run_of(Quality(0.2, 0.3), settings={"attack": {"method": "greedy"}}), 0.05)
    assert [change.outcome for change in comparison.changes] == ["pass", "pass", "inconclusive"]
    assert comparison.changes[2].change is None
    assert 'attack.method "xaifooler" → "greedy"' in comparison.obstacles[0]
    assert outcomes(run_of(), with_info(run_of(), resources={"synonyms": "other"})) == ["pass", "inconclusive"]


def test_another_corruption_other_units_or_another_class_are_incomparable():
    run = run_of()
    deleting = with_info(run, model=changed(run.info.model, verdict_corruption="delete"))
    assert outcomes(run, deleting) == ["inconclusive", "pass"]
    assert outcomes(run, with_records(run, lambda r: changed(r, target=1 - r.target))) == 2 * ["inconclusive"]
    by_word, by_sentence = (run_of(settings={"explain": {"unit": unit}}) for unit in ("word", "sentence"))
    assert outcomes(by_word, by_sentence) == 2 * ["inconclusive"]


def test_documents_that_the_new_explainer_fails_on_are_losses_with_their_error():
    notes = Comparison(run_of(), with_records(run_of(), lost, lambda record: record.row < 13), 0.05).notes
    assert "Of the 40 documents that lime explained in the old run, it lost 13: RuntimeError: out of memory" in notes
    assert not any("Left out" in note for note in notes)


def test_another_model_is_compared_and_named():
    run = run_of()
    comparison = Comparison(run, with_info(run, model=changed(run.info.model, name="tuned", sha256="ef" * 32)), 0.05)
    assert comparison.passed
    assert "additive-model (abababab) → tuned (efefefef)" in comparison.notes[0]


def test_runs_without_an_attack_are_compared_on_faithfulness():
    run = with_records(run_of(settings={"attack": {"method": "none"}}), untested)
    assert outcomes(run, run) == ["pass"]


def test_a_redacted_run_pairs_by_row_within_the_same_data_only():
    old, new = run_of(), run_of(Quality(1, 0.8))
    expected = as_json(Comparison(old, new, 0.05).changes)
    assert as_json(Comparison(redacted(old), new, 0.05).changes) == expected
    assert as_json(Comparison(redacted(old), redacted(new), 0.05).changes) == expected
    with pytest.raises(InputError, match="very same data"):
        Comparison(redacted(old), with_info(new, data=changed(new.info.data, sha256="00")), 0.05)


def test_runs_without_a_common_explainer_are_refused():
    with pytest.raises(InputError, match="share no explainer"):
        Comparison(run_of(documents=2), make_run(2), 0.05)


def test_weights_and_quotes_are_incomparable():
    weights = run_of()
    quotes = with_scores(with_records(weights, lambda record: changed(record, claim="quotes")), top_words=None)
    for old, new in ((weights, quotes), (quotes, weights)):
        comparison = Comparison(old, new, 0.05)
        assert {(each.outcome, each.cause, each.change) for each in comparison.changes} == {
            ("inconclusive", "incomparable", None)
        }
        (obstacle,) = comparison.obstacles
        assert obstacle.startswith("lime gives quotes in one run and weights in the other")
    assert Comparison(quotes, quotes, 0.05).passed
    assert "quotes" not in " ".join(Comparison(quotes, with_records(quotes, lost), 0.05).obstacles)
