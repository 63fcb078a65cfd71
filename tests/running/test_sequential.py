"""Runs that stop once their outcomes are settled."""

import json

import pytest
from networks import build, save
from synthetic_runs import Quality, changed, lost, make_run, untested, with_attacks, with_info, with_records
from zoo import World, backwards, class_one, exact, noisy, shaky, ten_idle_first, zeros

import auditkit
from auditkit.errors import InputError
from auditkit.records.folder import RunData
from auditkit.report.closing import interval_lines
from auditkit.running.sequence import without_axes
from auditkit.settings.resolve import resolve
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case
from auditkit.verdict.judgement import judge
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.stopping import early_stop, noise_will_do

SEQUENTIAL = {"verdict.until_settled": True, "attack.fresh_seeds": 1}
DECLARED = {"until_settled": True, "min_documents": 15, "rules": 2}
COSTS = ("passes", "tokens", "seconds")


def world(documents=70):
    """Its model is confident enough for faithfulness to settle within these documents."""
    return World(documents=documents, scale=25)


def results(run):
    return [{key: value for key, value in record.items() if key not in COSTS} for record in run.records]


def stops(run, name):
    return {
        axis: each["stop"] and (each["stop"]["reason"], each["stop"]["documents"]) for axis, each in judged(run, name)
    }


def judged(run, name):
    return run.summary["judgements"][name].items()


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequential")
    return world().audit(folder, [exact, zeros, ten_idle_first], attack="xaifooler", settings=SEQUENTIAL)


def test_each_explainer_and_axis_stops_by_itself(settled):
    assert settled.verdicts["exact"] == {"faithfulness": "pass", "stability": "pass"}
    assert settled.verdicts["zeros"] == {"faithfulness": "fail", "stability": "fail"}
    assert settled.verdicts["ten_idle_first"]["faithfulness"] == "fail"
    assert all(reason == "settled" and 15 <= documents < 40 for reason, documents in stops(settled, "exact").values())
    assert 6 <= stops(settled, "zeros")["stability"][1] < 10
    for name in settled.verdicts:
        own, ends = [each for each in settled.records if each["explainer"] == name], stops(settled, name)
        assert len(own) == max(documents for _, documents in ends.values())
        assert sum(bool(each["faithfulness"]) for each in own) == ends["faithfulness"][1]
        assert (
            sum(each["passes"]["verify"] > 0 or each["floor_rbo"] is not None for each in own) == ends["stability"][1]
        )


def test_the_documents_come_in_random_order_and_the_report_says_why_it_stopped(settled):
    rows = [each["row"] for each in settled.records if each["explainer"] == "exact"]
    assert rows != sorted(rows) and "Up to all 70 rows" in settled.summary["data"]["description"]
    assert "since its outcome was settled" in settled.report.read_text("utf-8")


def test_workers_and_resumes_give_the_same_records(tmp_path):
    own, explainers = world(), [exact, noisy, backwards]
    settings = SEQUENTIAL | {"verdict.stability": 0.6}
    whole = own.audit(tmp_path / "whole", explainers, attack="inherency", settings=settings)
    assert stops(whole, "exact")["stability"] == ("blocked", 30)
    shared = own.audit(tmp_path / "workers", explainers, attack="inherency", settings=settings | {"run.workers": 2})
    own.audit(tmp_path / "resumed", [noisy], attack="inherency", settings=settings | {"select.limit": 4})
    part = own.audit(tmp_path / "resumed", explainers, attack="inherency", settings=settings | {"run.time": 1e-3})
    assert stops(part, "exact")["faithfulness"] == ("unfinished", 1)
    assert dict(judged(part, "exact"))["faithfulness"]["advice"] == "Run the audit to its end."
    resumed = own.audit(tmp_path / "resumed", explainers, attack="inherency", settings=settings)
    again = own.audit(tmp_path / "resumed", explainers, attack="inherency", settings=settings)
    assert results(shared) == results(whole) == results(resumed) and again.records == resumed.records


def test_a_failed_document_is_retried_and_leaves_the_records_of_an_unbroken_run(tmp_path):
    own, calls = world(), []

    def flaky(task):
        calls.append(task.text)
        if len(calls) == 3:
            raise RuntimeError("once")
        return -exact(task)

    broken = own.audit(tmp_path / "broken", [flaky], settings=SEQUENTIAL | {"redact": True})
    assert [each["status"] for each in broken.records].count("error") == 1
    mended, whole = (
        own.audit(tmp_path / name, [flaky], settings=SEQUENTIAL | {"redact": True}) for name in ["broken", "whole"]
    )
    assert results(mended) == results(whole) and len(whole.records) == 6


