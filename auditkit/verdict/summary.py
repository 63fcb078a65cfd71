"""`summary.json`: every figure and verdict of a run, computed from its records alone."""

from itertools import combinations

from auditkit import reasons, wording
from auditkit.metrics.intervals import ROUNDING, Estimate
from auditkit.records.folder import RunData
from auditkit.records.schema import FORMAT_VERSION, DataInfo, ModelInfo
from auditkit.settings.verdict import LATEST_RULES, VerdictSettings
from auditkit.values import Value
from auditkit.verdict.axes import AXES
from auditkit.verdict.axis import Case, Outcome, can_tell, decide
from auditkit.verdict.causes import brittle_model
from auditkit.verdict.coverage import coverage_notices
from auditkit.verdict.edits import describe_edits
from auditkit.verdict.figures import ExplainerFigures, explainer_figures
from auditkit.verdict.judgement import Judgement, judge
from auditkit.verdict.scope import scope_of
from auditkit.verdict.scores import ScoredRun, setting
from auditkit.verdict.slices import Slice, slices
from auditkit.verdict.stability import STABILITY

# One explainer's outcomes, by axis.
Verdict = dict[str, Outcome]
# By explainer, then by axis.
Judgements = dict[str, dict[str, Judgement]]

_MOST_NAMED = 4
_WORTH_TELLING = 1.05

FIRST_LOOK = "This is only a first look: the quick preset uses small budgets. Use --preset standard for a decision."


class Difference(Value):
    """`first` less `second` on the documents that both have. All such intervals of a run hold at once."""

    axis: str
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
    judgements: Judgements
    # By explainer: the budget and the texts that its verdict speaks for.
    scopes: dict[str, str]
    notices: list[str]
    thresholds: VerdictSettings
    model: ModelInfo
    data: DataInfo
    attack: str
    # What the attack tried, in words.
    edits: str | None
    explainers: dict[str, ExplainerFigures]
    differences: list[Difference]
    slices: list[Slice]

    @property
    def audited_nothing(self) -> bool:
        return not any(figures.counts.ok for figures in self.explainers.values())


def summarise(run: RunData) -> Summary:
    scored = ScoredRun(run)
    figures = {name: explainer_figures(scored, name) for name in scored.records}
    parts = slices(scored)
    judgements = {
        name: {axis.name: _judge_with_slices(Case(scored, name, axis), parts) for axis in AXES.values()}
        for name in figures
    }
    verdicts = {name: {axis: each.outcome for axis, each in judged.items()} for name, judged in judgements.items()}
    return Summary(
        passed=bool(verdicts) and all(map(_passes, verdicts.values())),
        headline=_headline(verdicts, figures, scored),
        verdicts=verdicts,
        judgements=judgements,
        scopes={name: scope_of(run.info, name) for name in figures},
        notices=_notices(scored, figures, judgements),
        thresholds=scored.thresholds,
        model=run.info.model,
        data=run.info.data,
        attack=scored.attack_name,
        edits=describe_edits(scored),
        explainers=figures,
        differences=_differences(scored),
        slices=parts,
    )


def _headline(verdicts: dict[str, Verdict], figures: dict[str, ExplainerFigures], scored: ScoredRun) -> str:
    limits = scored.thresholds
    audited = max((own.counts.ok for own in figures.values()), default=0)
    failing = sum("fail" in verdict.values() for verdict in verdicts.values())
    if not audited:
        return "No document could be audited."
    if not any(scored.responds(record) for name in figures for record in scored.audited(name)):
        return "No verdict: the model does not respond to words."
    if audited < limits.min_documents and not failing:
        return f"No verdict yet: a pass needs {limits.min_documents} documents, and this audit has {audited}."
    if len(verdicts) <= _MOST_NAMED:
        alike: dict[tuple[Outcome, ...], list[str]] = {}
        for name in sorted(verdicts, key=lambda name: _standing(verdicts[name])):
            alike.setdefault(tuple(verdicts[name].values()), []).append(name)
        return "; ".join(_clause(names, verdicts[names[0]]) for names in alike.values()) + "."
    passing = sum(map(_passes, verdicts.values()))
    return f"Of {len(verdicts)} explainers, {passing} passed both tests and {failing} failed at least one."


def _passes(verdict: Verdict) -> bool:
    return set(verdict.values()) == {"pass"}


def _standing(verdict: Verdict) -> tuple[list[bool], list[bool]]:
    """Sorts the best first: by what was failed, then by what was not passed."""
    return [each == "fail" for each in verdict.values()], [each != "pass" for each in verdict.values()]


