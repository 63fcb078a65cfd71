"""A run in half a page of Markdown, for a model card or a pull request. It quotes no document."""

from auditkit import wording
from auditkit.report.answers import Answer, answers
from auditkit.report.charts import MARKS
from auditkit.report.provenance import labels
from auditkit.report.tables import markdown_text as text
from auditkit.verdict.rule import SCORES
from auditkit.verdict.summary import Summary


def summary_markdown(summary: Summary, digest: str) -> str:
    info, named = summary.scored.info, labels(summary.scored)
    facts = {
        "Model": f"{info.model.name} (SHA-256 {info.model.sha256[:12]})",
        "Version": named["model_version"],
        "Owner": named["owner"],
        "Intended use": named["intended_use"],
        "Data": info.data.description,
    }
    blocks = [
        f"## {text(named['title'] or 'Explanation audit')}",
        f"**{text(summary.headline)}**",
        "\n".join(f"- **{name}:** {text(value)}" for name, value in facts.items() if value),
        *map(_findings, answers(summary)),
        *(f"> **Note:** {text(notice)}" for notice in summary.notices),
        f"On every score 1 is the best, and brackets hold {wording.percent(summary.thresholds.confidence)} intervals. "
        "This judges the explanations, not the model, and holds for texts like these. "
        f"Audited on {text(info.created[:10])}. Digest of the records, for `auditkit report RUN --verify`: `{digest}`",
    ]
    return "\n\n".join(blocks) + "\n"


def _findings(answer: Answer) -> str:
    lines = [f"### {text(answer.label)}\n"]
    for test, judged in answer.judgements.items():
        outcome = f"{MARKS[judged.outcome]} **{test.capitalize()}: {judged.outcome}.**"
        lines.append(f"- {outcome} {text(' '.join([judged.conclusion, *judged.notes]))}")
        for name, each in judged.scores.items():
            figure = wording.judged_score(SCORES[name], each.estimate, each.threshold)
            lines.append(f"  - {figure} {answer.meanings[name]}")
    return "\n".join([*lines, f"- **Next:** {text(answer.step.sentence)}"])