def test_a_pass_waits_for_the_users_fewest_documents(tmp_path):
    run = world().audit(tmp_path, [exact], settings=SEQUENTIAL | {"verdict.min_documents": 45})
    assert stops(run, "exact") == {"faithfulness": ("settled", 45), "stability": None}


def test_a_run_says_that_it_stopped_at_its_cap_and_its_advice_settles_it(tmp_path):
    own = world()
    capped = own.audit(tmp_path, [exact], settings=SEQUENTIAL | {"select.limit": 12})
    judgement = dict(judged(capped, "exact"))["faithfulness"]
    assert judgement["outcome"] == "inconclusive" and "its cap of 12 documents" in judgement["stop"]["sentence"]
    assert "--until-settled" in judgement["advice"]
    assert (
        own.audit(tmp_path, [exact], settings=SEQUENTIAL | judgement["settings"]).verdicts["exact"]["faithfulness"]
        == "pass"
    )


def test_a_model_that_words_move_little_is_advised_a_fixed_run_which_settles_it(tmp_path):
    own = World(documents=60)
    judgement = dict(judged(own.audit(tmp_path / "first", [exact], settings=SEQUENTIAL), "exact"))["faithfulness"]
    assert judgement["outcome"] == "inconclusive" and "Words move this model little" in judgement["advice"]
    advised = own.audit(tmp_path / "advised", [exact], settings=SEQUENTIAL | judgement["settings"])
    assert advised.verdicts["exact"]["faithfulness"] == "pass"


@pytest.mark.parametrize(("limit", "room"), [(50, "the cap of 50."), (90, "the 70 that the data offers.")])
def test_a_figure_on_its_threshold_gives_up_early_and_names_what_limits_it(tmp_path, limit, room):
    settings = SEQUENTIAL | {"verdict.faithfulness": 0.995, "select.limit": limit}
    run = world().audit(tmp_path, [exact], settings=settings)
    assert stops(run, "exact")["faithfulness"] == ("too_close", 30)
    assert dict(judged(run, "exact"))["faithfulness"]["stop"]["sentence"].endswith(room)


def test_quick_gives_up_attacking_sooner_at_its_own_cap():
    def stop(limit, rbo):
        declared = {
            "preset": "quick",
            "select": {"limit": limit},
            "verdict": {"until_settled": True, "min_documents": 15},
        }
        run = make_run(15, {"mine": Quality(0.2, rbo, 0.1)}, settings=declared)
        run = with_info(run, data=changed(run.info.data, chosen=limit))
        return early_stop(Case(ScoredRun(run), "mine", AXES["stability"]))

    assert [stop(60, 0.68), stop(100, 0.68), stop(60, 0.84)] == ["too_close", None, None]


def test_it_gives_up_sooner_where_the_texts_clearly_offer_too_few_edits():
    def stop(poor, rbo=0.9):
        run = make_run(15, {"mine": Quality(0.2, rbo)}, settings={"verdict": DECLARED})
        run = with_attacks(with_attacks(run, tried=9), lambda record: record.row < poor, tried=2)
        run = with_info(run, data=changed(run.info.data, chosen=100))
        return early_stop(Case(ScoredRun(run), "mine", AXES["stability"]))

    # By chance, 12 of 15 or more come up in 1.8% of the draws, and 11 in 5.9%. A weak attack can still give a fail.
    assert [stop(12), stop(11), stop(15, rbo=0.6)] == ["blocked", None, None]


def stability_case(run, cap=100):
    return Case(ScoredRun(with_info(run, data=changed(run.info.data, chosen=cap))), "mine", AXES["stability"])


@pytest.mark.parametrize("fault", [lost, lambda record: changed(record, attack=changed(record.attack, skipped=1))])
def test_after_a_skip_a_pass_waits_until_skips_are_clearly_rare_or_the_cap_is_reached(fault):
    def standing(documents, faults, cap=100):
        run = with_attacks(make_run(documents, {"mine": Quality(0.2, 0.95)}, settings={"verdict": DECLARED}), tried=9)
        judgement = judge(stability_case(with_records(run, fault, lambda record: record.row < faults), cap))
        return judgement.outcome, judgement.stop.reason

    # Were a tenth skipped, at most one skip would come up in 5.2% of the draws of 45, and in 4.8% of those of 46.
    assert standing(45, 1) == ("inconclusive", "unfinished")
    assert standing(25, 0) == standing(46, 1) == standing(25, 1, cap=25) == ("pass", "settled")


