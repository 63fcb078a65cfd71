"""The conditions that keep a weak attack from giving a stability pass."""

from collections import Counter
from statistics import fmean

from auditkit import reasons, wording
from auditkit.attack.methods import DEFAULT_METHOD
from auditkit.metrics.intervals import chance_rbo
from auditkit.records.schema import Attack
from auditkit.verdict.axis import Case, Obstacle
from auditkit.verdict.scores import setting

_MOST_INTRUDED = 0.5
_USE_THE_ATTACK = f"Run again with --attack {DEFAULT_METHOD}."
_WIDEN_THE_ATTACK = "Audit longer English texts, or give synonyms that cover their subject (attack.synonyms)."


def attacks_of(case: Case) -> list[Attack]:
    return [record.attack for record in case.records if record.attack]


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
    return Obstacle(sentence, _USE_THE_ATTACK)


def search_not_cut_short(case: Case) -> Obstacle | None:
    """A search that stops at its first success leaves the damage that it could have done unmeasured."""
    if case.limits.rules < 2 or not setting(case.run.info, "attack", "stop_early"):
        return None
    target = setting(case.run.info, "attack", "success_rbo")
    if target < case.threshold and not any(attack.success for attack in attacks_of(case)):
        return None
    return Obstacle(
        f"The search stopped as soon as the RBO was {target:g} or less, so it did not do all the harm that it could.",
        "Run again with --set attack.stop_early=false.",
    )


def edits_to_try(case: Case) -> Obstacle | None:
    audited, untested, allowed = case.counts.ok, case.counts.ok - case.counts.tested, case.limits.max_untested
    if not case.run.attack_method.edits or not untested:
        return None
    if not attacks_of(case):
        given = Counter((record.attack_reason_code, record.attack_reason or "") for record in case.records)
        (code, sentence), _ = given.most_common(1)[0]
        why = sentence.removeprefix(reasons.SKIPPED_IN_ATTACK).strip(" .") or "not tested"
        return Obstacle(
            f"The attack could try nothing on any document ({why}).",
            "To test stability, give the explainer itself, as file.py:name."
            if code == reasons.FROM_A_FILE.code
            else _WIDEN_THE_ATTACK,
        )
    if untested / audited <= allowed or not _worth_telling(case):
        return None
    return Obstacle(
        f"The attack had nothing to try on {untested:,} of {wording.count(audited, 'document')}; "
        f"a pass allows {100 * allowed:g}%.",
        _WIDEN_THE_ATTACK,
    )


def harder_than_chance(case: Case) -> Obstacle | None:
    if not _worth_telling(case):
        return None
    chance = fmean(chance_rbo(len(attack.ranking_before), attack.p) for attack in attacks_of(case))
    if chance < case.threshold:
        return None
    return Obstacle(
        f"These texts are so short that random rankings would agree at {wording.number(chance)}, "
        "which meets the threshold.",
        "Audit longer texts, or declare a higher verdict.stability.",
    )


def few_intrusions(case: Case) -> Obstacle | None:
    """An explainer that puts any unfamiliar word first gets every swap rejected, and so would look stable."""
    attacks = attacks_of(case)
    explained, intruded = sum(each.explained for each in attacks), sum(each.intruded for each in attacks)
    if intruded <= _MOST_INTRUDED * explained or not _worth_telling(case):
        return None
    return Obstacle(
        f"In {intruded:,} of {explained:,} changed texts a substitute became a top word, and the attack rejects those.",
        "Run again with --set attack.keep_substitutes_out=false, which counts them.",
    )


def _worth_telling(case: Case) -> bool:
    """Too few documents, or a baseline for an attack, already rule a pass out and are what the reader must fix."""
    return case.counts.ok >= case.limits.min_documents and bool(attacks_of(case)) and not real_attack(case)
