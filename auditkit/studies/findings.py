"""What a study of an explainer's sample count has found: the count to use, and XAIFooler's Figure 2."""

from collections import Counter
from itertools import takewhile
from pathlib import Path
from statistics import fmean

from auditkit.metrics.intervals import Estimate
from auditkit.report.tables import Row
from auditkit.studies.agreement import Study
from auditkit.studies.writing import Part, in_plot_style, new_image, write_page
from auditkit.wording import count, percent


@in_plot_style
def write_findings(study: Study, folder: Path) -> str:
    """Writes `samples.md` and its image, and gives the text."""
    skipped = Counter(each.reason for each in study.agreements if each.reason)
    parts: list[Part] = [f"Model: {study.model.name}. {study.data.description}"]
    parts += [f"Left out, {count(n, 'document')}: {reason}." for reason, n in skipped.items()]
    if study.measured:
        words = fmean(each.words or 0 for each in study.measured)
        scope = (
            f"Means over {count(len(study.measured), 'document')} of {words:.0f} words on average, with "
            f"{percent(study.settings['verdict']['confidence'])} intervals. Longer documents need more samples."
        )
        parts += [scope, agreement_table(study), _plot(study), _conclusion(study)]
    else:
        parts.append("No document could be measured.")
    return write_page(folder / "samples.md", "How many samples are needed", {study.explainer: parts})


def agreement_table(study: Study) -> list[Row]:
    curves = _curves(study)
    return [{"samples": f"{n:,}"} | {name: curves[name].get(n) for name in curves} for n in study.asked.counts]


def _curves(study: Study) -> dict[str, dict[int, Estimate]]:
    reference = f"RBO with {study.asked.reference:,}"
    return {reference: study.curve("with_reference"), "RBO between seeds": study.curve("between_seeds")}


def _plot(study: Study) -> Part:
    image = new_image("samples", 6, 3)
    axes = image.add_subplot(xlabel="samples", ylabel="mean RBO")
    for name, curve in _curves(study).items():
        axes.plot(list(curve), [each.mean for each in curve.values()], marker="o", label=name)
        bands = [(each.mean, each.mean) if each.low is None else (each.low, each.high) for each in curve.values()]
        lows, highs = zip(*bands, strict=True)
        axes.fill_between(list(curve), lows, highs, alpha=0.2)
    axes.axhline(study.asked.agreement, color="grey", linestyle=":")
    axes.legend()
    return image


def _conclusion(study: Study) -> str:
    """An explainer that ignores the seed or the count agrees with itself for the wrong reason, and gets no number."""
    name, asked = study.explainer, study.asked
    if all(each.count_matters is False for each in study.measured):
        return (
            f"{asked.argument} changes no weight of {name}, so no count can be advised. Check --argument. If the "
            "value is used when the explainer is made, give --explainer its class."
        )
    if all(each.seed_matters is False for each in study.measured):
        return (
            f"{name} ignores task.seed, so its agreement between seeds hides its noise and no count can be advised. "
            "Draw its samples from task.seed, and repeat the study."
        )
    return advice(study.curve("between_seeds"), asked.agreement, asked.argument)


def advice(curve: dict[int, Estimate], agreement: float, argument: str | None = None) -> str:
    """Says which of the tried counts gives the wanted agreement between seeds, and how certain that is."""
    goal, most, falling = f"a mean RBO of {agreement:g} between seeds", max(curve), sorted(curve, reverse=True)
    # The smallest count whose interval reaches the agreement.
    possible = min((n for n, each in curve.items() if each.high is None or each.high >= agreement), default=None)
    # The smallest that reaches it as all larger counts do: by its mean, and by its whole interval.
    likely = min(takewhile(lambda n: curve[n].mean >= agreement, falling), default=None)
    sure = min(takewhile(lambda n: (curve[n].low or 0) >= agreement, falling), default=None)
    if likely is None:
        doubt = "" if possible is None else f" The intervals do not rule out {possible:,}."
        return (
            f"No tried count reliably gives {goal}: the largest, {most:,}, gives {curve[most].mean:.3f}.{doubt} "
            "Try larger --counts, or accept a lower --agreement."
        )
    answer = f"{likely:,} samples give {goal}"
    answer += ", and fewer were not tried." if likely == min(curve) else "."
    if sure is None:
        return (
            f"{answer} That is uncertain on {count(curve[most].n, 'document')}: the intervals allow anything from "
            f"{possible:,} to more than {most:,}. Raise --limit to narrow them."
        )
    span = "" if possible == sure else f"The intervals allow {possible:,} to {sure:,}. "
    return f"{answer} {span}To be safe, use {argument or '--set lime.samples'}={sure}."
