"""A test's outcome for one explainer, in plain sentences, and what to do about it."""

import re
from collections.abc import Iterator
from statistics import median_high
from typing import Any

from auditkit import reasons, wording
from auditkit.metrics.intervals import average
from auditkit.records.schema import Attack
from auditkit.values import Value
from auditkit.verdict.advice import Advice, Cause, documents_to_settle, more_documents, run_again
from auditkit.verdict.cases import Case, describe_losses
from auditkit.verdict.rule import SCORES, STABILITY, JudgedScore, Outcome
from auditkit.verdict.scores import edits_tried

KIND_NAMES = {"synonyms": "synonyms", "form": "other ways of writing", "typos": "typos", "custom": "your own edits"}
_MORE_SAMPLES = 4
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_FAILS = {
    "faithfulness": "Its order of the {unit}s is too far from the model’s.",
    "top_words": "The {unit}s that it shows first are not the ones that move the model.",
    "stability": "Its explanation changes while the prediction stays.",
    "quotes": "Its quotes do not decide the label clearly more than other words of the text do.",
}
_PASSES = {
    "faithfulness": "The {unit}s that it ranks highest are the ones that move the model.",
    "stability": "Its explanation held under harmless edits.",
    "quotes": "Its quotes decide the label, and other words of the text do not.",
}
_CLAIMS = {
    "sizes": "It claims only how much each {unit} matters, so its top {unit}s are judged without signs.",
    "order": "It gives only an order, so we check that its first {unit}s support the explained class most.",
}


class Judgement(Value):
    outcome: Outcome
    # The verdict's own sentences: what it comes to, the figures that decided it, and what was tested.
    finding: str
    # What a pass lacks besides its scores, and what qualifies the scores without changing the outcome.
    obstacles: list[str]
    caveats: list[str]
    scores: dict[str, JudgedScore]
    # The documents of the look that decided, with or without a score.
    documents: int
    advice: str | None = None
    # The advice as a code, and the `--set` values that it asks for.
    cause: Cause | None = None
    settings: dict[str, Any] = {}

    @property
    def conclusion(self) -> str:
        return _SENTENCE_END.split(self.finding)[0]

    @property
    def notes(self) -> list[str]:
        """All other sentences, except those that only state a score: the outputs show the scores apart."""
        tested = [each for each in _SENTENCE_END.split(self.finding)[1:] if not each.startswith("It scores ")]
        return [*self.obstacles, *tested, *self.caveats]


def judge(case: Case) -> Judgement:
    return Judgement(
        outcome=case.outcome,
        finding=" ".join([*_conclusion(case), *_what_was_tested(case)]),
        obstacles=[] if case.outcome == "fail" else [gap.sentence for gap in case.gaps],
        caveats=list(_caveats(case)),
        scores=case.scores,
        documents=len(case.records),
        **_advice(case)._asdict(),
    )


def _conclusion(case: Case) -> Iterator[str]:
    """The outcome in words, then the scores that led to it."""
    unit = case.run.unit
    deciding = [score for score, each in case.scores.items() if each.outcome == case.outcome]
    own = "quotes" if case.has_quotes and case.test != STABILITY else None
    if case.outcome == "pass":
        yield _PASSES[own or case.test].format(unit=unit)
    elif case.outcome == "fail":
        yield _FAILS[own or deciding[-1]].format(unit=unit)
    elif case.gaps:
        yield "Too little was tested."
        deciding = list(case.scores)
    else:
        yield "It is too close to call."
    for score in deciding:
        threshold = case.run.threshold(score)
        figure = wording.with_interval(case.scores[score].estimate, threshold)
        yield f"It scores {figure} on {SCORES[score]}, where a pass needs {wording.threshold(threshold)}."


def _what_was_tested(case: Case) -> Iterator[str]:
    if case.outcome == "pass" and case.unjudged:
        yield f"Of the {len(case.run.info.classes_to_cover):,} classes, {len(case.unjudged):,} were not judged."
    attacks = [record.attack for record in case.scored if record.attack and record.attack.tried]
    if case.test == STABILITY and case.has_quotes:
        yield f"It was asked again, also after {wording.count(sum(map(edits_tried, case.scored)), 'edit')} in all."
    if case.test != STABILITY or not attacks:
        return
    tried = wording.count(sum(attack.tried for attack in attacks), "edit")
    yield f"The attack tried {tried} in {wording.count(len(attacks), 'document')}: {describe_edits(attacks)}."
    if case.run.settings.get("attack.encoder") == "none":
        yield "No language model checked that they keep the meaning."
    lacking = [str(record.language) for record in case.scored if reasons.NO_SYNONYMS.code in record.flag_codes]
    if lacking:
        languages = wording.listed(sorted(set(lacking)))
        yield f"It had no synonyms for the language of {wording.count(len(lacking), 'document')} ({languages})."


