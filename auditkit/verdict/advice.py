"""The advice that goes with a verdict, and the ways to get more documents or to audit again."""

import math
import shlex
from typing import Any, Literal, NamedTuple

from auditkit import reasons
from auditkit.metrics.intervals import Estimate
from auditkit.settings.resolve import as_arguments
from auditkit.verdict.rule import MARGIN
from auditkit.verdict.scores import ScoredRun

Cause = Literal[
    # A fail.
    "noise", "wrong_class", "unsigned", "explainer", "quotes", "regression",
    # Too close to call.
    "too_close",
    # Too little tested.
    "unfinished", "too_few_documents", "weak_attack", "lost_documents", "unresponsive_model", "uncovered_classes",
    "incomparable",
]  # fmt: skip

# The mean will move too as documents are added.
_SPARE_DOCUMENTS = 1.5
# A forecast takes a mean to be at least this far from the threshold.
_LEAST_DISTANCE = 0.005


class Advice(NamedTuple):
    """These are also fields of a verdict and of a comparison's change. With none of them set, nothing is advised."""

    cause: Cause | None = None
    advice: str | None = None
    # What the advice asks to be set, with keys as `--set` spells them.
    settings: dict[str, Any] = {}


class Gap(NamedTuple):
    """What is missing, and how to supply it. Further documents would not close a gap that `is_lasting`."""

    sentence: str
    advice: Advice
    is_lasting: bool = False


def run_again(cause: Cause, settings: dict[str, Any], lead: str = "Audit") -> Advice:
    return Advice(cause, f"{lead} into a new folder with {shlex.join(as_arguments(settings))}", settings)


def more_documents(run: ScoredRun, cause: Cause, wanted: int) -> Advice:
    """How to get about so many documents: by a larger limit, or by more data if there are no more rows."""
    data = run.info.data
    # No filter has seen the rows beyond the limit, so fewer of them may be usable.
    available = data.chosen + data.left_out.get(reasons.BEYOND_LIMIT, 0)
    wanted = max(wanted, data.chosen + 10)
    if available == data.chosen:
        return Advice(cause, f"Add texts: it takes about {wanted:,} distinct ones, and {available:,} can be used.")
    settings: dict[str, object] = {"select.limit": min(wanted, available)}
    # Without the flag, a limit would make an audit a fixed one.
    if run.thresholds.until_settled and not run.info.recommend:
        settings["verdict.until_settled"] = True
    enough = "should settle it" if wanted <= available else f"would settle it, and at most {available:,} can be used"
    flags = shlex.join(as_arguments(settings))
    return Advice(cause, f"About {wanted:,} documents {enough}. Repeat the command with {flags}", settings)


def documents_to_settle(estimate: Estimate, threshold: float, margin: float = MARGIN) -> int:
    """About how many documents would narrow the interval until it decides. It narrows with their square root."""
    if estimate.low is None or estimate.high is None:
        return 0
    if estimate.mean >= threshold:
        reach, distance = estimate.mean - estimate.low, estimate.mean - threshold
    else:
        reach, distance = estimate.high - estimate.mean, threshold + margin - estimate.mean
    documents = _SPARE_DOCUMENTS * estimate.n * (reach / max(distance, _LEAST_DISTANCE)) ** 2
    return 10 * math.ceil(documents / 10)