def test_an_explainer_of_one_class_cannot_pass_before_a_rare_class_is_judged(tmp_path):
    own = World(documents=200, scale=25)
    rare = [text for text in own.texts if own([text])[0, 0] > 0.5]
    texts = [text for text in own.texts if text not in rare][:57] + rare[:3]
    run = own.audit(tmp_path, [class_one], texts=texts, settings=SEQUENTIAL)
    rare_draws = [at for at, record in enumerate(run.records) if record["target"] == 0]
    assert rare_draws[0] < 15 and rare_draws[2] > 45
    assert dict(judged(run, "class_one"))["faithfulness"]["cause"] == "wrong_class"


def test_a_fail_waits_for_six_real_attacks_but_not_for_ever():
    def stop(documents, attacked):
        run = make_run(documents, {"mine": Quality(0.2, 0.1, 0.02)}, settings={"verdict": DECLARED})
        run = with_records(run, lambda record: changed(record, floor_rbo=0.1))
        case = stability_case(with_records(run, untested, lambda record: record.row >= attacked))
        assert judge(case).outcome == "fail"
        return early_stop(case)

    assert [stop(8, 6), stop(8, 5), stop(14, 0), stop(15, 0)] == ["settled", None, None, "settled"]


def test_fewer_required_documents_do_not_make_it_give_up_sooner():
    declared = {"preset": "quick", "select": {"limit": 60}, "verdict": DECLARED | {"min_documents": 3}}
    runs = (make_run(documents, {"mine": Quality(0.2, 0.68, 0.1)}, settings=declared) for documents in (4, 14, 15))
    assert [early_stop(stability_case(with_attacks(run, tried=9), 60)) for run in runs] == [None, None, "too_close"]


def test_a_regressors_scale_does_not_break_the_bounds(tmp_path):
    own = world(40)

    def model(texts):
        return [1000 * sum(own.weights.get(word, 0) for word in text.split()) for text in texts]

    run = own.audit(tmp_path, ["occlusion"], model=model, settings=SEQUENTIAL | {"model.output": "regression"})
    share = run.summary["explainers"]["occlusion"]["faithfulness"]
    assert -1 <= share["low"] < share["mean"] <= share["high"] <= 1


@pytest.mark.parametrize(
    ("choices", "sampled", "expected"),
    [
        ({}, True, (True, 60, 15)),
        ({"verdict.min_documents": 40}, True, (True, 60, 40)),
        ({"select.limit": 9}, True, (False, 9, 30)),
        ({"verdict.until_settled": "false"}, True, (False, 6, 30)),
        ({"preset": "standard"}, True, (False, 50, 30)),
        ({"preset": "paper"}, True, (False, 100, 30)),
        ({}, False, (False, None, 30)),
        ({"verdict.until_settled": "true"}, False, (True, None, 15)),
        ({"preset": "standard", "verdict.until_settled": True, "select.limit": 20}, True, (True, 20, 15)),
    ],
)
def test_it_is_the_default_only_where_quick_draws_the_sample(choices, sampled, expected):
    settings = resolve(choices, sampled=sampled)
    assert (settings.verdict.until_settled, settings.select.limit, settings.verdict.min_documents) == expected


def test_it_refuses_the_datas_own_order():
    with pytest.raises(InputError, match="random order"):
        resolve({"verdict.until_settled": True, "select.shuffle": False})


def test_a_quick_run_from_before_the_default_resumes_as_a_fixed_one(tmp_path):
    own = world(20)
    (tmp_path / "imdb").mkdir()
    (tmp_path / "imdb" / "test.csv").write_text("\n".join(["text", *own.texts]))
    options = {"data_dir": tmp_path, "attack": "none", "out": tmp_path / "run", "progress": False}
    first = auditkit.audit("imdb", own, exact, until_settled=False, **options)
    info = json.loads((first.folder / "run.json").read_text())
    del info["settings"]["verdict"]["until_settled"]
    (first.folder / "run.json").write_text(json.dumps(info))
    assert auditkit.audit("imdb", own, exact, **options).records == first.records and len(first.records) == 6


