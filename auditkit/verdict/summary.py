"""`summary.json`: every figure and verdict of a run, computed from its records alone."""

from collections.abc import Iterator
from itertools import combinations

from auditkit import wording
from auditkit.errors import InputError, describe
from auditkit.metrics.intervals import ROUNDING, Estimate, average, mean_interval, shared_confidence
from auditkit.records.folder import SUMMARY_FILE, RunData, is_from_another_release, passes_spent
from auditkit.records.schema import FORMAT_VERSION, DataInfo, Extension, ModelInfo
from auditkit.settings.verdict import VerdictSettings
from auditkit.values import Value
from auditkit.verdict.cases import case_of
from auditkit.verdict.figures import ExplainerFigures, explainer_figures
from auditkit.verdict.judgement import Judgement, describe_edits, judge
from auditkit.verdict.recommendation import Recommendation, audit_of, recommendation_of
from auditkit.verdict.rule import SCORES, TESTS, Outcome
from auditkit.verdict.scope import label_of
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.slices import Slice, slices

# By explainer, then by test.
Judgements = dict[str, dict[str, Judgement]]

_MOST_NAMED = 4
# The model is called brittle if it follows a harmless edit in this share of the attacked documents.
_BRITTLE = 1 / 3


class Difference(Value):
    """`first` less `second` on the documents that both have. All such intervals of a run hold at once."""

    axis: str
    first: str
    second: str
    difference: Estimate
    # The better one, where the interval excludes 0.
    better: str | None


class Verdicts(Value):
    """What a run concludes. For a run of another release, this is read from its summary and never computed."""

    # Every explainer passed both tests.
    passed: bool
    headline: str | None
    judgements: Judgements
    # Only for `auditkit recommend`. All else then describes the audit of the winner, or of the closest entrant.
    recommendation: Recommendation | None = None


class Summary(Verdicts):
    format_version: int = FORMAT_VERSION
    headline: str
    verdicts: dict[str, dict[str, Outcome]]
    # By explainer: its name with its budget.
    labels: dict[str, str]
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
    # All the model passes of the run.
    spent: int

    @property
    def audited_nothing(self) -> bool:
        return not any(figures.counts.ok for figures in self.explainers.values())


def summarise(run: RunData) -> Summary:
    concluded = _verdicts(run)
    scored = ScoredRun(described_run(run, concluded))
    judgements = concluded.judgements
    verdicts = {name: {test: each.outcome for test, each in tests.items()} for name, tests in judgements.items()}
    labels = {name: label_of(scored.info, name) for name in scored.records}
    attacks = [record.attack for record in scored.run.records if record.attack]
    return Summary(
        passed=concluded.passed,
        headline=concluded.headline or _headline(scored, verdicts, labels),
        judgements=judgements,
        recommendation=concluded.recommendation,
        verdicts=verdicts,
        labels=labels,
        notices=[*_notices(scored, concluded), *run.info.notices],
        thresholds=scored.thresholds,
        model=run.info.model,
        data=run.info.data,
        attack=scored.attack_name,
        edits=describe_edits(attacks),
        explainers={name: explainer_figures(scored, name, judgements.get(name)) for name in scored.records},
        differences=_differences(scored),
        slices=slices(scored),
        spent=passes_spent(run.records),
    )


def described_run(run: RunData, concluded: Verdicts) -> RunData:
    """The audit that a summary describes: the run itself, or one entrant's part of a recommendation."""
    return audit_of(run, concluded.recommendation.shown) if concluded.recommendation else run


def _verdicts(run: RunData) -> Verdicts:
    if is_from_another_release(run.info):
        unfinished = "No verdict: another release of auditkit began this run, and stored none."
        try:
            return Verdicts.model_validate(run.stored or {"passed": False, "headline": unfinished, "judgements": {}})
        except ValueError as error:
            raise InputError(f"Cannot read the verdicts in {SUMMARY_FILE}: {describe(error)}") from error
    recommendation = recommendation_of(run) if run.info.recommend else None
    scored = ScoredRun(audit_of(run, recommendation.shown) if recommendation else run)
    judgements = {
        name: {test.name: judge(case_of(scored, name, test)) for test in TESTS.values()} for name in scored.records
    }
    passed = all(each.outcome == "pass" for tests in judgements.values() for each in tests.values())
    headline = _recommendation_headline(recommendation) if recommendation else None
    return Verdicts(passed=passed, headline=headline, judgements=judgements, recommendation=recommendation)


def _recommendation_headline(found: Recommendation) -> str:
    if found.explainer:
        cost = f"about {found.passes or 0:,.0f} model passes an explanation"
        return f"Use {found.shown}: it is the cheapest that passed both tests, at {cost}."
    lead = "No explainer passed both tests." if found.finished else "No explainer has passed both tests yet."
    return lead + (f" {found.closest} came closest." if found.closest else "")


