"""A study of an explainer's sample count as a page, with XAIFooler's Figure 2."""

from pathlib import Path

from auditkit.metrics.intervals import Estimate
from auditkit.report.tables import Cell, Table
from auditkit.studies.agreement import Study, conclusion
from auditkit.studies.analyses.plots import drawing
from auditkit.studies.writing import PageSection, markdown, write_files
from auditkit.wording import count


def agreement_table(study: Study) -> Table:
    curves = _curves(study)
    rows: list[dict[str, Cell]] = [
        {"samples": f"{n:,}", **{name: curve.get(n) for name, curve in curves.items()}} for n in study.info.study.counts
    ]
    return Table(("samples", *curves), rows)


def write_findings(study: Study, folder: Path) -> str:
    """Writes `samples.md` and its image, and gives the text."""
    info = study.info
    parts: list[str | Table | Path] = [f"Model: {info.model.name}. {info.data.description}"]
    parts += [f"Left out, {count(n, 'document')}: {reason}." for reason, n in study.skipped.items()]
    if study.measured:
        _draw(study, image := folder / "samples.png")
        words = sum(each.words or 0 for each in study.measured) / len(study.measured)
        scope = (
            f"Means over {count(len(study.measured), 'document')} of {words:.0f} words on average, with "
            f"{study.confidence:.0%} intervals. Longer documents need more samples."
        )
        parts += [scope, agreement_table(study), image, conclusion(study)]
    else:
        parts.append("No document could be measured.")
    text = markdown("How many samples are needed", [PageSection(info.explainer, parts)])
    write_files(folder, {"samples.md": text})
    return text


def _curves(study: Study) -> dict[str, dict[int, Estimate]]:
    reference = f"RBO with {study.info.study.reference:,}"
    return {reference: study.curve("with_reference"), "RBO between seeds": study.curve("between_seeds")}


def _draw(study: Study, path: Path) -> None:
    with drawing(path, 6, 3) as figure:
        axes = figure.subplots()
        for name, curve in _curves(study).items():
            axes.plot(list(curve), [each.mean for each in curve.values()], marker="o", label=name)
            bands = [(each.mean, each.mean) if each.low is None else (each.low, each.high) for each in curve.values()]
            lows, highs = zip(*bands, strict=True)
            axes.fill_between(list(curve), lows, highs, alpha=0.2)
        axes.axhline(study.info.study.agreement, color="grey", linestyle=":")
        axes.set(xlabel="samples", ylabel="mean RBO")
        axes.legend()
