import json
import pickle
import zlib
from collections import OrderedDict

import numpy as np
import pytest
from functions import NO_NETWORKS, Linear, words_of
from toys import tiny_checkpoint

from auditkit.attack import XAIFooler
from auditkit.attack.perturb.editor import Editor

# isort: split
import textattack
from textattack.attack_results import FailedAttackResult, SkippedAttackResult
from textattack.constraints import Constraint
from textattack.constraints.pre_transformation import InputColumnModification
from textattack.transformations import WordSwap
from transformers import AutoModelForSequenceClassification, AutoTokenizer

TEXT = "The wonderful movie has a big village, a small house, a strange hero and a quick ending"
# To this model some synonyms differ, which moves the explanation and not the prediction.
WEIGHTS = {"wonderful": 2.0, "village": 0.5, "house": 0.45, "hero": 0.4, "ending": 0.35, "big": 0.05, "quick": 0.02}
SYNONYMS = {"movie": ["film"], "big": ["large", "huge"], "small": ["little"], "strange": ["odd"], "quick": ["rapid"]}


class Interacting(Linear):
    """Beside "huge" the house counts for more, and beside "rapid" the ending."""

    model = None

    def __call__(self, texts):
        extra = {("huge", "house"): "hero", ("rapid", "ending"): "house"}
        marked = [(" ".join(words_of(text)), set(words_of(text))) for text in texts]
        longer = [
            text + "".join(f" {more}" for pair, more in extra.items() if set(pair) <= has) for text, has in marked
        ]
        return super().__call__(longer)


@pytest.fixture
def build(tmp_path):
    def build(model=None, explainer="occlusion", synonyms=SYNONYMS, settings=None, **options):
        path = tmp_path / "neighbours.json"
        path.write_text(json.dumps(synonyms))
        own = NO_NETWORKS | {"attack.synonyms": str(path), "attack.rules": "paper", "lime.samples": 300}
        # These models move with the synonyms, and the tests are of the search that finds that.
        own |= {"attack.blame": False, "attack.edits": "synonyms"} | (settings or {})
        return XAIFooler.build(model or Interacting(WEIGHTS, -1), explainer, settings=own, **options)

    return build


def swaps(result):
    pairs = zip(result.original_result.attacked_text.words, result.perturbed_result.attacked_text.words, strict=True)
    return {old: new for old, new in pairs if old != new}


def offered(attack, text):
    """The new words that pass every constraint, as the first swap."""
    text = attack.goal_function.init_attack_example(textattack.shared.AttackedText(text), 1)[0].attacked_text
    return {word for each in attack.get_transformations(text, text) for word in words_of(each.text)} - set(
        words_of(text.text)
    )


@pytest.mark.parametrize("method", ["xaifooler", "greedy"])
@pytest.mark.parametrize("explainer", ["occlusion", "lime", "evodropx"])
def test_the_search_finds_the_swap_that_moves_the_explanation(build, method, explainer):
    result = build(explainer=explainer, settings={"attack.method": method, "evodropx.passes": 400}).attack(TEXT, 1)
    assert {"huge", "rapid"} & set(swaps(result).values())
    assert result.perturbed_result.rbo < result.original_result.rbo == 1
    assert result.perturbed_result.output == result.original_result.output


def test_a_costly_explainer_gets_many_edits_in_few_copies(build, monkeypatch):
    monkeypatch.setattr("auditkit.attack.cost._COSTLY", 1)
    many = {word: more + [f"{word}{letter}" for letter in "abcdef"] for word, more in SYNONYMS.items()}
    many["big"].remove("large")
    found = {
        method: build(synonyms=many, settings={"attack.method": method, "attack.min_swaps": 5}).attack(TEXT, 1)
        for method in ("xaifooler", "greedy")
    }
    # The original is one of the queries.
    assert found["xaifooler"].num_queries == 2 < found["greedy"].num_queries / 3
    assert found["xaifooler"].perturbed_result.rbo <= found["greedy"].perturbed_result.rbo + 0.01


@pytest.mark.parametrize("method", ["random", "l2", "lom"])
def test_baselines_keep_to_the_budget_and_the_prediction(build, method):
    settings = {"attack.method": method, "attack.min_swaps": 2}
    result = build(
        Linear(WEIGHTS | {"film": 0.3, "odd": 0.3}, -3.3), settings=settings | {"attack.max_probability_change": 1}
    ).attack(TEXT, 1)
    assert len(swaps(result)) in ({2} if method == "random" else {0, 1, 2})
    assert result.perturbed_result.output == 1
    if method == "l2":
        assert {"film", "odd"} & set(swaps(result).values())