def describe_edits(attacks: list[Attack]) -> str | None:
    """Such as "synonyms and typos". None if nothing was tried."""
    kinds = {kind for attack in attacks for kind, tried in attack.tried_by_kind.items() if tried}
    return wording.listed([name for kind, name in KIND_NAMES.items() if kind in kinds]) or None


def _caveats(case: Case) -> Iterator[str]:
    unit = case.run.unit
    if case.losses and case.outcome != "inconclusive":
        yield describe_losses(case)
    if case.test == STABILITY:
        if any(record.attack and record.attack.fixed_draws for record in case.scored):
            yield "It ignores task.seed, so its noise was found by shifting its random draws in another way."
        return
    invented = [record.invented_quotes for record in case.scored if record.invented_quotes]
    if invented:
        yield f"It invented {wording.count(sum(invented), 'quote')} in {wording.count(len(invented), 'document')}."
    for claim in sorted({record.claim for record in case.scored} & _CLAIMS.keys()):
        yield _CLAIMS[claim].format(unit=unit)
    partial = [each.shown_words for each in case.scored if each.shown_words and 2 * each.shown_words < each.units]
    if 2 * len(partial) > len(case.scored) and not case.has_quotes:
        shown = wording.count(median_high(partial), unit)
        yield f"It shows about {shown} of each text, and is measured against the best that so many can do."
    if any(record.held_out for record in case.scored):
        yield f"It searches by removing {unit}s, so its order is judged by replacing them, which it cannot practise."


def _advice(case: Case) -> Advice:
    if case.outcome == "pass":
        return Advice()
    if case.outcome == "fail":
        return _after_a_fail(case)
    if case.gaps:
        return case.gaps[0].advice
    open_scores = [each for each in case.scores.values() if each.outcome == "inconclusive"]
    wanted = max(documents_to_settle(each.estimate, each.threshold) for each in open_scores)
    return more_documents(case.run, "too_close", wanted)


def _after_a_fail(case: Case) -> Advice:
    """The likeliest cause that the records show, and its cure."""
    if case.explainer == "random":
        return Advice("explainer", "Nothing: this is the control, which ranks words at random and is there to fail.")
    if case.has_quotes:
        cure = "Lower its temperature" if case.test == STABILITY else "Ask for short, exact quotes"
        return Advice("quotes", f"Do not show these quotes as reasons. {cure} or try another model, and audit again.")
    if case.test != STABILITY and any((each.estimate.high or 0.0) < 0 for each in case.scores.values()):
        sentence = "It is worse than random. Check that a positive weight supports the class in task.target."
        return Advice("wrong_class", sentence)
    if case.run.info.recommend:
        return Advice("explainer", "Name other explainers or larger budgets with --explainer, or improve the model.")
    noise = average(record.floor_rbo for record in case.run.audited(case.explainer))
    lost = 1 - case.scores[case.test].estimate.mean
    # Noise is the cause where it is half of what the score lacks.
    if noise is not None and 2 * (1 - noise) >= lost:
        return _less_noise(case, noise)
    weights = [unit.weight for record in case.scored if record.claim == "signs" for unit in record.explanation]
    if case.test != STABILITY and weights and min(weights) >= 0 < max(weights):
        sentence = "No weight is negative. If it shows only sizes, return auditkit.Explanation(weights, signed=False)."
        return Advice("unsigned", sentence)
    lead = "Read the edits in the report. If they are harmless, do" if case.test == STABILITY else "Do"
    sentence = f"{lead} not show these explanations. `auditkit recommend` looks for an explainer that passes."
    return Advice("explainer", sentence)


def _less_noise(case: Case, noise: float) -> Advice:
    lead = f"Asked twice about the same text, it agrees with itself at only {wording.number(noise)}."
    if not case.run.info.model.deterministic:
        return Advice("noise", f"{lead} The model’s own answers vary, so switch off its dropout or sampling.")
    budget = case.run.budget(case.explainer)
    if not budget:
        return Advice("noise", f"{lead} Give it {_MORE_SAMPLES} times as many samples, and audit it again.")
    key, amount = budget.popitem()
    larger = f"{case.explainer.partition('@')[0]}@{_MORE_SAMPLES * amount}"
    return run_again("noise", {"explainers": [larger]}, f"{lead} Give it more {key.partition('.')[2]}: audit")
