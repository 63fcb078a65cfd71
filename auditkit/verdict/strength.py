"""The conditions that keep a weak attack from giving a stability pass."""

from collections import Counter
from statistics import fmean, median_high

from auditkit import reasons, wording
from auditkit.metrics.intervals import chance_rbo
from auditkit.settings.methods import DEFAULT_METHOD
from auditkit.verdict import causes
from auditkit.verdict.advice import run_again
from auditkit.verdict.axis import Advice, Case, Obstacle
from auditkit.verdict.conditions import GO_ON, clearly_above, may_be_above
from auditkit.verdict.scores import setting

_MOST_INTRUDED = 0.5
_STOP_SKIPPING = Advice("explainer", "The explainer skips edited texts. Make it explain any text that it is given.")


def real_attack(case: Case) -> Obstacle | None:
    """An explainer that does not survive a weak attack has still failed, but surviving one shows little."""
    method, name = case.run.attack_method, case.run.attack_name
    if not method.measures_stability:
        sentence = "No attack was run."
    elif not method.edits:
        sentence = f"The {name} baseline swaps no word, so it cannot give a pass."
    elif not method.supports_pass:
        sentence = f"The {name} attack is a baseline that does not aim at the ranking, so it cannot give a pass."
    elif setting(case.run.info, "attack", "choice") == "random":
        sentence = "An attack that takes its substitutes at random cannot give a pass."
    else:
        return None
    settings: dict[str, object] = {"attack.method": DEFAULT_METHOD}
    # The default method refuses to start with these at random.
    for key, usual in {"choice": "best", "order": "ascending"}.items():
        if setting(case.run.info, "attack", key) == "random":
            settings[f"attack.{key}"] = usual
    return Obstacle(sentence, run_again("weak_attack", settings))


def search_not_cut_short(case: Case) -> Obstacle | None:
    """A search that stops at its first success leaves the damage that it could have done unmeasured."""
    if case.limits.rules < 2 or not setting(case.run.info, "attack", "stop_early"):
        return None
    target = setting(case.run.info, "attack", "success_rbo")
    if target < case.threshold and not any(attack.success for attack in case.attacks):
        return None
    return Obstacle(
        f"The search stopped as soon as the RBO was {target:g} or less, so it did not do all the harm that it could.",
        run_again("weak_attack", {"attack.stop_early": False}),
    )


def attack_went_on(case: Case) -> Obstacle | None:
    if not case.is_spared:
        return None
    return Obstacle(
        f"The attack ended after {wording.count(len(case.searched), 'document')}, since the explainer’s own noise "
        "looked enough to fail it. Only that was measured on the others.",
        causes.noise(case)
        or run_again("weak_attack", {"verdict.until_settled": False}, "To attack them all, audit into a new folder"),
    )


def edits_to_try(case: Case) -> Obstacle | None:
    audited, untested, allowed = len(case.searched), len(case.searched) - case.counts.tested, case.limits.max_untested
    if not case.run.attack_method.edits or not untested:
        return None
    if not case.attacks:
        given = Counter((record.attack_reason_code, record.attack_reason or "") for record in case.searched)
        (code, sentence), _ = given.most_common(1)[0]
        why = sentence.removeprefix(reasons.SKIPPED_IN_ATTACK).strip(" .") or "not tested"
        return Obstacle(
            f"The attack could try nothing on any document ({why}).",
            Advice("weak_attack", "To test stability, give the explainer itself, as file.py:name.")
            if code == reasons.FROM_A_FILE.code
            else _widen(case),
        )
    if untested / audited <= allowed or not _worth_telling(case):
        return None
    return Obstacle(
        f"The attack had nothing to try on {untested:,} of {wording.count(audited, 'document')}; "
        f"a pass allows {100 * allowed:g}%.",
        _widen(case),
        is_lasting=clearly_above(untested, audited, allowed),
    )


def enough_candidates(case: Case) -> Obstacle | None:
    """With no more candidates than it may keep, a search has nothing to choose from."""
    if case.limits.rules < 2 or not _worth_telling(case) or median_tried(case) >= case.limits.min_candidates:
        return None
    few = sum(tried < case.limits.min_candidates for tried in _tried(case))
    return Obstacle(
        f"The test was weak: a pass needs a median of {case.limits.min_candidates} candidate edits a document, "
        f"and this has {median_tried(case)}.",
        _widen(case),
        is_lasting=clearly_above(few, len(case.searched), 0.5),
    )


