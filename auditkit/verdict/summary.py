"""`summary.json`: every figure and verdict of a run, computed from its records alone."""

from itertools import combinations

from auditkit import wording
from auditkit.metrics.intervals import ROUNDING, Estimate
from auditkit.records.folder import RunData
from auditkit.records.schema import FORMAT_VERSION, DataInfo, ModelInfo
from auditkit.settings.verdict import VerdictSettings
from auditkit.values import Value
from auditkit.verdict.figures import ExplainerFigures, explainer_figures
from auditkit.verdict.judgement import Judgement, Outcome, can_tell, decide, judge
from auditkit.verdict.scores import AXES, RANGES, Axis, ScoredRun, setting
from auditkit.verdict.slices import Slice, slices


class Verdict(Value):
    faithfulness: Outcome
    stability: Outcome


_PASSED = Verdict(faithfulness="pass", stability="pass")
_MOST_NAMED = 4
# The headline's words for one explainer and for several, by faithfulness and stability, best first.
_STANDINGS: dict[tuple[Outcome, Outcome], tuple[str, str]] = {
    ("pass", "pass"): ("is faithful and stable", "are faithful and stable"),
    ("pass", "inconclusive"): ("is faithful, with stability undecided", "are faithful, with stability undecided"),
    ("inconclusive", "pass"): ("is stable, with faithfulness undecided", "are stable, with faithfulness undecided"),
    ("inconclusive", "inconclusive"): ("is undecided on both tests", "are undecided on both tests"),
    ("pass", "fail"): ("is faithful but not stable", "are faithful but not stable"),
    ("inconclusive", "fail"): ("is not stable", "are not stable"),
    ("fail", "pass"): ("is stable but not faithful", "are stable but not faithful"),
    ("fail", "inconclusive"): ("is not faithful", "are not faithful"),
    ("fail", "fail"): ("fails both tests", "fail both tests"),
}


class Difference(Value):
    """`first` less `second` on the documents that both have. All such intervals of a run hold at once."""

    axis: Axis
    first: str
    second: str
    difference: Estimate
    # The better one, where the interval excludes 0.
    better: str | None


class Summary(Value):
    format_version: int = FORMAT_VERSION
    # Every explainer passed both tests.
    passed: bool
    headline: str
    verdicts: dict[str, Verdict]
    judgements: dict[str, dict[Axis, Judgement]]
    notices: list[str]
    thresholds: VerdictSettings
    model: ModelInfo
    data: DataInfo
    attack: str
    explainers: dict[str, ExplainerFigures]
    differences: list[Difference]
    slices: list[Slice]


def summarise(run: RunData) -> Summary:
    scored = ScoredRun(run)
    figures = {name: explainer_figures(scored, name) for name in scored.records}
    parts = slices(scored)
    judgements = {
        name: {axis: _with_weak_slices(judge(scored, name, own, axis), scored, parts, name, axis) for axis in AXES}
        for name, own in figures.items()
    }
    verdicts = {
        name: Verdict(faithfulness=judged["faithfulness"].outcome, stability=judged["stability"].outcome)
        for name, judged in judgements.items()
    }
    return Summary(
        passed=bool(verdicts) and all(verdict == _PASSED for verdict in verdicts.values()),
        headline=_headline(verdicts, figures, scored.thresholds),
        verdicts=verdicts,
        judgements=judgements,
        notices=_notices(scored, figures),
        thresholds=scored.thresholds,
        model=run.info.model,
        data=run.info.data,
        attack=scored.attack_method,
        explainers=figures,
        differences=_differences(scored),
        slices=parts,
    )


def _headline(verdicts: dict[str, Verdict], figures: dict[str, ExplainerFigures], limits: VerdictSettings) -> str:
    audited = max((own.counts.ok for own in figures.values()), default=0)
    failing = sum("fail" in (verdict.faithfulness, verdict.stability) for verdict in verdicts.values())
    if not audited:
        return "No document could be audited."
    if audited < limits.min_documents and not failing:
        return f"No verdict yet: a pass needs {limits.min_documents} documents, and this audit has {audited}."
    clauses = []
    for outcomes, (one, many) in _STANDINGS.items():
        names = [name for name, verdict in verdicts.items() if (verdict.faithfulness, verdict.stability) == outcomes]
        if names:
            clauses.append(f"{', '.join(names[:-1])} and {names[-1]} {many}" if names[1:] else f"{names[0]} {one}")
    if len(verdicts) <= _MOST_NAMED:
        return "; ".join(clauses) + "."
    passing = sum(verdict == _PASSED for verdict in verdicts.values())
    return f"Of {len(verdicts)} explainers, {passing} passed both tests and {failing} failed at least one."


def _notices(scored: ScoredRun, figures: dict[str, ExplainerFigures]) -> list[str]:
    notices = []
    if setting(scored.info, "preset") == "quick":
        notices.append(
            "This is only a first look: the quick preset uses small budgets. Use --preset standard for a decision."
        )
    if missing := sum(own.counts.missing for own in figures.values()):
        expected = sum(own.counts.expected for own in figures.values())
        notices.append(f"The run is unfinished: it lacks {missing:,} of {wording.count(expected, 'result')}.")
    if scored.info.redacted:
        notices.append("Redacted: each word is replaced by its position (w1, w2, …). The figures are unchanged.")
    return notices + scored.info.notices


def _with_weak_slices(judgement: Judgement, scored: ScoredRun, parts: list[Slice], name: str, axis: Axis) -> Judgement:
    """A pass on average should not hide a part of the data that would fail alone."""
    threshold = getattr(scored.thresholds, axis)
    weak = [
        f"{part.dimension} “{part.name}”"
        for part in parts
        if decide(part.explainers[name].on(axis), threshold, scored.thresholds, obstructed=False) == "fail"
    ]
    if judgement.outcome != "pass" or not weak:
        return judgement
    caveat = f"It falls short on part of the data: {', '.join(weak)}."
    return judgement.model_copy(update={"caveats": [*judgement.caveats, caveat]})


def _differences(scored: ScoredRun) -> list[Difference]:
    compared = []
    for axis in AXES:
        scores = {name: scored.scores(records, axis) for name, records in scored.records.items()}
        for first, second in combinations(scores, 2):
            if pairs := [(score, scores[second][row]) for row, score in scores[first].items() if row in scores[second]]:
                compared.append((axis, first, second, pairs))
    bootstrap = scored.bootstrap.corrected(len(compared))
    differences = []
    for axis, first, second, pairs in compared:
        if estimate := bootstrap.difference(pairs, RANGES[axis]):
            better = _better(estimate, first, second, scored.thresholds)
            differences.append(Difference(axis=axis, first=first, second=second, difference=estimate, better=better))
    return differences


def _better(difference: Estimate, first: str, second: str, thresholds: VerdictSettings) -> str | None:
    if difference.low is None or difference.high is None or not can_tell(difference, thresholds):
        return None
    return first if difference.low > ROUNDING else second if difference.high < -ROUNDING else None
