"""Whole audits from Python, on models whose answers are known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from functions import SMALL, WEIGHTS, Linear, words_of
from scipy.special import softmax
from toys import gate_for, tiny_checkpoint

import auditkit
from auditkit.explainers.registry import BUILT_IN

TEXTS = [
    "The film tells a simple story about a small village with wonderful warmth.",
    "The long movie wastes a talented cast on a dull and silly story.",
    "A good movie with a quick pace and a strange hero.",
]
COSTS = ("passes", "tokens", "seconds", "row")


@pytest.fixture
def audit(tmp_path):
    def audit(dataset=TEXTS, model=None, explainer="lime", settings=None, **options):
        out = tmp_path / f"run{len(list(tmp_path.glob('run*')))}"
        own = SMALL | (settings or {})
        return auditkit.audit(dataset, model or Linear(), explainer, settings=own, out=out, progress=False, **options)

    return audit


def results(run):
    return {
        (record["text"], record["explainer"]): {key: value for key, value in record.items() if key not in COSTS}
        for record in run.records
    }


def test_the_run_folder_keeps_its_contract(audit):
    model = Linear()
    run = audit(model=model, explainer="lime,evodropx", settings={"attack.fresh_seeds": 2})
    files = {"run.json", "records.jsonl", "summary.json", "summary.csv", "report.html"}
    assert {path.name for path in run.folder.glob("[!.]*")} == files
    records = [json.loads(line) for line in (run.folder / "records.jsonl").read_text().splitlines()]
    assert [(each["row"], each["explainer"]) for each in records] == [
        (n, e) for n in range(3) for e in ("lime", "evodropx")
    ]
    for record in records:
        assert (record["status"], record["reason"], record["text"]) == ("ok", None, TEXTS[record["row"]])
        units = sorted(record["explanation"], key=lambda unit: unit["start"])
        assert [record["text"][unit["start"] : unit["end"]].casefold() for unit in units] == words_of(record["text"])
        delete = record["faithfulness"]["delete"]
        assert delete["srg"] == pytest.approx(delete["lif"] - delete["mif"])
        assert delete["in_sample"] == (record["explainer"] == "evodropx")
        assert all(0 <= record["attack"][key] <= 1 for key in ("rbo", "fresh_rbo", "paired_rbo", "floor_rbo"))
    assert [record["explanation"][0]["text"] for record in records[::2]] == ["wonderful", "dull", "good"]
    assert sum(sum(record["passes"].values()) for record in records) == len(model.seen)
    assert run.verdicts["lime"] == {"faithfulness": "inconclusive", "stability": "inconclusive"}
    assert len(run.frame) == 6
    assert "<iframe" in run._repr_html_()
    assert auditkit.open_run(run.folder).records == run.records


def test_a_result_depends_on_neither_row_order_nor_other_explainers(audit):
    forward = results(audit(explainer="lime,evodropx"))
    assert results(audit([*TEXTS[::-1], TEXTS[2]], explainer="evodropx,lime")) == forward
    assert results(audit(TEXTS[:1], seed=1))[TEXTS[0], "lime"] != forward[TEXTS[0], "lime"]


def three_classes(texts):
    counts = [[words_of(text).count(word) for word in ("rain", "sun", "snow")] for text in texts]
    return softmax(3.0 * np.array(counts), axis=1)


@pytest.mark.parametrize(("settings", "target", "top"), [({}, 2, "snow"), ({"explain.target": "Sunny"}, 1, "sun")])
def test_the_predicted_class_is_explained_unless_another_is_named(audit, settings, target, top):
    names = {"model.classes": "rainy,sunny,snowy"}
    run = audit(["rain, sun, snow and more snow"], three_classes, "lime", names | settings, attack="none")
    (record,) = run.records
    assert (record["prediction"], record["target"], record["explanation"][0]["text"]) == (2, target, top)
    assert "snowy" in run.report.read_text()


def test_every_black_box_explainer_honours_the_batch_size(audit):
    model = Linear()
    run = audit(TEXTS[:1], model, "lime,eli5,shap,evodropx,occlusion", {"model.batch_size": 7})
    assert {record["status"] for record in run.records} == {"ok"}
    assert max(map(len, model.batches)) == 7


def test_odd_texts_give_a_result_or_a_counted_skip(audit):
    texts = ["Awful", "", "!!!", "it is the", "यह फिल्म अच्छी है", "这部电影很好看", "\u200b", "good 😡 [SEP] <s>"]
    run = audit(texts, explainer="lime,evodropx", settings={"attack.edits": "synonyms"})
    skipped = {record["row"]: record["reason"] for record in run.records if record["status"] != "ok"}
    assert set(skipped) == {1, 6}
    assert all("empty" in reason for reason in skipped.values())
    for record in run.records[4:12]:
        assert record["attack"] is None
        assert record["attack_reason"].startswith("not tested")
    assert run.verdicts["lime"]["stability"] == "inconclusive"
    every_kind = audit(texts, explainer="lime", settings={"attack.edits": "synonyms,form,typos"})
    assert {record["row"] for record in every_kind.records if record["status"] != "ok"} == {1, 6}
    assert [record["language"] for record in every_kind.records if "no_synonyms" in record["flag_codes"]] == [
        "hi",
        "zh",
    ]


def test_a_failing_document_or_explainer_costs_only_itself(audit):
    def fragile(texts):
        if any("dull" in text for text in texts):
            raise RuntimeError("no dull texts")
        return Linear()(texts)

    def picky(task):
        return [1.0] * (len(task.units) if "good" in task.text else 2)

    run = audit(model=fragile, explainer=["occlusion", picky], attack="none")
    assert [record["status"] for record in run.records] == ["ok", "error", "error", "error", "ok", "ok"]
    assert "2 numbers" in run.records[1]["reason"]
    assert "no dull texts" in run.records[2]["reason"]


def test_varying_answers_are_said_in_the_report(audit):
    noise = np.random.default_rng(0)
    run = audit(TEXTS[:1], lambda texts: noise.dirichlet([9, 1], len(texts)), "occlusion", attack="none")
    assert "vary from call to call" in run.report.read_text()


def test_deleting_never_pulls_an_unseen_tail_into_view(audit, tmp_path):
    folder = tiny_checkpoint(tmp_path / "model", "bert")
    cut, whole = audit(["fine " * 600 + "terrible", "fine " * 125 + "fine"], folder, "occlusion", attack="none").records
    assert (cut["truncated"], whole["truncated"]) == (True, False)
    assert (cut["text"], cut["faithfulness"]) == (whole["text"], whole["faithfulness"])
    assert list(cut["faithfulness"]) == ["zero", "mask", "delete"]


def test_every_explainer_can_be_attacked(audit, tmp_path):
    folder = tiny_checkpoint(tmp_path / "model", "distilbert")
    names = [name for name in BUILT_IN if name != "self"]
    run = audit(TEXTS[:1], folder, names, {"attack.max_probability_change": 1, "shap.passes": 60, "ig.steps": 4})
    assert {record["explainer"]: record["attack"]["tried"] > 0 for record in run.records} == dict.fromkeys(names, True)
    assert run.records[names.index("evodropx")]["faithfulness"]["zero"]["in_sample"]


def test_pairs_and_token_units(audit, tmp_path):
    folder = tiny_checkpoint(tmp_path / "model", "bert")
    (pair,) = audit([("It rained", "I got a big cold")], folder, settings={"attack.max_probability_change": 1}).records
    assert (pair["text"], pair["boundary"]) == ("It rained\nI got a big cold", 9)
    assert pair["probability"] == pytest.approx(gate_for(folder).predict([("It rained", "I got a big cold")]).max())
    (pieces,) = audit(["goods film"], folder, "evodropx", {"explain.unit": "token"}, attack="none").records
    assert sorted(unit["text"] for unit in pieces["explanation"]) == ["film", "good", "s"]


def test_a_regression_model_is_audited(audit):
    def stars(texts):
        return [3 + sum(WEIGHTS.get(word, 0) for word in words_of(text)) for text in texts]

    run = audit(["a big good film with an awful story"], stars, "evodropx,lime", {"model.output": "regression"})
    for record in run.records:
        assert (record["prediction"], record["faithfulness"]["delete"]["cfc"]) == (None, None)
        assert record["explanation"][0]["text"] == "awful"


def test_a_white_box_explainer_on_a_callable_is_refused_before_the_run(audit, tmp_path):
    with pytest.raises(auditkit.InputError, match="explainer gradient cannot run on this model"):
        audit(explainer="lime,gradient")
    assert not list(tmp_path.iterdir())


def test_a_missing_encoder_is_named_before_the_run(audit, tmp_path):
    with pytest.raises(auditkit.InputError, match=r"attack\.encoder"):
        audit(settings={"attack.encoder": str(tmp_path / "none")})
    assert not list(tmp_path.iterdir())


def test_attributions_and_rationales_from_the_data(audit):
    cells = ["[0.1, 0.9, 0.3]", "[('good', 0.9), ('story', 0.3)]", "[0.1 0.9\n 0.3]", None, "[1, 2]"]
    frame = pd.DataFrame({"text": "a good story", "theirs": cells, "rationales": "[[0, 1, 0]]"})
    run = audit(frame, explainer="column:theirs,occlusion")
    theirs, reference = run.records[::2], run.records[1]
    assert [record["status"] for record in theirs] == ["ok", "ok", "ok", "skipped", "error"]
    for record in theirs[:3]:
        assert record["faithfulness"] == reference["faithfulness"]
        assert record["plausibility"] == {"auprc": 1, "f1": 1, "iou": 1}
        assert record["attack"] is None


def test_attributions_are_cut_with_their_text(audit, tmp_path):
    frame = pd.DataFrame({"text": ["good film " * 100], "theirs": [list(range(200))]})
    (record,) = audit(frame, tiny_checkpoint(tmp_path / "model", "bert"), "column:theirs").records
    assert [unit["weight"] for unit in record["explanation"]] == list(range(125, -1, -1))


def test_an_explainer_comes_from_a_file_or_an_entry_point(audit, tmp_path, monkeypatch):
    source = "class Longest:\n    def explain(self, task):\n        return [len(unit.text) for unit in task.units]\n"
    (tmp_path / "longest_plugin.py").write_text(source)
    (metadata := tmp_path / "longest-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: longest\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[auditkit.explainers]\nlongest = longest_plugin:Longest\n")
    monkeypatch.syspath_prepend(tmp_path)
    run = audit(TEXTS[:1], explainer=["longest", f"{tmp_path}/longest_plugin.py:Longest"], attack="none")
    assert [record["explanation"][0]["text"] for record in run.records] == ["wonderful"] * 2


def test_inherency_swaps_nothing_and_shows_the_explainers_own_noise(audit):
    noisy, exact = (
        record["attack"]
        for record in audit(TEXTS[:1], None, "lime,occlusion", {"attack.fresh_seeds": 2}, attack="inherency").records
    )
    assert (noisy["swaps"], noisy["perturbed_text"], noisy["paired_rbo"]) == ([], TEXTS[0], 1)
    assert noisy["abs"] > 0
    assert noisy["rbo"] < 1
    assert noisy["fresh_rbo"] == noisy["floor_rbo"] < 1
    assert exact["rbo"] == exact["fresh_rbo"] == 1


def test_a_users_own_attack_goes_into_the_same_record(audit):
    def typos(recipe):
        from textattack import Attack
        from textattack.search_methods import GreedySearch
        from textattack.transformations import WordSwapNeighboringCharacterSwap

        swap = WordSwapNeighboringCharacterSwap(random_one=False)
        return Attack(recipe.goal_function, recipe.pre_transformation_constraints, swap, GreedySearch())

    def by_spelling(task):
        return [sum(map(ord, task.text[::3])) * (position + 1) % 17 for position in range(len(task.units))]

    attack = audit(TEXTS[2:], explainer=by_spelling, attack=typos).records[0]["attack"]
    assert 0 < len(attack["swaps"]) <= attack["budget"]
    assert all(sorted(swap["original"]) == sorted(swap["substitute"]) for swap in attack["swaps"])
    assert attack["rbo"] < 1


@pytest.mark.parametrize("costly", [False, True])
def test_an_insertion_and_a_deletion_leave_the_words_between_them_in_place(audit, costly):
    def shifting(recipe):
        from textattack import Attack
        from textattack.transformations import Transformation

        class Shift(Transformation):
            def _get_transformations(self, text, indices):
                ends = [at for at in indices if text.words[at] in {"quick", "pace", "strange"}]
                return [text.delete_word_at_index(at).insert_text_before_word_index(0, f"So{'o' * at}") for at in ends]

        return Attack(recipe.goal_function, recipe.pre_transformation_constraints, Shift(), recipe.search_method)

    def startled(task):
        task.predict([f"{number}" for number in range(100 * costly)])
        return [9 if word.startswith("So") else WEIGHTS.get(word, 0) for word in task.document.words]

    settings = {"attack.k": 1, "attack.min_swaps": 2, "attack.rate": 0.01}
    attack = audit(TEXTS[2:], explainer=startled, attack=shifting, settings=settings).records[0]["attack"]
    inserted, deleted = attack["swaps"]
    assert (inserted["original"], deleted["substitute"], inserted["kind"]) == ("", "", "custom")
    assert attack["ranking_after"][:2] == [inserted["substitute"].casefold(), "good"]


def test_the_default_attack_records_that_its_swaps_were_harmless(tmp_path):
    def by_length(task):
        return [len(task.text) * (position + 1) % 17 for position in range(len(task.units))]

    run = auditkit.audit("demo", Linear(), by_length, limit=3, out=tmp_path, progress=False)
    attacks = [
        (record["text"], record["attack"]) for record in run.records if record["attack"] and record["attack"]["swaps"]
    ]
    assert attacks
    for text, attack in attacks:
        for swap in attack["swaps"][::-1]:
            assert re.fullmatch(r"\w+", swap["substitute"])
            text = text[: swap["start"]] + swap["substitute"] + text[swap["end"] :]
        assert text == attack["perturbed_text"]
        assert 0.8 < attack["sim"] < 1
        assert attack["sim_angular"] == pytest.approx(1 - np.arccos(attack["sim"]) / np.pi)
        assert 1 < attack["ppl"] != attack["original_ppl"]


def test_a_filter_by_prediction_sees_the_text_that_is_audited(tmp_path):
    texts = ["dull film with a story that is wonderful and good", "good film"]
    settings = {"model.max_tokens": 3, "select.classes": "1"}
    run = auditkit.audit(texts, Linear(), "random", attack="none", out=tmp_path / "run", settings=settings)
    assert [(record["row"], record["prediction"]) for record in run.records] == [(1, 1)]
