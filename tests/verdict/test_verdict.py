import pytest
from synthetic_runs import GOOD, Quality, changed, lost, make_run, untested, with_attacks, with_info, with_records

from auditkit.errors import InputError
from auditkit.metrics.intervals import Estimate
from auditkit.records.folder import RunData
from auditkit.settings.verdict import VerdictSettings
from auditkit.verdict.axis import decide
from auditkit.verdict.summary import summarise


def good_run(documents=40, **options):
    return make_run(documents, {"good": GOOD}, **options)


def outcomes(run, name="good"):
    verdict = summarise(run).verdicts[name]
    return verdict["faithfulness"], verdict["stability"]


@pytest.mark.parametrize(
    ("low", "high", "n", "obstructed", "outcome"),
    [
        (0.70, 0.9, 40, False, "pass"),
        (0.70, 0.9, 40, True, "inconclusive"),
        (0.69, 0.9, 40, False, "inconclusive"),
        (0.5, 0.70, 40, False, "inconclusive"),
        (0.5, 0.69, 10, True, "fail"),
        (0.5, 0.69, 9, True, "inconclusive"),
    ],
)
def test_the_interval_decides_and_not_the_mean(low, high, n, obstructed, outcome):
    estimate = Estimate(mean=(low + high) / 2, low=low, high=high, n=n)
    assert decide(estimate, 0.7, VerdictSettings(), obstructed) == outcome


def test_the_defaults_tell_good_from_bad():
    summary = summarise(make_run(explainers={"good": GOOD, "blind": Quality(1000, 1, 0), "noise": Quality(1000, 0.3)}))
    assert summary.model_dump()["verdicts"] == {
        "good": {"faithfulness": "pass", "stability": "pass"},
        "blind": {"faithfulness": "fail", "stability": "pass"},
        "noise": {"faithfulness": "fail", "stability": "fail"},
    }
    assert summary.headline == "good is faithful and stable; blind is stable but not faithful; noise fails both tests."
    assert not summary.passed
    assert summarise(good_run()).passed


def test_the_headline_counts_many_explainers_and_says_when_there_are_too_few_documents():
    many = make_run(30, {**dict.fromkeys("abcd", GOOD), "e": Quality(1000, 1, 0)})
    assert summarise(many).headline == "Of 5 explainers, 4 passed both tests and 1 failed at least one."
    assert summarise(make_run(6)).headline == "No verdict yet: a pass needs 30 documents, and this audit has 6."


def test_the_thresholds_are_those_that_the_run_declared():
    assert outcomes(good_run(settings={"verdict": {"faithfulness": 1, "stability": 0.99}})) == ("fail", "fail")
    assert outcomes(good_run(12, settings={"verdict": {"min_documents": 12}})) == ("pass", "pass")
    with pytest.raises(InputError, match=r"verdict\.stability"):
        summarise(good_run(2, settings={"verdict": {"stability": 7}}))


def test_thirty_documents_can_pass_and_fewer_cannot():
    assert outcomes(good_run(30)) == ("pass", "pass")
    assert outcomes(good_run(29)) == ("inconclusive", "inconclusive")


def test_repeats_of_a_text_are_not_more_evidence():
    texts = [record.text for record in good_run(4).records] * 10
    judged = summarise(good_run(texts=texts)).judgements["good"]["faithfulness"]
    assert (judged.outcome, judged.obstacles) == ("inconclusive", ["A pass needs 30 distinct documents; this has 4."])


@pytest.mark.parametrize("status", ["skipped", "error", "missing"])
@pytest.mark.parametrize(("gone", "outcome"), [(4, "pass"), (5, "inconclusive")])
def test_a_pass_allows_a_tenth_of_the_documents_to_be_lost(status, gone, outcome):
    run = good_run()
    replaced = [] if status == "missing" else [lost(record, status) for record in run.records[:gone]]
    assert outcomes(RunData(run.info, replaced + run.records[gone:])) == (outcome, outcome)


