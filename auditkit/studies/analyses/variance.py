"""EvoDropX's tests: one-way ANOVA, Tukey's HSD, Games-Howell, and one interval per method (its Figure 3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import stats

from auditkit.report.tables import Cell, Table
from auditkit.studies.analyses.groups import Group
from auditkit.studies.analyses.plots import drawing
from auditkit.studies.writing import PageSection


@dataclass(frozen=True)
class Anova:
    f: float
    p: float
    degrees: tuple[int, int]
    # By pair of names. Games-Howell has no answer for two groups that both have no spread.
    tukey: dict[tuple[str, str], float]
    games_howell: dict[tuple[str, str], float | None]
    # Of Hochberg and Tamhane's intervals: two that do not overlap differ by Tukey's test, exactly so at equal sizes.
    half_widths: dict[str, float]


def anova(samples: Mapping[str, Sequence[float]], confidence: float) -> Anova:
    """For two groups or more, of two values or more, which are not all constant."""
    names, values = list(samples), [np.array(own) for own in samples.values()]
    sizes = np.array([len(own) for own in values])
    degrees = len(values) - 1, int(sizes.sum()) - len(values)
    pooled = sum(own.var() * len(own) for own in values) / degrees[1]
    with np.errstate(invalid="ignore", divide="ignore"):
        overall, tukey = stats.f_oneway(*values), stats.tukey_hsd(*values).pvalue
        unequal = stats.tukey_hsd(*values, equal_var=False).pvalue
    pairs = {(names[i], names[j]): (i, j) for i, j in combinations(range(len(names)), 2)}
    critical = stats.studentized_range.ppf(confidence, len(values), degrees[1]) / math.sqrt(2)
    return Anova(
        f=float(overall.statistic),
        p=float(overall.pvalue),
        degrees=degrees,
        tukey={pair: float(tukey[at]) for pair, at in pairs.items()},
        games_howell={pair: float(unequal[at]) if np.isfinite(unequal[at]) else None for pair, at in pairs.items()},
        half_widths=dict(zip(names, (critical * _shares(pooled / sizes)).tolist(), strict=True)),
    )


def _shares(variances: np.ndarray) -> np.ndarray:
    """One width per mean, such that any two add up as nearly as can be to their difference's standard error."""
    k, errors = len(variances), np.sqrt(np.add.outer(variances, variances))
    np.fill_diagonal(errors, 0)
    if k == 2:
        return errors.sum(axis=1) / 2
    return ((k - 1) * errors.sum(axis=1) - errors.sum() / 2) / ((k - 1) * (k - 2))


def variance_section(groups: Sequence[Group], figure: str, out: Path) -> PageSection:
    title = f"Differences in {figure}"
    samples = {group.name: values for group in groups if len(values := group.values(figure)) > 1}
    if len(samples) < 2:
        return PageSection(title, ["Not analysed: it takes two explainers or runs with two measured documents each."])
    if all(np.ptp(own) == 0 for own in samples.values()):
        return PageSection(title, ["Not analysed: the figure does not vary between documents."])
    confidence = groups[0].run.thresholds.confidence
    found, means = anova(samples, confidence), {name: float(np.mean(own)) for name, own in samples.items()}
    image = out / f"intervals-{figure}.png"
    _draw(means, found.half_widths, f"mean {figure}, with {confidence:.0%} comparison intervals", image)
    rows: list[dict[str, Cell]] = [
        {"group": name, "documents": len(own), "mean": means[name], "sd": float(np.std(own, ddof=1))}
        for name, own in samples.items()
    ]
    summary = (
        f"One-way ANOVA: F({found.degrees[0]}, {found.degrees[1]}) = {found.f:.2f}, p {_p(found.p, '= ')}. "
        "As in EvoDropX, these tests take the groups as independent. On shared documents that loses power; the report "
        "has paired intervals. Two intervals in the plot that do not overlap differ by Tukey's test."
    )
    table = Table(("group", "documents", "mean", "sd"), rows)
    return PageSection(title, [summary, image, *_warnings(groups, figure), table, _pairs(found, means)])


def _warnings(groups: Sequence[Group], figure: str) -> list[str]:
    setups = {(group.run.info.model.sha256, group.run.info.data.sha256) for group in groups}
    corruption = figure.partition("_")[2]
    in_sample = [
        group.name
        for group in groups
        if figure.startswith(("srg", "mif", "lif"))
        and getattr(
            group.records[0].faithfulness.get(corruption or group.run.info.model.verdict_corruption), "in_sample", False
        )
    ]
    return [
        *(
            ["These runs differ in their model or their data, which is part of any difference."]
            if len(setups) > 1
            else []
        ),
        *([f"In-sample, since it optimised this very score: {', '.join(in_sample)}."] if in_sample else []),
    ]


def _pairs(found: Anova, means: Mapping[str, float]) -> Table:
    rows: list[dict[str, Cell]] = [
        {
            **{"first": first, "second": second, "first less second": means[first] - means[second]},
            **{"Tukey p": _p(tukey), "Games-Howell p": _p(found.games_howell[first, second])},
        }
        for (first, second), tukey in found.tukey.items()
    ]
    return Table(tuple(rows[0]), rows)


def _p(value: float | None, equals: str = "") -> str:
    return "undefined" if value is None else "under 0.001" if value < 0.001 else f"{equals}{value:.3f}"


def _draw(means: Mapping[str, float], half_widths: Mapping[str, float], label: str, path: Path) -> None:
    names = sorted(means, key=means.__getitem__)
    with drawing(path, 6, 0.9 + 0.28 * len(names)) as figure:
        axes = figure.subplots()
        axes.errorbar([means[name] for name in names], names, xerr=[half_widths[name] for name in names], fmt="o")
        axes.axvline(means[names[-1]] - half_widths[names[-1]], color="grey", linestyle=":")
        axes.margins(y=0.1)
        axes.set_xlabel(label)
