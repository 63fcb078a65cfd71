"""The outcome and its words, on made-up records."""

import pytest
from synthetic_runs import (
    GOOD,
    Quality,
    changed,
    lost,
    make_run,
    untested,
    with_attacks,
    with_info,
    with_records,
    with_scores,
    with_settings,
)

from auditkit import InputError, reasons
from auditkit.records.folder import RunData
from auditkit.verdict.summary import Summary


def good(documents=40, **choices):
    return make_run(documents, {"good": GOOD}, **choices)


def judged(run, test="stability"):
    return Summary(run).judgements["good"][test]


def test_the_defaults_tell_good_from_bad():
    summary = Summary(make_run(explainers={"good": GOOD, "noise": Quality(1000, 0.25)}))
    assert summary.headline == "good is faithful and stable; noise is neither faithful nor stable."
    assert not summary.passed and Summary(good()).passed


@pytest.mark.parametrize("score", ["faithfulness", "top_words"])
def test_either_score_fails_faithfulness_and_the_verdict_gives_that_figure(score):
    found = judged(with_scores(good(), **{score: 0.3}), "faithfulness")
    assert found.outcome == found.scores[score].outcome == "fail"
    assert (
        found.finding.count("It scores") == 1 and f"0.30 (0.26 to 0.34) on {score.replace('_', ' ')}" in found.finding
    )


def test_the_thresholds_are_those_that_the_run_declared():
    assert judged(with_settings(good(), verdict={"stability": 0.99})).outcome == "fail"


def test_too_close_to_call_gives_the_score_the_threshold_and_what_would_settle_it():
    run = with_scores(good(20), stability=0.73)
    run = with_info(run, data=changed(run.info.data, rows=500, left_out={reasons.BEYOND_LIMIT: 480}))
    found = judged(run)
    assert (found.outcome, found.cause, found.obstacles) == ("inconclusive", "too_close", [])
    assert found.finding.startswith("It is too close to call. It scores 0.73 (0.65 to 0.81) on stability, where")
    assert judged(with_scores(good(found.settings["select.limit"]), stability=0.73)).outcome == "pass"


def test_advice_never_names_more_documents_than_the_data_has():
    found = judged(with_scores(good(20), stability=0.73))
    assert found.settings == {} and found.advice.startswith("Add texts")


def test_fifteen_documents_can_pass_and_fewer_cannot_though_they_can_fail():
    assert judged(good(15)).outcome == "pass"
    found = judged(good(14))
    assert found.finding.startswith("Too little was tested.") and "the run has 14" in found.obstacles[0]
    assert judged(with_scores(good(6), stability=0.2)).outcome == "fail"


def test_repeats_of_a_text_are_no_further_evidence():
    texts = [record.text for record in good(8).records]
    assert judged(good(texts=texts * 5)).scores == judged(good(texts=texts)).scores


@pytest.mark.parametrize(
    ("lose", "said"),
    [
        (lost, "5 with an error"),
        (lambda record: lost(record, "skipped"), "5 skipped"),
        (lambda record: changed(record, scores=type(record.scores)()), "5 in which no word moves the model"),
    ],
)
def test_a_pass_allows_a_tenth_of_the_documents_to_be_lost(lose, said):
    for test in ("faithfulness", "stability"):
        assert judged(with_records(good(), lose, lambda record: record.row < 4), test).outcome == "pass"
        found = judged(with_records(good(), lose, lambda record: record.row < 5), test)
        assert found.outcome == "inconclusive" and said in found.obstacles[0]


def test_an_unfinished_run_gives_no_pass():
    run = good()
    assert judged(RunData(run.info, run.records[:-1])).cause == "unfinished"


def test_half_of_the_documents_must_offer_the_attack_a_real_test():
    run = with_attacks(good(), tried=5)
    assert judged(with_records(run, untested, lambda record: record.row < 20)).outcome == "pass"
    assert judged(with_records(run, untested, lambda record: record.row < 21)).cause == "weak_attack"
    assert judged(with_attacks(run, tried=4)).cause == "weak_attack"


def test_texts_on_which_chance_would_pass_give_no_pass():
    assert judged(with_attacks(good(words=(3, 3)), tried=9)).cause == "weak_attack"


@pytest.mark.parametrize("weak", [{"method": "random"}, {"method": "inherency"}, {"choice": "random"}])
def test_a_weak_attack_can_fail_an_explainer_and_never_pass_one(weak):
    run = with_settings(good(), attack=weak)
    assert (judged(run).outcome, judged(run).cause) == ("inconclusive", "weak_attack")
    assert judged(with_settings(run, **judged(run).settings)).outcome == "pass"
    assert judged(with_scores(run, stability=0.3)).outcome == "fail"


def test_a_users_own_attack_can_give_a_pass():
    assert judged(with_settings(good(), attack={"method": "mine.py:attack"})).outcome == "pass"


def test_the_verdicts_own_sentence_says_what_the_attack_tried():
    run = with_attacks(with_settings(good(), attack={"encoder": "none"}), tried=6, tried_by_kind={"typos": 6})
    run = with_records(run, lambda record: changed(record, language="pl", flag_codes=[reasons.NO_SYNONYMS.code]))
    assert judged(run).finding.endswith(
        "The attack tried 240 edits in 40 documents: typos. No language model checked that they keep the meaning. "
        "It had no synonyms for the language of 40 documents (pl)."
    )


def with_classes(run, classes, predicted):
    model = changed(run.info.model, classes=[f"c{index}" for index in range(classes)])
    run = with_info(run, model=model, classes_to_cover=list(range(classes)))
    return with_records(run, lambda record: changed(record, prediction=record.row % predicted))


def test_a_pass_waits_for_every_class_up_to_thirty_and_then_counts_the_rest():
    found = judged(with_classes(good(), 24, predicted=23))
    assert (found.outcome, found.cause) == ("inconclusive", "uncovered_classes") and "“c23”" in found.obstacles[0]
    assert judged(with_classes(good(), 77, predicted=29)).outcome == "inconclusive"
    found = judged(with_classes(good(), 77, predicted=30))
    assert found.outcome == "pass" and "Of the 77 classes, 47 were not judged." in found.finding


def test_a_rare_class_on_which_the_explainer_is_wrong_is_not_covered():
    run = with_records(good(), lambda record: changed(record, prediction=int(record.row > 0)))
    found = judged(with_scores(run, lambda record: record.row == 0, faithfulness=-1.0), "faithfulness")
    assert found.scores["faithfulness"].outcome == "pass"
    assert (found.outcome, found.settings["select.classes"]) == ("inconclusive", 0)


def test_a_smaller_budget_is_part_of_the_name():
    for samples, name in {500: "lime@500", 5000: "lime"}.items():
        run = make_run(explainers={"lime": GOOD}, settings={"lime": {"samples": samples}})
        assert Summary(run).headline == f"{name} is faithful and stable."


def test_the_advised_limit_reaches_every_row_that_a_filter_may_let_through():
    run, left_out = with_scores(good(15), stability=0.71), {"more than 17 words": 9, reasons.BEYOND_LIMIT: 22}
    found = judged(with_info(run, data=changed(run.info.data, rows=46, left_out=left_out)))
    assert found.settings == {"select.limit": 37} and "at most 37 can be used" in found.advice


@pytest.mark.parametrize("section", [[0.9], "confidence", {"confidence": 7}])
def test_damaged_thresholds_are_refused_and_not_replaced_by_the_defaults(section):
    run = good(3)
    with pytest.raises(InputError, match=r"section verdict of run\.json"):
        Summary(with_info(run, settings=run.info.settings | {"verdict": section}))