def _clause(names: list[str], verdict: Verdict) -> str:
    subject, verb = wording.listed(names), "are" if names[1:] else "is"
    passed, failed = (
        wording.listed([AXES[axis].adjective for axis in verdict if verdict[axis] == outcome])
        for outcome in ("pass", "fail")
    )
    undecided = wording.listed([axis for axis in verdict if verdict[axis] == "inconclusive"])
    if not passed and not undecided:
        return f"{subject} {'fail' if names[1:] else 'fails'} both tests"
    if failed:
        return f"{subject} {verb} {passed and passed + ' but '}not {failed}"
    if not passed:
        return f"{subject} {verb} undecided on both tests"
    return f"{subject} {verb} {passed}" + (undecided and f", with {undecided} undecided")


def _notices(scored: ScoredRun, figures: dict[str, ExplainerFigures], judgements: Judgements) -> list[str]:
    notices = []
    if setting(scored.info, "preset") == "quick" and not scored.thresholds.until_settled:
        notices.append(FIRST_LOOK)
    if missing := sum(own.counts.missing for own in figures.values()):
        expected = sum(own.counts.expected for own in figures.values())
        notices.append(f"The run is unfinished: it lacks {missing:,} of {wording.count(expected, 'result')}.")
    if any(each.stop and each.stop.reason == "unfinished" for own in judgements.values() for each in own.values()):
        notices.append("The run is unfinished: it ended before every outcome was settled.")
    is_lean = any(record.bounds and record.bounds.search == "lean" for record in scored.run.records)
    if is_lean and scored.lean_correction >= _WORTH_TELLING:
        notices.append(
            f"Most ceilings come from a lean search. They are raised by {wording.percent(scored.lean_correction - 1)}, "
            "which is what the full search added on the first documents."
        )
    lacking = {r.row: r.language for r in scored.run.records if reasons.NO_SYNONYMS.code in r.flag_codes}
    if lacking:
        languages = ", ".join(sorted(set(map(str, lacking.values()))))
        notices.append(f"{wording.count(len(lacking), 'document')}: {reasons.NO_SYNONYMS.filled(language=languages)}")
    if scored.thresholds.rules < LATEST_RULES:
        notices.append(
            f"This run keeps the verdicts of version {scored.thresholds.rules} of the rules. Newer rules exist, which "
            "need more measurements. To apply them, audit again into a new folder "
            f"with --set verdict.rules={LATEST_RULES}."
        )
    cases = (Case(scored, name, STABILITY) for name in figures)
    if brittle := next(filter(None, map(brittle_model, cases)), None):
        notices.append(brittle.sentence)
    notices += coverage_notices(scored)
    if scored.info.redacted:
        notices.append("Redacted: each word is replaced by its position (w1, w2, …). The figures are unchanged.")
    return notices + scored.info.notices


def _judge_with_slices(case: Case, parts: list[Slice]) -> Judgement:
    """A pass on average should not hide a part of the data that would fail alone."""
    judgement = judge(case)
    weak = [
        f"{part.dimension} “{part.name}”"
        for part in parts
        if decide(part.explainers[case.explainer][case.axis.name], case.threshold, case.limits, obstructed=False)
        == "fail"
    ]
    if judgement.outcome != "pass" or not weak:
        return judgement
    caveat = f"It falls short on part of the data: {', '.join(weak)}."
    return judgement.model_copy(update={"caveats": [*judgement.caveats, caveat]})


def _differences(scored: ScoredRun) -> list[Difference]:
    compared = []
    for axis in AXES.values():
        scores = {name: axis.scores(scored, records) for name, records in scored.records.items()}
        for first, second in combinations(scores, 2):
            if pairs := [(score, scores[second][row]) for row, score in scores[first].items() if row in scores[second]]:
                compared.append((axis, first, second, pairs))
    bootstrap = scored.bootstrap.corrected(len(compared))
    differences = []
    for axis, first, second, pairs in compared:
        if estimate := bootstrap.difference(pairs, axis.range):
            better = _better(estimate, first, second, scored.thresholds)
            differences.append(
                Difference(axis=axis.name, first=first, second=second, difference=estimate, better=better)
            )
    return differences


def _better(difference: Estimate, first: str, second: str, thresholds: VerdictSettings) -> str | None:
    if difference.low is None or difference.high is None or not can_tell(difference, thresholds):
        return None
    return first if difference.low > ROUNDING else second if difference.high < -ROUNDING else None
