"""The audit can tell a good explainer from a bad one, with its default thresholds."""

import json
import zlib

import numpy as np
import pytest
from functions import NO_NETWORKS, Linear, task_for
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import auditkit
from auditkit.data import open_source
from auditkit.explainers.evodropx.explainer import evodropx
from auditkit.settings.data import DataSettings
from auditkit.settings.explainers import EvoDropXSettings

GENERATOR = np.random.default_rng(0)
PAIRS = (
    "film movie, story tale, actor performer, house home, car automobile, road street, child kid, doctor physician, "
    "error mistake, gift present, idea notion, job occupation, shop store, trip journey, sofa couch, student pupil, "
    "rabbit bunny, stone rock, ocean sea, forest woodland, author writer, song tune, picture image, village hamlet, "
    "enemy foe, friend pal, illness sickness, lawyer attorney, garbage trash, taxi cab, baby infant, boat ship"
)
SYNONYMS = dict(pair.split() for pair in PAIRS.split(", "))
# The model treats a word and its synonym alike.
WEIGHTS = {word: weight for pair in SYNONYMS.items() for weight in [GENERATOR.normal(0, 0.8)] for word in pair}
TEXTS = [" ".join(GENERATOR.choice(list(SYNONYMS), 16, replace=False)) for _ in range(32)]


def truth(task):
    return np.array([WEIGHTS.get(unit.text, 0) for unit in task.units]) * (1 if task.target else -1)


def blind(task):
    """Earlier words matter more, whatever the model does."""
    return 1 / np.arange(1, len(task.units) + 1)


def brittle(task):
    """The truth, until it meets a word that it has not seen."""
    if task.text in TEXTS:
        return truth(task)
    return np.random.default_rng(zlib.crc32(task.text.encode())).permutation(truth(task))


def startled(task):
    """Any word that it has not seen comes first."""
    return truth(task) + [0 if unit.text in SYNONYMS else 99 for unit in task.units]


def shy(task):
    if task.text not in TEXTS:
        raise auditkit.Skip("unknown text")
    return truth(task)


def audit(folder, explainers, texts=TEXTS, **more):
    (folder / "synonyms.json").write_text(json.dumps({word: [other] for word, other in SYNONYMS.items()}))
    settings = NO_NETWORKS | {"attack.synonyms": str(folder / "synonyms.json"), "attack.rules": "paper"}
    settings |= {"faithfulness.ceiling_passes": 130} | {f"attack.{key}": value for key, value in more.items()}
    return auditkit.audit(
        texts, Linear(WEIGHTS), explainers, preset="standard", settings=settings, out=folder / "run", progress=False
    )


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("controls"), [truth, "random", blind, brittle, startled, shy]).verdicts


@pytest.mark.parametrize(
    ("explainer", "faithfulness", "stability"),
    [("truth", "pass", "pass"), ("random", "fail", "fail"), ("blind", "fail", "pass"), ("brittle", "pass", "fail")],
)
def test_controls(verdicts, explainer, faithfulness, stability):
    assert verdicts[explainer] == {"faithfulness": faithfulness, "stability": stability}


def test_an_explainer_cannot_pass_by_skipping_every_edited_text(verdicts):
    assert verdicts["shy"] == {"faithfulness": "pass", "stability": "inconclusive"}


def test_the_startled_explainer_fails_and_cannot_pass_where_its_substitutes_are_rejected(verdicts, tmp_path):
    assert verdicts["startled"] == {"faithfulness": "pass", "stability": "fail"}
    assert audit(tmp_path, [startled], keep_substitutes_out=True).verdicts["startled"]["stability"] == "inconclusive"


def test_repeats_of_a_text_do_not_narrow_the_interval(tmp_path_factory):
    once, often = (
        audit(tmp_path_factory.mktemp("repeats"), ["random"], texts, method="inherency").summary["explainers"]["random"]
        for texts in (TEXTS[:3], TEXTS[:3] + TEXTS[:1] * 12)
    )
    assert (often["faithfulness"], often["stability"]) == (once["faithfulness"], once["stability"])


def test_evodropx_ranks_a_planted_shortcut_first():
    rows = list(open_source(DataSettings(dataset="demo")).rows())
    planted = [row.text.replace(" ", " zebra ", 1) if row.label == "positive" else row.text for row in rows]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(planted, [row.label for row in rows])
    for text in [text for text in planted if "zebra" in text][:8]:
        task = task_for(model, text)
        assert task.units[evodropx(task, EvoDropXSettings(passes=300)).order[0]].text == "zebra"