def test_progress_shows_each_interval_beside_its_threshold(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("auditkit.running.progress._LOG_SECONDS", 0)
    own = world(10)
    auditkit.audit(own.texts, own, backwards, attack="none", until_settled=True, out=tmp_path)
    said = capsys.readouterr().err
    assert "cannot end in a pass: that needs 15 documents" in said
    lines = [line for line in said.splitlines() if line.startswith("backwards, faithfulness")]
    assert len(lines) == 6 and lines[-1].endswith("against 50% after 6 documents: fail")


def test_noise_that_is_set_to_fail_an_explainer_ends_the_attack_and_is_measured_on(tmp_path):
    own, settings = world(), SEQUENTIAL | {"verdict.stability": 0.8}
    run = own.audit(tmp_path / "one", [shaky], attack="xaifooler", settings=settings)
    stability = dict(judged(run, "shaky"))["stability"]
    spared = [each for each in run.records if each["attack_reason_code"] == "noise_only"]
    attacked = stability["stop"]["documents"] - len(spared)
    assert (stability["outcome"], stability["cause"], stability["stop"]["reason"]) == ("fail", "noise", "settled")
    assert 6 <= attacked < len(spared) and stability["rules"]["noise"]["estimate"]["n"] == attacked + len(spared)
    assert all(each["passes"]["attack"] == 0 and each["floor_rbo"] is not None for each in spared)
    assert any(f"The attack ended after {attacked} documents" in each for each in stability["obstacles"])
    assert "There was nothing to try" not in run.report.read_text("utf-8") and len(stability["obstacles"]) == 2
    shared = own.audit(tmp_path / "two", [shaky], attack="xaifooler", settings=settings | {"run.workers": 2})
    assert results(shared) == results(run)


def test_the_attack_goes_on_where_it_is_about_to_fail_the_explainer_itself():
    def is_spared(fresh, noise):
        declared = {
            "verdict": {"until_settled": True, "rules": 2},
            "attack": {"method": "xaifooler", "noise_check": "full"},
        }
        run = make_run(6, {"mine": Quality(0.2, fresh, 0.02)}, settings=declared)
        records = [changed(each, floor_rbo=noise) for each in run.records]
        run = with_info(RunData(run.info, records), data=changed(run.info.data, chosen=60))
        return noise_will_do(Case(ScoredRun(run), "mine", AXES["stability"]))

    assert [is_spared(0.6, 0.6), is_spared(0.45, 0.6), is_spared(0.6, 0.69)] == [True, False, False]


@pytest.mark.parametrize(("named", "expected"), [(None, 10), ("zero,mask", 12)])
def test_the_corruptions_that_are_not_judged_end_early_unless_they_are_named(tmp_path, named, expected):
    save(tmp_path / "model", *build())
    texts = [f"the film was {'very ' * length}good" for length in range(12)]
    settings = {"faithfulness.corruptions": named, "faithfulness.ceiling_passes": 8, "verdict.min_response": 1}
    run = auditkit.audit(
        texts,
        tmp_path / "model",
        "occlusion",
        attack="none",
        until_settled=True,
        settings=settings,
        out=tmp_path / "run",
    )
    measured = [name for record in run.records for name in record["faithfulness"]]
    assert (measured.count("mask"), measured.count("zero")) == (12, expected)
    assert ("cover only its first documents" in run.report.read_text("utf-8")) == (named is None)


def test_noise_that_comes_to_lie_on_the_threshold_ends_the_test_with_advice_on_samples():
    declared = {
        "verdict": {"until_settled": True, "rules": 2},
        "attack": {"method": "xaifooler", "noise_check": "full"},
    }
    run = make_run(30, {"lime": Quality(0.2, 0.6, 0.02)}, settings=declared)
    records = [changed(each, floor_rbo=0.69) for each in run.records]
    records[6:] = [without_axes(each, ["attack"]) for each in records[6:]]
    run = with_info(RunData(run.info, records), data=changed(run.info.data, chosen=60))
    judgement = judge(Case(ScoredRun(run), "lime", AXES["stability"]))
    assert (judgement.outcome, judgement.stop.reason, judgement.cause) == ("inconclusive", "too_close", "noise")
    assert [each[:34] for each in judgement.obstacles] == ["The attack ended after 6 documents"]
    (line,) = interval_lines([Case(ScoredRun(run), "lime", AXES["stability"])])
    assert line.plain.startswith("lime, stability: its own noise, 0.69 (")
