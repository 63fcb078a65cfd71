"""How far the papers' two searches get, and at what cost: EvoDropX's Figure 8, XAIFooler's Figure 4 and Table 6."""

from statistics import fmean

import numpy as np

from auditkit.arrays import Floats
from auditkit.metrics.intervals import mean_interval
from auditkit.report.tables import Row
from auditkit.studies.measures import Group
from auditkit.studies.writing import Part, new_image
from auditkit.wording import number, percent

_SHIFTS = {"rbo": "RBO, the search's seed", "fresh_rbo": "RBO, fresh seeds", "abs": "ABS"}
# The purposes whose seconds make up each stage.
_STAGES = {"explain": ("explain",), "attack": ("attack", "language")}


def convergence_section(groups: list[Group]) -> list[Part]:
    """Plots the evolution's best SRG after each generation."""
    image, rows = new_image("convergence", 6, 3), []
    axes = image.add_subplot(xlabel="generation (0 is the starting order)", ylabel="best SRG, mean over documents")
    for group in groups:
        curves = _histories(group)
        if not curves.size:
            continue
        start, ends, mean = curves[:, 0, 0], curves[:, :, -1], curves.mean(axis=(0, 1))
        axes.plot(mean, label=group.name)
        axes.fill_between(range(len(mean)), curves.min(1).mean(0), curves.max(1).mean(0), alpha=0.25)
        row: Row = {"group": group.name, "documents": len(curves), "seeds": curves.shape[1]}
        row["start"], row["end"] = start.mean(), ends.max(axis=1).mean()
        row["gain"] = mean_interval((ends.max(axis=1) - start).tolist(), group.run.thresholds.confidence)
        row["range between seeds"] = np.ptp(ends, axis=1).mean()
        row["generations to 99% of the gain"] = np.argmax(mean - mean[0] >= 0.99 * (mean[-1] - mean[0]))
        rows.append(row)
    if not rows:
        return ["Not analysed: no explanation here was evolved."]
    axes.legend()
    band = "The band runs from the worst seed to the best."
    return [f"{band} Documents that were short enough to solve exactly are left out.", image, rows]


def _histories(group: Group) -> Floats:
    """Gives the best SRG by document, seed and generation, from the start on. A run that ended keeps its last value."""
    # A user's explainer may have a `history` of its own kind.
    evolved = [record.details for record in group.records if {"start_srg", "seed_srg"} <= record.details.keys()]
    runs = [[[each["start_srg"], *run] for run in each["history"]] for each in evolved if each.get("history")]
    longest = max((len(run) for own in runs for run in own), default=0)
    return np.array([[np.pad(run, (0, longest - len(run)), mode="edge") for run in own] for own in runs])


def shifts_section(groups: list[Group]) -> list[Part]:
    """Plots the distribution of how far the attack moved the rankings."""
    attacked = [group for group in groups if group.values("rbo")]
    if not attacked:
        return ["Not analysed: no explanation here was attacked."]
    image, rows = new_image("shifts", 9, 3), []
    panels = image.subplots(1, len(_SHIFTS), sharey=True)
    for group in attacked:
        row = {"group": group.name, "attack": group.run.attack_name, "documents": len(group.values("rbo"))}
        for axes, (name, label) in zip(panels, _SHIFTS.items(), strict=True):
            axes.ecdf(group.values(name))
            axes.set_xlabel(label)
            middle, low, high = map(number, np.percentile(group.values(name), [50, 25, 75]))
            row[label] = f"{middle} ({low} to {high})"
        rows.append(row | {"successes": percent(fmean(group.values("success")))})
    panels[0].set_ylabel("share of documents at or below")
    image.legend(panels[0].lines, [group.name for group in attacked], loc="outside right center")
    return ["Each cell has the median and the quartiles.", image, rows]


def cost_section(groups: list[Group]) -> list[Part]:
    """Lists the seconds and the passes of explaining and of attacking, for a document and for a token."""
    rows = []
    for group in groups:
        documents, tokens = len(group.records), sum(each.length_in_tokens or each.units for each in group.records)
        for stage in _STAGES if group.values("rbo") else ["explain"]:
            seconds = sum(record.seconds.get(purpose, 0.0) for record in group.records for purpose in _STAGES[stage])
            passes = sum(getattr(record.passes, stage) for record in group.records)
            row = {"group": group.name, "stage": stage, "documents": documents}
            row["seconds per document"] = seconds / documents
            row["milliseconds per token"] = number(1000 * seconds / tokens, 1)
            row["passes per document"] = number(passes / documents, 0)
            row["passes per token"] = number(passes / tokens, 1)
            rows.append(row)
    note = (
        "Seconds depend on the machine and on its other work; passes do not. An input that an earlier explainer of the "
        "run had asked for costs nothing. A token is one of the document's, or a unit if the model takes strings."
    )
    return [note, rows]
