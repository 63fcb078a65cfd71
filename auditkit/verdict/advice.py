"""What to do after a verdict that is no pass."""

import math
import shlex
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from auditkit import reasons, wording
from auditkit.metrics.intervals import Estimate, average
from auditkit.settings.resolve import as_arguments
from auditkit.verdict.rule import MARGIN, STABILITY
from auditkit.verdict.scores import ScoredRun

if TYPE_CHECKING:
    from auditkit.verdict.cases import Case

Cause = Literal[
    # A fail.
    "noise", "wrong_class", "unsigned", "explainer", "quotes", "regression",
    # Too close to call.
    "too_close",
    # Too little tested.
    "unfinished", "too_few_documents", "weak_attack", "lost_documents", "unresponsive_model", "uncovered_classes",
    "incomparable",
]  # fmt: skip

_MORE_SAMPLES = 4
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
    """An interval narrows with the square root of the documents, and must shrink until it decides."""
    if estimate.low is None or estimate.high is None:
        return 0
    if estimate.mean >= threshold:
        reach, distance = estimate.mean - estimate.low, estimate.mean - threshold
    else:
        reach, distance = estimate.high - estimate.mean, threshold + margin - estimate.mean
    documents = _SPARE_DOCUMENTS * estimate.n * (reach / max(distance, _LEAST_DISTANCE)) ** 2
    return 10 * math.ceil(documents / 10)


def after_a_fail(case: "Case") -> Advice:
    """The likeliest cause that the records show, and its cure."""
    if case.explainer == "random":
        return Advice("explainer", "Nothing: this is the control, which ranks words at random and is there to fail.")
    if case.has_quotes:
        cure = "Lower its temperature" if case.test is STABILITY else "Ask for short, exact quotes"
        return Advice("quotes", f"Do not show these quotes as reasons. {cure} or try another model, and audit again.")
    if case.test is not STABILITY and any((estimate.high or 0.0) < 0 for estimate in case.estimates.values()):
        sentence = "It is worse than random. Check that a positive weight supports the class in task.target."
        return Advice("wrong_class", sentence)
    if case.run.info.recommend:
        return Advice("explainer", "Name other explainers or larger budgets with --explainer, or improve the model.")
    noise = average(record.floor_rbo for record in case.run.audited(case.explainer))
    lost = 1 - case.estimates[case.test.scores[0]].mean
    # Noise is the cause where it is half of what the score lacks.
    if noise is not None and 2 * (1 - noise) >= lost:
        return _less_noise(case, noise)
    weights = [unit.weight for record in case.scored if record.claim == "signs" for unit in record.explanation]
    if case.test is not STABILITY and weights and min(weights) >= 0 < max(weights):
        sentence = "No weight is negative. If it shows only sizes, return auditkit.Explanation(weights, signed=False)."
        return Advice("unsigned", sentence)
    lead = "Read the edits in the report. If they are harmless, do" if case.test is STABILITY else "Do"
    sentence = f"{lead} not show these explanations. `auditkit recommend` looks for an explainer that passes."
    return Advice("explainer", sentence)


def _less_noise(case: "Case", noise: float) -> Advice:
    lead = f"Asked twice about the same text, it agrees with itself at only {wording.number(noise)}."
    if not case.run.info.model.deterministic:
        return Advice("noise", f"{lead} The model’s own answers vary, so switch off its dropout or sampling.")
    for key, amount in case.run.budget(case.explainer).items():
        larger = f"{case.explainer.partition('@')[0]}@{_MORE_SAMPLES * amount}"
        return run_again("noise", {"explainers": [larger]}, f"{lead} Give it more {key.partition('.')[2]}: audit")
    return Advice("noise", f"{lead} Give it {_MORE_SAMPLES} times as many samples, and audit it again.")
