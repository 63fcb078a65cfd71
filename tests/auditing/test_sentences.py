"""Sentences as units, on both axes, with models whose answers are known."""

import json
import random

import numpy as np
import pytest
from functions import NO_NETWORKS, Linear, words_of
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_text import LimeTextExplainer
from toys import tiny_checkpoint
from typer.testing import CliRunner

import auditkit
from auditkit.attack.perturb.edit import Edit
from auditkit.attack.perturb.variant import Variant
from auditkit.attack.verify import passages
from auditkit.cli import app
from auditkit.document import Document
from auditkit.explainers.registry import BUILT_IN

SENTENCES = [
    "Dr. Lee gave a wonderful talk.",
    "The story was\nabout a big house.",
    "Some parts are dull, and the movie drags!",
    "It has real warmth.",
    "We saw a strange man.",
    "The cast is good.",
]
TEXT = " ".join(SENTENCES)
ORDER = [SENTENCES[at] for at in (0, 5, 3, 1, 4, 2)]
WEIGHTS = {"wonderful": 1.0, "good": 0.7, "warmth": 0.45, "story": 0.2, "dull": -0.6}
SYNONYMS = {"movie": ["film"], "big": ["large", "huge"], "strange": ["odd"], "quick": ["rapid"], "small": ["little"]}
UNFAMILIAR = {word for words in SYNONYMS.values() for word in words}


def exact(weights):
    def explain(task):
        sums = [sum(weights.get(word, 0) for word in words_of(unit.text)) for unit in task.units]
        return np.array(sums) * (1 if task.target else -1)

    return explain


def startled(weights):
    def explain(task):
        return exact(weights)(task) + [9 * bool(UNFAMILIAR & set(words_of(unit.text))) for unit in task.units]

    return explain


@pytest.fixture
def audit(tmp_path):
    def audit(texts=(TEXT,), explainer="occlusion", model=None, settings=None, **options):
        (tmp_path / "synonyms.json").write_text(json.dumps(SYNONYMS))
        own = NO_NETWORKS | {"explain.unit": "sentence", "attack.synonyms": str(tmp_path / "synonyms.json")}
        own |= {"attack.rules": "paper", "lime.samples": 200, "evodropx.passes": 150, "ig.steps": 4} | (settings or {})
        out = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        model = model or Linear(WEIGHTS, -0.5)
        run = auditkit.audit(list(texts), model, explainer, settings=own, out=out, progress=False, **options)
        assert [record["reason"] for record in run.records if record["status"] != "ok"] == []
        return run

    return audit


def ranking(record):
    return [unit["text"] for unit in record["explanation"]]


@pytest.mark.parametrize(
    ("text", "language", "sentences"),
    [
        (TEXT, "en", SENTENCES),
        ("今天很好。明天不好!", "zh", ["今天很好。", "明天不好!"]),
        ("Am 3. Mai kam er.  Das ist z. B. gut. ", "de", ["Am 3. Mai kam er.", "Das ist z. B. gut."]),
        ("😡 Bad.\n\n\nNo full stop", "en", ["😡 Bad.", "No full stop"]),
        (("It rained and", "we left. So did he."), "en", ["It rained and", "we left.", "So did he."]),
    ],
)
def test_a_text_is_cut_into_sentences(text, language, sentences):
    assert Document.of(text).sentences(language).words == sentences


@given(st.text(st.sampled_from([*"aB .!?\n\r\"'(。好😡\u200bİ"])))
def test_sentences_hold_every_word_once(text):
    document = Document.of(text)
    assert [word for each in document.sentences().words for word in Document.of(each).words] == document.words


def test_an_edit_never_moves_a_word_into_another_sentence():
    original = Variant.editable(Document.of(("I do not go. He left. Fine.", "So be it.")).sentences())
    edits = [Edit(2, 8, "do not", "don't", "form"), Edit(11, 12, ".", "", "form")]
    assert original.with_all(edits).ranked.document.words == ["I don't go", "He left.", "Fine.", "So be it."]
    assert passages(original.with_all(edits)) == ("I do not go.", "I don't go")
    rewritten = Document.of(("I do not go. Fine. Very", "Well So be it."))
    ranked = Variant.between(original.document, rewritten, original.sentences).ranked
    assert (ranked.document.words, ranked.removed) == (["I do not go.", "Fine. Very", "Well So be it."], [1])


