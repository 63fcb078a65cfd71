"""A run in half a page of Markdown, for a model card or a pull request. It quotes no document."""

from auditkit import wording
from auditkit.records.schema import RunInfo
from auditkit.report.identity import labels
from auditkit.report.tables import markdown_text as text
from auditkit.verdict.axes import AXES
from auditkit.verdict.summary import Summary

_MARKS = {"pass": "✓ **Pass**", "fail": "✕ **Fail**", "inconclusive": "? **Inconclusive**"}


def summary_markdown(info: RunInfo, summary: Summary, digest: str) -> str:
    named, limits = labels(info), summary.thresholds
    facts = {
        "Model": f"{info.model.name} (SHA-256 {info.model.sha256[:12]})",
        "Version": named.model_version,
        "Owner": named.owner,
        "Intended use": named.intended_use,
        "Data": info.data.description,
        "Attack": summary.attack + (f", with {summary.edits}" if summary.edits else ""),
    }
    blocks = [
        f"## {text(named.title or 'Explanation audit')}",
        f"**{text(summary.headline)}**",
        _table(summary),
        f"Brackets hold {100 * limits.confidence:g}% intervals. Faithfulness runs from a random order of the words "
        "(0%) to the best one (100%). Stability is the agreement of two rankings after small edits, from 0 to 1.",
        "\n".join(f"- **{name}:** {text(value)}" for name, value in facts.items() if value),
        "\n".join(_findings(summary)),
        "\n>\n".join(f"> **Note:** {text(notice)}" for notice in summary.notices),
        "This judges the explanations, not the model, and holds for texts like these under this attack. "
        f"Audited on {text(info.created[:10])}. Digest of the records, for `auditkit report RUN --verify`: `{digest}`",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(summary: Summary) -> str:
    bars = {name: axis.threshold(summary.thresholds) for name, axis in AXES.items()}
    head = [f"{name.capitalize()} (needs {wording.threshold(bar, AXES[name])})" for name, bar in bars.items()]
    rows = [["Explainer", "Documents", *head], ["---"] * (2 + len(head))]
    for explainer, own in summary.explainers.items():
        cells = [
            f"{_MARKS[summary.verdicts[explainer][name]]} {wording.with_interval(own.on(axis), axis, bars[name])}"
            for name, axis in AXES.items()
        ]
        rows.append([text(explainer), f"{own.counts.ok:,} of {own.counts.expected:,}", *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _findings(summary: Summary) -> list[str]:
    """What the table cannot say."""
    lines = []
    for explainer, judgements in summary.judgements.items():
        points = {
            axis.capitalize(): [*each.obstacles, *each.caveats, *([each.stop.sentence] if each.stop else [])]
            for axis, each in judgements.items()
        }
        points["Scope"] = [summary.scopes[explainer]]
        points["Next"] = list(dict.fromkeys(each.advice for each in judgements.values() if each.advice))
        own = [f"  - {name}: {text(' '.join(sentences))}" for name, sentences in points.items() if sentences]
        lines += [f"- **{text(explainer)}**", *own]
    return ["### Findings\n", *lines]
