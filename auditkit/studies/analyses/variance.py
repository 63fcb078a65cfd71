"""EvoDropX's tests: one-way ANOVA, Tukey's HSD, Games-Howell, and one interval per method (its Figure 3)."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import stats

from auditkit.arrays import Floats
from auditkit.report.tables import Row
from auditkit.studies.measures import Group
from auditkit.studies.writing import Part, new_image
from auditkit.wording import percent

# One figure's values, by the name of their group.
Samples = dict[str, Floats]


def variance_section(groups: list[Group], figure: str) -> list[Part]:
    """Tests whether the groups differ in this figure."""
    samples = {group.name: np.array(group.values(figure)) for group in groups if len(group.values(figure)) > 1}
    if len(samples) < 2:
        return ["Not analysed: it takes two explainers or runs with two measured documents each."]
    if all(np.ptp(own) == 0 for own in samples.values()):
        return ["Not analysed: the figure does not vary between documents."]
    rows = [
        {"group": name, "documents": len(own), "mean": own.mean(), "sd": own.std(ddof=1)}
        for name, own in samples.items()
    ]
    image = _plot(samples, figure, groups[0].run.thresholds.confidence)
    return [anova(samples), image, *_warnings(groups, figure), rows, pairwise(samples)]


def anova(samples: Samples) -> str:
    f, p = stats.f_oneway(*samples.values())
    return (
        f"One-way ANOVA: F({len(samples) - 1}, {_degrees(samples)}) = {f:.2f}, p {_p(p, '= ')}. "
        "As in EvoDropX, these tests take the groups as independent. On shared documents that loses power; the report "
        "has paired intervals. Two intervals in the plot that do not overlap differ by Tukey's test."
    )


def pairwise(samples: Samples) -> list[Row]:
    """Gives a row for each pair of groups. Games-Howell has no answer for two groups that both have no spread."""
    with np.errstate(invalid="ignore", divide="ignore"):
        tukey, unequal = (stats.tukey_hsd(*samples.values(), equal_var=equal) for equal in (True, False))
    rows = []
    for (i, first), (j, second) in combinations(enumerate(samples), 2):
        tests = {"Tukey p": _p(tukey.pvalue[i, j]), "Games-Howell p": _p(unequal.pvalue[i, j])}
        rows.append({"first": first, "second": second, "first less second": tukey.statistic[i, j], **tests})
    return rows


def half_widths(samples: Samples, confidence: float) -> Floats:
    """Gives Hochberg and Tamhane's intervals. Two that do not overlap differ by Tukey's test, exactly at equal sizes.

    Any two of their widths add up, as nearly as can be, to the smallest difference that this test calls significant.
    """
    k, sizes = len(samples), np.array([len(own) for own in samples.values()])
    pooled = sum(own.var() * len(own) for own in samples.values()) / _degrees(samples)
    critical = stats.studentized_range.ppf(confidence, k, _degrees(samples))
    least = critical * np.sqrt(np.add.outer(pooled / sizes, pooled / sizes) / 2)
    np.fill_diagonal(least, 0)
    if k == 2:
        return least.sum(axis=1) / 2
    return ((k - 1) * least.sum(axis=1) - least.sum() / 2) / ((k - 1) * (k - 2))


def _degrees(samples: Samples) -> int:
    return sum(len(own) - 1 for own in samples.values())


def _p(value: float, equals: str = "") -> str:
    if np.isnan(value):
        return "undefined"
    return "under 0.001" if value < 0.001 else f"{equals}{value:.3f}"


def _warnings(groups: list[Group], figure: str) -> Iterator[str]:
    if len({(group.run.info.model.sha256, group.run.info.data.sha256) for group in groups}) > 1:
        yield "These runs differ in their model or their data, which is part of any difference."
    area, _, corruption = figure.partition("_")
    columns = [f"in_sample_{corruption or group.run.info.model.verdict_corruption}" for group in groups]
    in_sample = [group.name for group, column in zip(groups, columns, strict=True) if any(group.values(column))]
    if in_sample and area in ("srg", "mif", "lif"):
        yield f"In-sample, since it optimised this very score: {', '.join(in_sample)}."


def _plot(samples: Samples, figure: str, confidence: float) -> Part:
    """Draws each mean with its interval, and a line at the lower end of the best one."""
    points = zip([own.mean() for own in samples.values()], samples, half_widths(samples, confidence), strict=True)
    means, names, widths = zip(*sorted(points, key=lambda point: point[0]), strict=True)
    image = new_image(f"intervals-{figure}", 6, 0.9 + 0.28 * len(names))
    axes = image.add_subplot(xlabel=f"mean {figure}, with {percent(confidence)} comparison intervals", ymargin=0.1)
    axes.errorbar(means, names, xerr=widths, fmt="o")
    axes.axvline(means[-1] - widths[-1], color="grey", linestyle=":")
    return image
