"""Advice with a number in it: how many documents, or how many samples, would settle a verdict."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from auditkit import reasons, wording
from auditkit.metrics.intervals import ROUNDING, Estimate
from auditkit.records.schema import DataInfo
from auditkit.settings.resolve import as_arguments
from auditkit.verdict.axis import Advice, Case, Cause, can_tell, decide
from auditkit.verdict.scope import budget_of

# Estimates, each with its threshold.
Figures = list[tuple[Estimate, float]]

# The mean will move too as documents are added.
_SPARE_DOCUMENTS = 1.5
# A weight's error falls with the square root of the samples. The loss of RBO falls more slowly, since some weights
# are nearly equal: `benchmarks/zoo.py noise` checks that this power is enough.
_SAMPLES_POWER = 3
_SPARE_RBO = 0.05
_FORECASTS = (1, 1.5, 2, 3, 4, 6, 10)
# A sequential test must allow for an unseen document with a ceiling of 1, so a pass takes 16 documents over the mean
# ceiling. Below this ceiling a fixed run of so many documents is the cheaper.
_CAUTIOUS, _FIXED_DOCUMENTS = 0.25, 50


def run_again(cause: Cause, settings: Mapping[str, object], lead: str = "Run again", rest: str = "") -> Advice:
    return Advice(cause, f"{lead} with {shlex.join(as_arguments(settings))}{rest}.", settings)


def more_documents(case: Case) -> Advice:
    """For a verdict that lacks documents, or whose interval spans a threshold."""
    figures = [(check.estimate, check.rule.threshold) for check in case.checks if check.rule.needed_to_pass]
    if case.estimate and can_tell(case.estimate, case.limits):
        figures.append((case.estimate, case.threshold))
    data, seen = case.run.info.data, case.counts.expected
    if case.limits.until_settled and _mean_weight(case) < _CAUTIOUS:
        lead = "Words move this model little, so stopping early takes very many documents. Audit into a new folder"
        fixed = {"select.limit": max(_FIXED_DOCUMENTS, case.limits.min_documents), "verdict.until_settled": False}
        return run_again("too_few_documents", fixed, lead)
    # Without the flag, a limit would make the run a fixed one.
    again = {"verdict.until_settled": True} if case.limits.until_settled else {}
    growth = _forecast_growth(case) if case.limits.until_settled else None
    if case.evidence >= case.limits.min_documents:
        return documents_to_settle(data, figures, "The interval is too wide", seen=seen, also=again, growth=growth)
    # Where some documents do not count, more of the next ones may not either.
    least = case.limits.min_documents / case.evidence * (1 if case.evidence == case.counts.expected else 1.2)
    return documents_to_settle(
        data, figures, "There are too few documents", least, seen=seen, also=again, growth=growth
    )


def _forecast_growth(case: Case) -> float | None:
    """A sequential interval narrows faster than with the square root at first, so it is asked what it would do."""
    for repeats in _FORECASTS:
        grown = replace(case, run=replace(case.run, repeats=repeats))
        fails = any(check.outcome == "fail" for check in grown.checks)
        is_open = not all(check.is_met for check in grown.checks)
        if fails or decide(grown.estimate, case.threshold, case.limits, is_open) != "inconclusive":
            return repeats
    return None


def _mean_weight(case: Case) -> float:
    weights = [weight for _, weight in case.axis.scores(case.run, case.records).values()]
    return fmean(weights or [1.0])


def documents_to_settle(
    data: DataInfo,
    figures: Figures,
    lead: str,
    least: float = 1,
    rest: str = "",
    seen: int | None = None,
    also: Mapping[str, object] = {},
    growth: float | None = None,
) -> Advice:
    """`least` is the smallest multiple of the `seen` documents that will do. It never names more than the data has."""
    seen = seen or data.chosen
    available, growth = max(_usable_rows(data), data.chosen), growth or _growth(figures)
    if math.isinf(growth):
        return Advice("at_threshold", "The figure lies on the threshold, so no number of documents settles it.")
    wanted = max(seen * least, 10 * math.ceil(_SPARE_DOCUMENTS * seen * growth / 10), data.chosen + 1)
    if available == data.chosen or seen * max(least, growth) > available + ROUNDING:
        return Advice(
            "too_few_documents",
            f"{lead}, and the data has only {wording.count(available, 'usable row')}. Add more data: settling it "
            f"takes about {math.ceil(10 * wanted / available - ROUNDING) / 10:,g} times as many distinct texts.",
        )
    limit = min(math.ceil(wanted - ROUNDING), available)
    lead = f"{lead}. About {limit:,} documents may settle it,"
    return run_again("too_few_documents", {"select.limit": limit, **also}, lead, rest)


def _usable_rows(data: DataInfo) -> int:
    """Rows beyond the limit are taken to pass the run's filters as often as the others did."""
    seen = data.chosen + sum(rows for reason, rows in data.left_out.items() if reason != reasons.BEYOND_LIMIT)
    return data.rows * data.chosen // max(seen, 1)


def _growth(figures: Figures) -> float:
    """How many times the documents are needed: to clear every threshold, or else to fall clearly short of one."""
    failing = [_to_clear(estimate, threshold) for estimate, threshold in figures if estimate.mean < threshold]
    return min(failing) if failing else max((_to_clear(*each) for each in figures), default=0.0)


def _to_clear(estimate: Estimate, threshold: float) -> float:
    """An interval narrows with the square root of the documents, and must shrink to its distance from the threshold."""
    end = estimate.low if estimate.mean >= threshold else estimate.high
    distance, reach = abs(estimate.mean - threshold), abs(estimate.mean - (end or 0.0))
    return 0.0 if reach <= ROUNDING else (reach / distance) ** 2 if distance > ROUNDING else math.inf


def more_samples(case: Case, noise: Estimate, fresh: Estimate) -> Advice:
    """For an explainer whose agreement with itself must rise until `fresh` clears the stability threshold."""
    lead = f"It disagrees with itself on the unchanged text ({wording.number(noise.mean)}): the cause is noise."
    if not case.run.info.model.deterministic:
        return Advice(
            "noise",
            f"{lead} The model’s own answers vary, so switch off its dropout or sampling before you add more samples.",
        )
    threshold, loss = case.limits.stability, 1 - noise.mean
    lacking = threshold + _SPARE_RBO - (fresh.low or fresh.mean)
    factor = max(2.0, (loss / max(loss - lacking, (1 - threshold) / 2, _SPARE_RBO)) ** _SAMPLES_POWER)
    if budget := budget_of(case.run.info, case.explainer):
        samples = _rounded_up(budget[1] * factor)
        return run_again("noise", {budget[0]: samples}, f"{lead} Raise the samples to about {samples:,},")
    passes = round(fmean(record.passes.explain for record in case.records))
    cost = f", to about {_rounded_up(passes * factor):,} model passes an explanation" if passes else ""
    return Advice(
        "noise",
        f"{lead} Give it more samples: about {_rounded_up(factor):,} times as many{cost}. "
        "To measure the number, run auditkit samples with --argument NAME.",
    )


def _rounded_up(amount: float) -> int:
    """To two significant digits."""
    step = 10 ** max(0, math.floor(math.log10(amount)) - 1)
    return int(step * math.ceil(amount / step))