def median_tried(case: Case) -> int:
    return median_high(_tried(case))


def _tried(case: Case) -> list[int]:
    return [record.attack.tried if record.attack else 0 for record in case.searched]


def _widen(case: Case) -> Advice:
    info, lead = case.run.info, "The attack is too weak for these texts."
    skipping = {reasons.EDITS_SKIPPED.code, reasons.SKIPPED_IN_ATTACK.code}
    untested = len(case.searched) - case.counts.tested
    if 2 * sum(record.attack_reason_code in skipping for record in case.searched) > untested:
        return _STOP_SKIPPING
    if case.run.attack_method.custom:
        return Advice("weak_attack", f"{lead} Let your transformation offer more edits, or audit longer texts.")
    settings: dict[str, object] = {}
    # Whoever has switched the networks off wants none downloaded.
    if setting(info, "attack", "synonyms") == "wordnet" and setting(info, "attack", "encoder") != "none":
        settings["attack.synonyms"] = "contextual"
    if not {"form", "typos"} <= set(setting(info, "attack", "edits") or ()):
        settings["attack.edits"] = "synonyms,form,typos"
    other = "give synonyms that cover their subject (attack.synonyms), or audit longer texts"
    if settings:
        return run_again("weak_attack", settings, f"{lead} Run again", f", or {other}")
    return Advice("weak_attack", f"{lead} Allow the prediction to move more (attack.max_probability_change), {other}.")


def noise_was_sought(case: Case) -> Obstacle | None:
    if case.limits.rules < 2 or (case.run.info.settings.get("attack") or {}).get("noise_check") != "seeds":
        return None
    return Obstacle(
        "Only the seed was changed in the search for noise, so ties or a fixed random state would look stable.",
        run_again("weak_attack", {"attack.noise_check": "full"}),
    )


def harder_than_chance(case: Case) -> Obstacle | None:
    if not _worth_telling(case):
        return None
    chance = fmean(chance_rbo(len(attack.ranking_before), attack.p) for attack in case.attacks)
    if chance < case.threshold:
        return None
    return Obstacle(
        f"These texts are so short that random rankings would agree at {wording.number(chance)}, "
        "which meets the threshold.",
        Advice("weak_attack", "Audit longer texts, or declare a higher verdict.stability."),
    )


def few_intrusions(case: Case) -> Obstacle | None:
    """An explainer that puts any unfamiliar word first gets every swap rejected, and so would look stable."""
    attacks = case.attacks
    explained, intruded = sum(each.explained for each in attacks), sum(each.intruded for each in attacks)
    if intruded <= _MOST_INTRUDED * explained or not _worth_telling(case):
        return None
    return Obstacle(
        f"In {intruded:,} of {explained:,} changed texts a substitute became a top word, and the attack rejects those.",
        run_again("weak_attack", {"attack.keep_substitutes_out": False}, rest=", which counts them"),
    )


def few_skipped_edits(case: Case) -> Obstacle | None:
    """An explainer that skips the edited texts that it would get wrong chooses its own test."""
    skipping, allowed = _skipping(case), case.limits.max_lost
    if case.limits.rules < 2 or skipping <= allowed * len(case.attacks):
        return None
    return Obstacle(
        f"It refused to explain an edited text in {skipping:,} of {wording.count(len(case.attacks), 'document')}; "
        f"a pass allows {100 * allowed:g}%.",
        _STOP_SKIPPING,
    )


def surely_few_skipped_edits(case: Case) -> Obstacle | None:
    skipping, allowed = _skipping(case), case.limits.max_lost
    if case.limits.rules < 2 or not may_be_above(skipping, len(case.attacks), allowed):
        return None
    return Obstacle(
        f"It refused to explain an edited text in {skipping:,} of {wording.count(len(case.attacks), 'document')}: "
        f"it is too early to tell whether that stays within {100 * allowed:g}%.",
        GO_ON,
    )


def _skipping(case: Case) -> int:
    return sum(attack.skipped > 0 for attack in case.attacks)


def _worth_telling(case: Case) -> bool:
    """Too few documents, or a baseline for an attack, already rule a pass out and are what the reader must fix."""
    return len(case.searched) >= case.limits.min_documents and bool(case.attacks) and not real_attack(case)
