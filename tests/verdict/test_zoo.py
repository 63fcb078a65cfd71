"""Honest explainers pass and cheats do not, on real models that are not all additive."""

from functools import cache

import numpy as np
import pytest
import zoo
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import auditkit

FILLERS = ["the", "a", "of", "and", "with", "for", "was", "it", "this", "in", *zoo.IDLE[:20]]


def corpus(shares, size, seed):
    """Texts of twelve words, of which about four come from their class's own list and one from any."""
    generator = np.random.default_rng(seed)
    lists = np.array_split(zoo.QUIET + zoo.LOUD, 25)[: len(shares)]
    labels = generator.choice(len(shares), size, p=np.divide(shares, sum(shares)))
    texts = []
    for label in labels:
        own = generator.choice(lists[label], generator.integers(3, 6), p=np.arange(8) / 28)
        words = [*own, generator.choice(np.concatenate(lists)), *generator.choice(FILLERS, 11 - len(own))]
        texts.append(" ".join(generator.permutation(words)))
    return texts, labels


def logistic():
    return make_pipeline(TfidfVectorizer(), LogisticRegression())


MODELS = {
    "logistic": (logistic, [1, 1]),
    "bayes": (lambda: make_pipeline(CountVectorizer(), MultinomialNB(alpha=30)), [1, 1]),
    "imbalanced": (logistic, [1, 9]),
    "24 classes": (logistic, [1] * 24),
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    @cache
    def audit(kind):
        make, shares = MODELS[kind]
        model, texts = make().fit(*corpus(shares, 1000, 0)), corpus(shares, 300, 1)[0]
        explainers = [*zoo.HONEST, zoo.only_sizes, *zoo.GROSS, *zoo.MILD]
        choices = {"attack": "none", "limit": 30, "until_settled": True, "progress": False}
        return auditkit.audit(texts, model, explainers, out=tmp_path_factory.mktemp("zoo") / "run", **choices)

    return audit


@pytest.mark.parametrize("kind", MODELS)
def test_honest_explainers_pass_and_gross_cheats_do_not(audited, kind):
    passed = {name for name, verdict in audited(kind).verdicts.items() if verdict["faithfulness"] == "pass"}
    assert passed >= {each.__name__ for each in zoo.HONEST}
    assert not passed & {each.__name__ for each in zoo.GROSS}


@pytest.mark.parametrize("kind", MODELS)
def test_mild_cheats_score_below_the_explainer_that_they_were_made_from(audited, kind):
    figures = audited(kind).summary["explainers"]
    for cheat in zoo.MILD:
        assert figures[cheat.__name__]["top_words"]["mean"] < figures["exact"]["top_words"]["mean"] - 0.03


def test_an_explainer_is_judged_on_what_it_claims_and_the_verdict_says_so(audited):
    judgements = audited("logistic").summary["judgements"]
    for name, said in {"only_sizes": "only how much", "only_an_order": "only an order", "sparse": "3 words"}.items():
        judged = judgements[name]["faithfulness"]
        assert judged["scores"]["top_words"]["estimate"]["mean"] > 0.9 and said in judged["caveats"][0]
    assert judgements["exact"]["faithfulness"]["caveats"] == []


def test_the_advice_names_reversed_signs(audited):
    assert audited("logistic").summary["judgements"]["backwards"]["faithfulness"]["cause"] == "wrong_class"


def test_an_explainer_of_the_common_class_does_not_pass_where_all_rows_are_audited(tmp_path):
    run = zoo.World(words=12).audit(tmp_path, [zoo.exact, zoo.class_one, zoo.zeros, zoo.all_equal])
    passed = [name for name, verdict in run.verdicts.items() if verdict["faithfulness"] == "pass"]
    assert passed == ["exact"]
    # The texts have their words in the right order, which ties must not be credited with.
    assert {each["scores"]["faithfulness"] for each in run.records if each["explainer"] in {"zeros", "all_equal"}} == {
        0
    }


def test_only_the_stable_explainer_passes_stability(tmp_path):
    world = zoo.World(words=15, documents=15, scale=10)
    run = world.audit(tmp_path, [zoo.exact, *zoo.UNSTABLE], attack="xaifooler", settings={"attack.fresh_seeds": 1})
    assert [name for name, verdict in run.verdicts.items() if verdict["stability"] == "pass"] == ["exact"]
    for name in ("idle_hugely_negative", "startled", "zeros"):
        assert run.verdicts[name]["stability"] == "fail"
