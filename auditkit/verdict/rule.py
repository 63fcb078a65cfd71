"""The three scores, and the one rule that turns a mean score into an outcome."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from auditkit.metrics.intervals import Estimate, Range, mean_interval
from auditkit.values import Value

Outcome = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "pass")

# Added to the sum of squared deviations, so that a few equal scores prove nothing.
_EXTRA_SPREAD = 0.5
# A mean below the threshold fails once its interval reaches less than this above it.
MARGIN = 0.02
_FIRST_LOOKS = (15, 20, 30, 45, 60)

FAITHFULNESS, STABILITY = "faithfulness", "stability"
# Each test's scores, of which the first has the test's own name. These names are the keys in a record's `scores`, in
# the `verdict` settings and in every output.
TESTS = {FAITHFULNESS: (FAITHFULNESS, "top_words"), STABILITY: (STABILITY,)}
TEST_OF = {score: test for test, scores in TESTS.items() for score in scores}
# What a reader calls each score, and an explainer that passes each test.
SCORES = {score: score.replace("_", " ") for score in TEST_OF}
ADJECTIVES = {FAITHFULNESS: "faithful", STABILITY: "stable"}


class JudgedScore(Value):
    estimate: Estimate
    threshold: float
    outcome: Outcome


def estimate_of(scores: Sequence[float], confidence: float, within: Range) -> Estimate | None:
    """The mean of the documents' scores, with the interval that decides. None without any."""
    return mean_interval(scores, confidence, within, _EXTRA_SPREAD)


def decide(estimate: Estimate | None, threshold: float, margin: float = MARGIN) -> Outcome:
    """A pass if the interval clears the threshold. A fail if the mean falls short and the interval barely passes it."""
    if estimate is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if estimate.low >= threshold:
        return "pass"
    if estimate.mean < threshold and estimate.high < threshold + margin:
        return "fail"
    return "inconclusive"


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index, default="inconclusive")


def planned_counts(first: int, last: int) -> Iterator[int]:
    """The numbers of documents at which a run that may stop early looks at its scores. Past 60, each is half more."""
    count = first
    while count < last:
        yield count
        count = next((look for look in _FIRST_LOOKS if look > count), count * 3 // 2)
    yield last
