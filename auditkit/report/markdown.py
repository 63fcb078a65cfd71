"""A run in half a page of Markdown, for a model card or a pull request. It quotes no document."""

from auditkit.records.schema import RunInfo
from auditkit.report.identity import labels
from auditkit.report.tables import markdown_text as text
from auditkit.verdict.rule import TESTS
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
        f"Brackets hold {100 * limits.confidence:g}% intervals. On every score, 1 is the best.",
        "\n".join(f"- **{name}:** {text(value)}" for name, value in facts.items() if value),
        "\n".join(_findings(summary)),
        "\n>\n".join(f"> **Note:** {text(notice)}" for notice in summary.notices),
        "This judges the explanations, not the model, and holds for texts like these under this attack. "
        f"Audited on {text(info.created[:10])}. Digest of the records, for `auditkit report RUN --verify`: `{digest}`",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(summary: Summary) -> str:
    rows = [["Explainer", "Documents", *(test.capitalize() for test in TESTS)], ["---"] * (2 + len(TESTS))]
    for explainer, judgements in summary.judgements.items():
        counts = summary.explainers[explainer].counts
        cells = [_MARKS[judged.outcome] for judged in judgements.values()]
        rows.append([text(summary.labels[explainer]), f"{counts.ok:,} of {counts.expected:,}", *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _findings(summary: Summary) -> list[str]:
    """What the table cannot say."""
    lines = []
    for explainer, judgements in summary.judgements.items():
        points = {
            axis.capitalize(): [each.finding, *each.obstacles, *each.caveats] for axis, each in judgements.items()
        }
        points["Next"] = list(dict.fromkeys(each.advice for each in judgements.values() if each.advice))
        own = [f"  - {name}: {text(' '.join(sentences))}" for name, sentences in points.items() if sentences]
        lines += [f"- **{text(explainer)}**", *own]
    return ["### Findings\n", *lines]