def test_the_explainers_of_a_function_find_the_true_order(audit):
    run = audit(explainer="lime,eli5,shap,occlusion,evodropx", attack="none")
    for record in run.records:
        found = ranking(record)
        assert found == ORDER or (record["explainer"] == "eli5" and found[::5] == ORDER[::5]), record["explainer"]
        assert len(record["faithfulness"]["delete"]["mif_curve"]) == 7 and record["bounds"]["exact"]


def test_the_eli5_package_gives_a_sentence_the_sum_of_its_words(audit):
    runs = (
        audit(explainer="eli5-stock", settings={"explain.unit": unit}, attack="none") for unit in ("word", "sentence")
    )
    words, sentences = (run.records[0]["explanation"] for run in runs)
    for unit in sentences:
        assert unit["weight"] == pytest.approx(
            sum(w["weight"] for w in words if unit["start"] <= w["start"] < unit["end"])
        )


def test_every_explainer_runs_on_a_network_and_on_pairs(audit, tmp_path):
    pair = (" ".join(SENTENCES[1:3]), " ".join(SENTENCES[3:5]))
    names = [name for name in BUILT_IN if "eli5" not in name and name != "self"]
    run = audit([pair], names, tiny_checkpoint(tmp_path / "model", "bert"), {"attack.max_probability_change": 1})
    for record in run.records:
        assert sorted(ranking(record)) == sorted(SENTENCES[1:5])
        assert sorted(record["attack"]["ranking_after"]) == sorted(each.casefold() for each in SENTENCES[1:5])


def test_a_pair_loses_whole_sentences_from_the_right_field(audit):
    model = Linear(WEIGHTS, -0.5)
    audit([(" ".join(SENTENCES[:3]), " ".join(SENTENCES[3:]))], "lime", model, attack="none")
    sampled = [pair for pair in model.seen if any(sentence in "".join(pair) for sentence in SENTENCES)]
    assert len(set(sampled)) == 63
    assert not any(SENTENCES[3] in first or SENTENCES[2] in second for first, second in sampled)


def test_attributions_in_any_form_are_summed_by_sentence(audit):
    words, sums = Document.of(TEXT).words, [1.0, 0.2, -0.6, 0.45, 0.0, 0.7]
    forms = {
        "sentences": sums,
        "named": dict(zip(SENTENCES, sums, strict=True)),
        "units": [WEIGHTS.get(word, 0) for word in words],
        "chunks": [WEIGHTS.get(chunk.strip(".,"), 0) for chunk in TEXT.split()],
        "bag": WEIGHTS,
        "tokens": [(word, WEIGHTS.get(word, 0)) for word in words],
    }
    marked = {"start": TEXT.index("wonderful"), "end": TEXT.index(" talk")}
    run = audit([{"text": TEXT, "rationale": [marked], **forms}], [f"column:{name}" for name in forms])
    for record in run.records:
        assert {unit["text"]: unit["weight"] for unit in record["explanation"]} == pytest.approx(forms["named"])
        assert record["plausibility"] == {"auprc": 1, "f1": 1, "iou": 1}


def test_a_sentence_that_is_cut_keeps_the_weights_of_the_words_that_are_left(audit, tmp_path):
    row = {"text": "a a a! A a a a a a a a a", "words": [1] * 12, "sentences": [3, 9]}
    model = tiny_checkpoint(tmp_path / "model", "bert")
    for record in audit([row], "column:words,column:sentences", model, {"model.max_tokens": 8}).records:
        assert [(unit["text"], unit["weight"]) for unit in record["explanation"]] == [("a a a!", 3), ("A a", 2)]


