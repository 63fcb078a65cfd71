"""Why an explainer falls short. Each function returns its advice if the records show that cause."""

from auditkit import wording
from auditkit.metrics.intervals import Estimate, average
from auditkit.metrics.top_words import tied_runs
from auditkit.records.schema import Record
from auditkit.verdict.advice import more_samples, run_again
from auditkit.verdict.axis import Advice, Case
from auditkit.verdict.scores import setting

_RETRAIN = "Read the edits in the worst documents, and train the model on such edited texts"


def ranked_runs(record: Record) -> list[list[int]]:
    """The explanation as positions in the text, best first, cut into ties."""
    position = {start: at for at, start in enumerate(sorted(unit.start for unit in record.explanation))}
    order = (position[unit.start] for unit in record.explanation)
    return list(tied_runs(order, (unit.weight for unit in record.explanation)))


def ties(case: Case) -> Advice | None:
    tied = sum(len(ranked_runs(record)[0]) > case.limits.top_words for record in case.records if record.explanation)
    if 2 * tied <= len(case.records):
        return None
    return Advice(
        "ties",
        f"Its top {case.run.unit}s all have the same weight in {tied:,} of "
        f"{wording.count(len(case.records), 'document')}, and ties earn nothing. "
        f"Return weights that tell the {case.run.unit}s apart, unrounded.",
    )


def noise(case: Case) -> Advice | None:
    """Noise is the cause where it is below the threshold by itself, or is half of what the attacked texts lose."""
    own = case.mean(noise_of)
    fresh: Estimate | None = case.mean(lambda record: record.attack.fresh_rbo if record.attack else None) or own
    threshold = case.limits.stability
    if own is None or fresh is None:
        return None
    if own.mean < threshold or ((fresh.low or 0.0) < threshold and 2 * (1 - own.mean) >= 1 - fresh.mean > 0):
        return more_samples(case, own, min(own, fresh, key=lambda estimate: estimate.mean))
    return None


def noise_of(record: Record) -> float | None:
    return record.attack.floor_rbo if record.floor_rbo is None and record.attack else record.floor_rbo


def model_moves(case: Case) -> Advice | None:
    share = average(attack.model_share for attack in case.attacks)
    if share is not None:
        sentence = f"{wording.percent(share)} of the change is the model’s own: the model may be what is brittle."
        return Advice("brittle_model", f"{sentence} {_RETRAIN}.") if share >= 0.5 else None
    moved = average(attack.occlusion_rbo for attack in case.attacks)
    if moved is None or moved >= case.limits.stability or setting(case.run.info, "attack", "blame"):
        return None
    lead = (
        f"The model’s own use of the words moves as well ({wording.number(moved)}): the model may be what is brittle. "
        "To count only what the model does not back, run again"
    )
    return run_again("brittle_model", {"attack.blame": True, "attack.keep_substitutes_out": False}, lead)


def brittle_model(case: Case) -> Advice | None:
    """Many edits that really move the model. They are not held against the explainer, so this goes with any outcome."""
    backed = sum(attack.backed > 0 for attack in case.attacks)
    if not backed or backed < case.limits.max_backed * case.counts.tested:
        return None
    return Advice(
        "brittle_model",
        f"The model is brittle: in {backed:,} of {wording.count(case.counts.tested, 'tested document')} a harmless "
        "edit changed the words that it relies on. That fails no explainer. Train the model on edited texts, "
        "such as those that auditkit edits lists.",
    )