def _headline(scored: ScoredRun, verdicts: dict[str, dict[str, Outcome]], labels: dict[str, str]) -> str:
    if not any(map(scored.audited, scored.records)):
        return "No document could be audited."
    if len(verdicts) > _MOST_NAMED:
        passing = sum(set(verdict.values()) == {"pass"} for verdict in verdicts.values())
        failing = sum("fail" in verdict.values() for verdict in verdicts.values())
        return f"Of {len(verdicts)} explainers, {passing} passed both tests and {failing} failed at least one."
    alike: dict[tuple[Outcome, ...], list[str]] = {}
    for name, verdict in verdicts.items():
        alike.setdefault(tuple(verdict.values()), []).append(labels[name])
    return "; ".join(_clause(names, outcomes) for outcomes, names in alike.items()) + "."


def _clause(names: list[str], outcomes: tuple[Outcome, ...]) -> str:
    """Such as "lime is faithful but not stable"."""
    subject = f"{wording.listed(names)} {'are' if names[1:] else 'is'}"
    tests = list(zip(TESTS.values(), outcomes, strict=True))
    passed = [test.adjective for test, outcome in tests if outcome == "pass"]
    failed = [test.adjective for test, outcome in tests if outcome == "fail"]
    undecided = [test.name for test, outcome in tests if outcome == "inconclusive"]
    if not passed and not failed:
        return f"{subject} undecided on both tests"
    if len(failed) == len(tests):
        return f"{subject} neither {' nor '.join(failed)}"
    found = " but ".join(filter(None, [wording.listed(passed), *(f"not {each}" for each in failed)]))
    return f"{subject} {found}" + (f", with {undecided[0]} undecided" if undecided else "")


def _notices(scored: ScoredRun, concluded: Verdicts) -> Iterator[str]:
    info = scored.info
    if scored.run.stored:
        yield "Another release of auditkit made this run. These are the verdicts that it stored, under its own rules."
    causes = {each.cause for tests in concluded.judgements.values() for each in tests.values()}
    if not concluded.recommendation.finished if concluded.recommendation else "unfinished" in causes:
        yield "The run is unfinished."
    attacked = {record.row for record in scored.run.records if record.attack and record.attack.tried}
    followed = {record.row for record in scored.run.records if record.attack and record.attack.backed}
    if followed and len(followed) >= _BRITTLE * len(attacked):
        yield (
            f"The model is brittle: in {len(followed):,} of {wording.count(len(attacked), 'attacked document')} a "
            "harmless edit changed the words that it relies on. That fails no explainer."
        )
    reach = average(record.text_reach for record in scored.run.records)
    if reach is not None:
        moved = "output" if info.model.regression else "probability"
        yield f"Only the text is explained. With the other columns fixed, it can move the {moved} by about {reach:.2f}."
    if info.extensions:
        steps = "; then ".join(map(describe_extension, info.extensions))
        is_resized = any(each.documents != each.documents_before for each in info.extensions)
        warning = " Choosing the size after seeing results makes a lucky verdict likelier." if is_resized else ""
        yield f"This run was extended after its start: {steps}.{warning}"
    if info.redacted:
        yield "Redacted: the texts and all figures of single words are withheld. The verdicts are unchanged."


def describe_extension(extension: Extension) -> str:
    before, after, changes = extension.documents_before, extension.documents, []
    if before != after:
        changes.append(f"{wording.count(before, 'document')} {'grown' if after > before else 'cut'} to {after:,}")
    if extension.explainers_added:
        changes.append(f"{wording.listed(extension.explainers_added)} added")
    return " and ".join(changes)


def _differences(scored: ScoredRun) -> list[Difference]:
    compared = {}
    for score in SCORES.values():
        values = {
            name: {record.row: getattr(record.scores, score.name) for record in scored.scored(records, score)}
            for name, records in scored.records.items()
        }
        for first, second in combinations(values, 2):
            shared = values[first].keys() & values[second].keys()
            if shared:
                compared[score.name, first, second] = [values[first][row] - values[second][row] for row in shared]
    confidence = shared_confidence(scored.thresholds.confidence, len(compared))
    differences = []
    for (axis, first, second), changes in compared.items():
        estimate = mean_interval(changes, confidence)
        assert estimate is not None
        is_clear = (
            estimate.n >= scored.thresholds.min_documents and (estimate.low or 0) * (estimate.high or 0) > ROUNDING
        )
        better = (first if estimate.mean > 0 else second) if is_clear else None
        differences.append(Difference(axis=axis, first=first, second=second, difference=estimate, better=better))
    return differences