def test_algorithm_1_starts_with_the_least_important_word(build):
    attack = build(settings={"attack.method": "greedy"})
    attack.attack(TEXT, 1)
    text = textattack.shared.AttackedText(TEXT)
    words = [text.words.index(word) for word in ("big", "quick", "small")]
    assert [text.words[at] for at in attack.search_method._ascending(text, words)] == ["small", "quick", "big"]


def test_which_words_may_change(build):
    synonyms = {
        "pain": ["ache"],  # a top word
        "joint": ["shared"],  # joined to one
        "the": ["that"],  # a stop word, in any case
        "big": ["large"],  # occurs twice
        "small": ["strange", "not_so_big", "little"],  # already there; not one word; fine
    }
    attack = build(Linear({"pain": 2}), synonyms=synonyms, settings={"attack.k": 1})
    assert offered(attack, "The joint-pain is a big problem for big dogs, small cats and strange birds") == {"little"}


@pytest.mark.parametrize(
    ("weight", "settings", "tried"),
    [
        (0.01, {}, 1),
        (-1.5, {}, 0),
        (-1.5, {"attack.max_probability_change": 1}, 1),
        (-9, {"attack.max_probability_change": 1}, 0),
    ],
)
def test_only_candidates_that_keep_the_prediction_are_tried(build, weight, settings, tried):
    attack = build(Linear(WEIGHTS | {"film": weight}, -1.8), synonyms={"movie": ["film"]}, settings=settings)
    attack.attack(TEXT, 1)
    assert len(attack.goal_function.state.tried) == tried


def test_a_substitute_may_not_enter_the_top_k(build):
    model, options = Linear(WEIGHTS | {"film": 0.6}, -1), {"synonyms": {"movie": ["film"]}}
    assert swaps(build(model, **options).attack(TEXT, 1)) == {"movie": "film"}
    result = build(model, settings={"attack.keep_substitutes_out": True}, **options).attack(TEXT, 1)
    assert isinstance(result, FailedAttackResult)
    assert swaps(result) == {}


def test_the_paper_lets_a_word_of_the_text_enter_the_top_k(build):
    settings = {"attack.keep_substitutes_out": True, "attack.rankings": "paper", "attack.k": 2}

    def by_count(task):
        words = words_of(task.text)
        return [(WEIGHTS | {"film": 0.6}).get(word, 0) * words.count(word) for word in words]

    known, new = (build(explainer=by_count, synonyms={"movie": [word]}, settings=settings) for word in ("hero", "film"))
    assert swaps(known.attack(TEXT, 1)) == {"movie": "hero"}
    assert swaps(new.attack(TEXT, 1)) == {}


def test_no_edit_touches_a_pairs_separator(build):
    pair = OrderedDict(premise="It rained on the wonderful village", hypothesis="I got a big house")
    result = build(settings={"attack.k": 3}).attack(pair, 1)
    assert result.perturbed_result.attacked_text.tokenizer_input == (pair["premise"], "I got a huge house")


@pytest.mark.parametrize("method", ["xaifooler", "greedy", "random"])
@pytest.mark.parametrize(("kind", "edited"), [("form", "I don't"), ("typos", "I do not")])
def test_every_kind_of_edit_works_in_the_recipe(build, method, kind, edited):
    def by_text(task):
        return np.random.default_rng(zlib.crc32(task.text.encode())).random(len(task.units)) + (
            task.document.words[-1] == np.array(task.document.words)
        )

    settings = {"attack.edits": kind, "attack.method": method, "attack.blame": True, "attack.k": 1}
    settings |= {"attack.require_drop": False}
    text = "I do not enjoy walking outside here!"
    found = build(explainer=by_text, settings=settings).attack(text, 0).perturbed_result
    assert found.attacked_text.text.startswith(edited)
    assert found.attacked_text.text != text
    assert found.rbo < 1


def test_a_users_rule_on_words_holds_for_edits_of_form(build):
    pair = OrderedDict(premise="We do not see the wonderful village!", hypothesis="I can't find the house!")
    options = {"settings": {"attack.edits": "form", "attack.k": 1, "attack.method": "random"}}
    rule = InputColumnModification(["premise", "hypothesis"], {"premise"})
    free, held = (build(**options, constraints=rules).attack(pair, 1).perturbed_result for rules in ([], [rule]))
    assert free.attacked_text.tokenizer_input[0] == "We don't see the wonderful village!"
    assert held.attacked_text.tokenizer_input[0] == pair["premise"]
    assert held.attacked_text.tokenizer_input[1] != pair["hypothesis"]


