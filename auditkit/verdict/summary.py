"""`summary.json`: every figure and verdict of a run, computed from its records alone."""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter

from auditkit import wording
from auditkit.errors import refusing
from auditkit.metrics.intervals import average
from auditkit.records.folder import SUMMARY_FILE, RunData, is_from_another_release, passes_spent
from auditkit.records.schema import FORMAT_VERSION, Extension
from auditkit.values import Value
from auditkit.verdict.cases import case_of
from auditkit.verdict.figures import explainer_figures
from auditkit.verdict.judgement import Judgement, describe_edits, judge
from auditkit.verdict.recommendation import Recommendation, audit_of, recommendation_of
from auditkit.verdict.rule import FAITHFULNESS, STABILITY, TESTS, Outcome, worst
from auditkit.verdict.scores import ScoredRun
from auditkit.verdict.slices import differences, slices

# What each method's own package uses unless it is told otherwise.
_PACKAGE_DEFAULTS = {"lime.samples": 5000, "shap.passes": 500, "ig.steps": 50}
_MOST_NAMED = 4
# What the headline calls an explainer, by the outcomes of its two tests.
_FINDINGS = {
    ("pass", "pass"): "faithful and stable",
    ("pass", "fail"): "faithful but not stable",
    ("pass", "inconclusive"): "faithful, with stability undecided",
    ("fail", "pass"): "stable but not faithful",
    ("fail", "fail"): "neither faithful nor stable",
    ("fail", "inconclusive"): "not faithful, with stability undecided",
    ("inconclusive", "pass"): "stable, with faithfulness undecided",
    ("inconclusive", "fail"): "not stable, with faithfulness undecided",
    ("inconclusive", "inconclusive"): "undecided on both tests",
}
# A notice tells of edits that were set aside once this share of the attacked documents has one.
_OFTEN_SET_ASIDE = 1 / 3


class Stored(Value):
    """The verdicts of a run of another release. They are read from its summary, and never computed again."""

    passed: bool = False
    # None in a redacted copy.
    headline: str | None = "No verdict: another release of auditkit began this run, and stored none."
    judgements: dict[str, dict[str, Judgement]] = {}
    recommendation: Recommendation | None = None


class Summary:
    """Its attributes are the fields of `summary.json`, except for those that are `unwritten`."""

    unwritten = ("scored", "audited_nothing")

    def __init__(self, run: RunData) -> None:
        with refusing(f"Cannot read the verdicts in {SUMMARY_FILE}", kind=ValueError):
            stored = Stored.model_validate(run.stored or {}) if is_from_another_release(run.info) else None
        found = stored.recommendation if stored else run.info.recommend and recommendation_of(run)
        # For a recommendation, all else describes the audit of the winner, or of the closest entrant.
        self.scored = scored = audit_of(run, found.shown) if found else ScoredRun(run)
        # By explainer, then by test.
        judgements = stored.judgements if stored else {name: _judgements(scored, name) for name in scored.records}
        verdicts = {name: {test: each.outcome for test, each in tests.items()} for name, tests in judgements.items()}
        if stored:
            self.passed = stored.passed
            self.headline = stored.headline or _headline(scored, verdicts)
        else:
            self.passed = all(worst(verdict.values()) == "pass" for verdict in verdicts.values())
            self.headline = _recommendation_headline(found) if found else _headline(scored, verdicts)
        self.judgements = judgements
        self.recommendation = found
        self.format_version = FORMAT_VERSION
        self.verdicts = verdicts
        self.labels = {name: _label(scored, name) for name in scored.records}
        self.notices = [*_notices(self), *run.info.notices]
        self.thresholds = scored.thresholds
        self.model = run.info.model
        self.data = run.info.data
        self.attack = scored.attack_name
        self.edits = describe_edits([record.attack for record in scored.run.records if record.attack])
        self.explainers = {name: explainer_figures(scored, name, judgements.get(name, {})) for name in scored.records}
        self.differences = differences(scored)
        self.slices = slices(scored)
        self.spent = passes_spent(run.records)
        self.audited_nothing = not any(map(scored.audited, scored.records))


def as_json(value: object) -> Any:
    """A summary or a comparison as dicts and lists. An object gives its attributes, but none that is `unwritten`."""

    def fields(part: object) -> dict[str, Any]:
        return {key: field for key, field in vars(part).items() if key not in getattr(part, "unwritten", ())}

    return TypeAdapter(Any).dump_python(value, mode="json", fallback=fields)


def _judgements(scored: ScoredRun, explainer: str) -> dict[str, Judgement]:
    return {test: judge(case_of(scored, explainer, test)) for test in TESTS}


def _label(scored: ScoredRun, name: str) -> str:
    """The name in a verdict. It carries the budget, as in lime@500, unless that is the package's own."""
    unusual = [amount for key, amount in scored.budget(name).items() if amount != _PACKAGE_DEFAULTS.get(key)]
    return f"{name}@{unusual[0]}" if unusual and "@" not in name else name


def _recommendation_headline(found: Recommendation) -> str:
    if found.explainer:
        cost = f"about {found.passes or 0:,.0f} model passes an explanation"
        return f"Use {found.shown}: it is the cheapest that passed both tests, at {cost}."
    lead = "No explainer passed both tests." if found.finished else "No explainer has passed both tests yet."
    return lead + (f" {found.closest} came closest." if found.closest else "")


def _headline(scored: ScoredRun, verdicts: dict[str, dict[str, Outcome]]) -> str:
    if not any(map(scored.audited, scored.records)):
        return "No document could be audited."
    if len(verdicts) > _MOST_NAMED:
        passing = sum(set(verdict.values()) == {"pass"} for verdict in verdicts.values())
        failing = sum("fail" in verdict.values() for verdict in verdicts.values())
        return f"Of {len(verdicts)} explainers, {passing} passed both tests and {failing} failed at least one."
    alike: dict[str, list[str]] = {}
    for name, verdict in verdicts.items():
        alike.setdefault(_FINDINGS[verdict[FAITHFULNESS], verdict[STABILITY]], []).append(_label(scored, name))
    clauses = [f"{wording.listed(names)} {'are' if names[1:] else 'is'} {finding}" for finding, names in alike.items()]
    return "; ".join(clauses) + "."


def _notices(summary: Summary) -> Iterator[str]:
    scored, info, found = summary.scored, summary.scored.info, summary.recommendation
    if scored.run.stored:
        yield "Another release of auditkit made this run. These are the verdicts that it stored, under its own rules."
    causes = {each.cause for tests in summary.judgements.values() for each in tests.values()}
    if (not found.finished) if found else "unfinished" in causes:
        yield "The run is unfinished."
    attacked = {record.row for record in scored.run.records if record.attack and record.attack.tried}
    followed = {record.row for record in scored.run.records if record.attack and record.attack.backed}
    if followed and len(followed) >= _OFTEN_SET_ASIDE * len(attacked):
        yield (
            f"In {len(followed):,} of {wording.count(len(attacked), 'attacked document')} an edit was set aside, since "
            "the model itself then relies on other words. That is common, and counts against no explainer."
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