@pytest.mark.parametrize(
    "settings",
    [{}, {"attack.method": "greedy"}, {"attack.rankings": "paper"}],
    ids=str,
)
def test_the_attack_edits_words_and_compares_sentences(audit, settings):
    def costly(task):
        task.predict([str(number) for number in range(100)])
        return startled(WEIGHTS)(task)

    settings = settings | {"attack.edits": "synonyms,form"}
    run = audit(explainer={"exact": exact(WEIGHTS), "startled": startled(WEIGHTS), "costly": costly}, settings=settings)
    steady, *shaken = (record["attack"] for record in run.records)
    assert steady["tried"] >= 3 and steady["fresh_rbo"] == 1 and not steady["swaps"]
    for attack in shaken:
        assert attack["fresh_rbo"] < 0.7 and {swap["substitute"] for swap in attack["swaps"]} <= UNFAMILIAR
        assert attack["k"] == 2 and set(attack["ranking_after"]) <= {each.casefold() for each in SENTENCES}


def test_a_word_sampler_with_a_fixed_seed_is_found_out(audit):
    def fixed(task):
        explainer = LimeTextExplainer(random_state=0)
        return explainer.explain_instance(task.text, task.predict, num_samples=60, num_features=50).as_list()

    assert audit(explainer=fixed).records[0]["attack"]["fixed_draws"]


def documents(count, sentences):
    """Each sentence has one word with a weight, and two that can be swapped."""
    generator, weights = random.Random(0), {f"w{at}": 0.5 * 0.8**at for at in range(sentences)}
    shapes = ["We saw {} in a big movie.", "It has {} and a quick, strange end.", "One small movie had {}."]
    orders = (generator.sample(list(weights), sentences) for _ in range(count))
    return [" ".join(generator.choice(shapes).format(word) for word in order) for order in orders], weights


def test_only_the_runners_up_of_a_long_text_are_edited(audit):
    texts, weights = documents(1, 40)
    settings = {"attack.sentence_words": 12, "faithfulness.ceiling_passes": 8}
    (record,) = audit(texts, startled(weights), Linear(weights, -1), settings).records
    runners_up = record["explanation"][5:7]
    assert record["attack"]["swaps"] and record["attack"]["tried"] <= 6
    for swap in record["attack"]["swaps"]:
        assert any(unit["start"] <= swap["start"] < unit["end"] for unit in runners_up)


def test_the_verdict_tells_good_from_bad_and_speaks_of_sentences(audit):
    texts, weights = documents(30, 6)

    explainers = {"exact": exact(weights), "startled": startled(weights), "random": "random"}
    run = audit(
        texts,
        explainers,
        Linear(weights, -0.5),
        {"attack.edits": "synonyms", "verdict.stability": 0.65, "select.classes": "1"},
    )
    assert run.verdicts["exact"] == {"faithfulness": "pass", "stability": "pass"}
    assert run.verdicts["random"] == {"faithfulness": "fail", "stability": "fail"}
    assert run.verdicts["startled"]["stability"] == "fail"
    summary = json.dumps(run.summary)
    assert "The sentences that it ranks highest" in summary


def test_texts_of_one_sentence_are_sent_back_to_words(audit):
    run = audit(SENTENCES)
    assert run.verdicts["occlusion"] == {"faithfulness": "inconclusive", "stability": "inconclusive"}
    assert json.dumps(run.summary).count("--set explain.unit=word") >= 2


def test_a_redacted_run_holds_no_sentence(audit):
    run = audit(explainer=startled(WEIGHTS), settings={"redact": True})
    assert run.records[0]["attack"]["swaps"]
    for path in run.folder.glob("[!.]*"):
        assert not any(word in path.read_text() for word in ("wonderful", "warmth", "drags"))


def test_explain_lists_a_sentence_a_line(tmp_path):
    (tmp_path / "model.py").write_text("from functions import Linear\npredict = Linear()\n")
    arguments = ["explain", TEXT, "--model", f"{tmp_path}/model.py:predict", "--explainer", "occlusion"]
    output = CliRunner().invoke(app, [*arguments, "--set", "explain.unit=sentence"]).output
    assert output.split("For 1:\n")[1].splitlines()[0].endswith(SENTENCES[0])