@pytest.mark.parametrize(("idle", "outcome"), [(15, "pass"), (16, "inconclusive"), (60, "inconclusive")])
def test_an_attack_with_nothing_to_try_gives_no_pass(idle, outcome):
    assert outcomes(with_records(good_run(60), untested, lambda record: record.row < idle)) == ("pass", outcome)
    assert outcomes(with_attacks(good_run(60), lambda record: record.row < idle, tried=0)) == ("pass", outcome)


@pytest.mark.parametrize("method", ["inherency", "random"])
def test_a_weak_attack_can_fail_an_explainer_and_never_pass_one(method):
    run = make_run(settings={"attack": {"method": method}})
    run = with_attacks(run, tried=0, swaps=[]) if method == "inherency" else run
    assert outcomes(run) == ("pass", "inconclusive")
    assert outcomes(run, "noise") == ("fail", "fail")


def test_a_pass_says_how_much_the_attack_reached():
    run = with_records(with_attacks(good_run(), swaps=[]), untested, lambda record: record.row < 5)
    covered, unmoved = summarise(run).judgements["good"]["stability"].caveats
    assert "35 of 40 documents" in covered
    assert "no attack was found within this budget" in unmoved


def test_a_users_own_attack_can_give_a_pass():
    assert outcomes(good_run(settings={"attack": {"method": "MyAttack"}})) == ("pass", "pass")


def test_without_an_attack_the_gate_stays_shut():
    summary = summarise(with_records(good_run(settings={"attack": {"method": "none"}}), untested))
    assert summary.judgements["good"]["stability"].obstacles == ["No attack was run."]
    assert not summary.passed


def test_texts_on_which_chance_would_pass_give_no_pass():
    judged = summarise(good_run(words=(3, 3))).judgements["good"]["stability"]
    assert judged.outcome == "inconclusive"
    assert "so short" in judged.obstacles[0]


def test_stability_is_judged_on_the_fresh_seeds_alone():
    assert outcomes(with_attacks(good_run(), rbo=0.1, paired_rbo=0.1, floor_rbo=0.1)) == ("pass", "pass")
    assert outcomes(with_attacks(good_run(), fresh_rbo=0.5, floor_rbo=0.5, rbo=1.0)) == ("pass", "fail")


@pytest.mark.parametrize(
    ("fields", "advice"),
    [({"floor_rbo": 0.5}, "more samples"), ({"occlusion_rbo": 0.5}, "the model may be"), ({}, "Read the swaps")],
)
def test_the_advice_names_the_likely_cause(fields, advice):
    assert advice in summarise(with_attacks(good_run(), fresh_rbo=0.4, **fields)).judgements["good"]["stability"].advice


def test_an_interval_across_the_threshold_suggests_enough_documents_to_settle_it():
    def run(documents):
        run = good_run(documents)
        run = with_info(run, data=changed(run.info.data, rows=5000))
        alternating = with_attacks(run, fresh_rbo=0.53, floor_rbo=1)
        return with_attacks(alternating, lambda record: record.row % 2, fresh_rbo=0.97)

    judged = summarise(run(40)).judgements["good"]["stability"]
    assert judged.outcome == "inconclusive"
    assert outcomes(run(int(judged.advice.split("About ")[1].split()[0]))) == ("pass", "pass")


def test_a_pass_names_the_slice_that_would_fail_alone():
    run = with_attacks(good_run(90), lambda record: record.group == "phone", fresh_rbo=0.6)
    judged = summarise(run).judgements["good"]["stability"]
    assert (judged.outcome, judged.caveats) == ("pass", ["It falls short on part of the data: group “phone”."])


def test_an_in_sample_score_is_marked():
    run = with_records(
        good_run(), lambda r: changed(r, faithfulness={"mask": changed(r.faithfulness["mask"], in_sample=True)})
    )
    assert "in-sample" in summarise(run).judgements["good"]["faithfulness"].caveats[0]