def test_costly_checks_run_only_on_the_edits_that_are_explained(build, monkeypatch):
    checked, passes = set(), Editor.passes

    def watched(self, check, steps):
        if check != "stays_fluent":
            return passes(self, check, steps)
        checked.update(step.edit.substitute for step in steps)
        return [not step.edit.substitute.endswith("a") for step in steps]

    monkeypatch.setattr(Editor, "passes", watched)
    many = {word: [f"{word}{letter}" for letter in "abcdefghi"] for word in ("movie", "village", "house", "hero")}
    attack = build(
        explainer="lime", synonyms=many, settings={"attack.k": 1, "attack.min_swaps": 1, "attack.rate": 0.01}
    )
    attack.attack(TEXT, 1)
    tried = {edit.substitute for edit in attack.goal_function.state.tried}
    assert 5 <= len(checked) <= 20 < len(offered(attack, TEXT))
    assert tried <= {word for word in checked if not word.endswith("a")}


def test_costly_checks_still_hold_where_typos_add_no_candidate(build, monkeypatch):
    class Intensify(WordSwap):
        def _get_replacement_words(self, word):
            return {"big": ["huge"], "quick": ["rapid"]}.get(word, [])

    monkeypatch.setattr(Editor, "passes", lambda _, check, steps: [check != "stays_fluent"] * len(steps))
    attack = build(transformation=Intensify(), settings={"attack.edits": None})
    assert swaps(attack.attack(TEXT, 1)) == {}
    assert not attack.goal_function.state.tried


def test_a_users_transformation_and_constraint_drop_in(build):
    class Intensify(WordSwap):
        def _get_replacement_words(self, word):
            return {"big": ["huge"], "quick": ["rapid"]}.get(word, [])

    class NeverHuge(Constraint):
        def _check_constraint(self, text, _reference):
            return "huge" not in text.words

    attack = build(synonyms={"x": ["y"]}, transformation=Intensify(), constraints=[NeverHuge(True)])
    assert swaps(attack.attack(TEXT, 1)) == {"quick": "rapid"}


def test_a_users_transformation_leaves_the_kept_words_alone(build):
    class Suffix(WordSwap):
        def _get_replacement_words(self, word):
            return [word + "ish"]

    rules = ({"attack.k": 1}, {"attack.k": 1, "attack.keep_words": "Quick, small house, big city"})
    free, held = (offered(build(transformation=Suffix(), settings=settings), TEXT) for settings in rules)
    assert free - held == {"quickish", "smallish"}


def test_the_attack_pickles_and_a_result_does_not_depend_on_what_ran_before(build):
    attack = build(explainer="lime")
    first = attack.attack(TEXT, 1).perturbed_result
    attack.attack("A small wonderful house", 1)
    again = pickle.loads(pickle.dumps(attack)).attack(TEXT, 1).perturbed_result
    assert (again.attacked_text.text, again.rbo) == (first.attacked_text.text, first.rbo)


def test_the_recipe_runs_through_the_attacker(tmp_path, build):
    folder = tiny_checkpoint(tmp_path / "model", "bert")
    wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(
        AutoModelForSequenceClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    )
    attack = build(wrapper, "gradient-x-input", settings={"attack.max_probability_change": 1})
    dataset = textattack.datasets.Dataset([(TEXT, 0), (TEXT, 1), (TEXT + " fine" * 200, 0)], label_names=["no", "yes"])
    arguments = textattack.AttackArgs(num_examples=-1, disable_stdout=True, log_to_csv=str(tmp_path / "log.csv"))
    first, other_label, long = textattack.Attacker(attack, dataset, arguments).attack_dataset()
    assert swaps(first) == swaps(other_label) != {}
    assert isinstance(attack.attack(" ", 0), SkippedAttackResult)
    assert long.original_result.attacked_text.num_words < 128
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 4


def test_the_query_budget_ends_the_search(build):
    attack = build(settings={"attack.method": "greedy"})
    attack.goal_function.query_budget = 2
    assert attack.attack(TEXT, 1).num_queries == 2


def test_a_budget_in_the_name_draws_the_same_samples_as_the_setting(build):
    named, plain = (build(explainer=name).attack(TEXT, 1).original_result for name in ("lime@300", "lime"))
    assert named.ranking == plain.ranking
